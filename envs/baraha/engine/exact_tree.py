"""The protocol by which a game offers its own quick way to exact answers.

A game knows how its hidden information factors, and so can list far fewer nodes than there are histories. Its
`TreeBuilder` builds an `ExactTree` once, and `baraha.exact` then walks that for any number of policies. A game without
one is judged by walking whole histories.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar, runtime_checkable

import numpy as np

if TYPE_CHECKING:
    from baraha.engine.game import Event
    from baraha.engine.setup import Setup

# From observations int8 [B, D] and masks int8 [B, A] to probabilities float64 [B, A].
ObservationPolicy = Callable[[np.ndarray, np.ndarray], np.ndarray]
# Told each further fraction of a piece of work as it is done.
Advance = Callable[[float], None]
# A policy in the form in which one kind of tree walks it.
Strategy = TypeVar("Strategy")


class SeatValues(NamedTuple):
    """Means over all deals, as float64 [seats], with one policy in the other seats. Seat 0 is the first to move."""

    best_responses: np.ndarray  # the reward of a best response with perfect recall
    values: np.ndarray  # the reward of the policy itself
    shares: np.ndarray  # the best response's `Game.share`


class Cost(NamedTuple):
    """What an exact answer would take at one table."""

    is_quick: bool  # up to about ten seconds for a network once the tree is built, so that a learning curve can use it
    too_large: str | None = None  # if it cannot be had, the size and the limit in words


class ExactTree(Protocol[Strategy]):
    def strategy(self, policy: ObservationPolicy, advance: Advance) -> Strategy:
        """Ask a policy about every observation that it may meet."""

    def mix(self, strategies: Iterable[tuple[float, Strategy]]) -> Strategy:
        """The strategy of a seat that draws one of these for the whole hand. The weights add up to 1."""

    def evaluate(self, strategy: Strategy) -> SeatValues:
        """What each seat earns with this strategy in all of them, and what it could earn."""


class TreeBuilder(Protocol):
    smaller: str  # what to use in place of a table that is too large, such as "a short deck"

    def cost(self, setup: "Setup") -> Cost | None:
        """Found without building anything. None if the game has no tree for so many seats."""

    def build(self, setup: "Setup") -> ExactTree[Any]: ...


class TreePolicy(NamedTuple):
    """The probabilities of the legal actions of one decision after another, in the tree's own order."""

    probabilities: np.ndarray
    by_history: bool  # A decision is a public history and a hand if true, and otherwise an observation.


class PolicyTable(NamedTuple):
    """A `TreePolicy` that can be looked up without the tree. Solutions store it."""

    keys: np.ndarray  # uint64, ascending: a hash of each decision that has a choice
    starts: np.ndarray  # int32, into `probabilities`
    probabilities: np.ndarray  # float32: those of a decision's legal actions, in ascending order of action

    def starts_of(self, keys: np.ndarray) -> np.ndarray:
        """-1 for a decision that is not here, because the winner is already settled."""
        if not len(self.keys):
            return np.full(len(keys), -1)
        at = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.starts[at], -1)


class SolvableTree(ExactTree[TreePolicy], Protocol):
    """A tree of a zero-sum game for two, on which CFR can run."""

    def zeros(self, by_history: bool) -> np.ndarray:
        """float32, shaped as such a policy's probabilities are."""

    def proportional(self, weights: np.ndarray, by_history: bool) -> TreePolicy:
        """Regret matching: each action in proportion to its weight above 0, or all evenly if none has any."""

    def accumulate(self, policy: TreePolicy, seat: int, regrets: np.ndarray, visits: np.ndarray) -> None:
        """Add the seat's counterfactual regrets, and its own probability of reaching and taking each action."""

    def to_table(self, policy: TreePolicy) -> PolicyTable: ...

    def from_table(self, table: PolicyTable, deterministic: bool) -> TreePolicy:
        """The policy of a table that goes by history. If `deterministic`, it takes its likeliest actions."""


@runtime_checkable
class SolvableTreeBuilder(TreeBuilder, Protocol):
    def build(self, setup: "Setup") -> SolvableTree: ...

    def decision_key(self, history: Sequence["Event"], observation: np.ndarray) -> int:
        """A seat's key in a `PolicyTable` that goes by history."""
