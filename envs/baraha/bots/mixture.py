"""A mixture of bots, as population methods need: each seat draws one member for each hand."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from baraha.arguments import real_number
from baraha.bots.bot import Bot, Choice, State
from baraha.bots.context import Context
from baraha.bots.sampling import sample
from baraha.engine.chance import derive_seed, scramble
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions
from baraha.errors import BarahaError, WrongTypeError, quoted

PREFIX = "mixture:"


@dataclass(frozen=True, eq=False)
class Mixture:
    """A spec. If its members are names and paths, its text is a spec too, which a recipe can store."""

    members: tuple[Any, ...]
    weights: tuple[float, ...]

    @property
    def is_text(self) -> bool:
        return all(
            member.is_text if isinstance(member, Mixture) else isinstance(member, str) for member in self.members
        )

    def __str__(self) -> str:
        names = [str(member) if isinstance(member, str | Mixture) else type(member).__name__ for member in self.members]
        return PREFIX + json.dumps(list(zip(names, self.weights, strict=True)), ensure_ascii=False)

    @classmethod
    def from_text(cls, text: str) -> "Mixture":
        """From `mixture:[["greedy", 3], ["random", 1]]`, or `mixture:{"greedy": 3, "random": 1}`."""
        try:
            pairs = json.loads(text.strip()[len(PREFIX) :], object_pairs_hook=list)
            members, weights = zip(*pairs, strict=True)
        except (TypeError, ValueError, RecursionError):
            example = PREFIX + '[["greedy", 3], ["random", 1]]'
            raise BarahaError(f"a mixture is written as {example}, not {quoted(text)}") from None
        return mixture(members, weights)


def mixture(bots: Sequence[Any] | Mapping[Any, float], weights: Sequence[float] | None = None) -> Mixture:
    """A spec for a mixture of bots, which serves wherever a bot is named. Each seat draws one member for each hand.

    Args:
        bots: The members: names, bot files, objects with `act`, or other mixtures. A dict gives each one's weight.
        weights: For a list of members, how often each is drawn, in any unit. By default, equally often.
    """
    if isinstance(bots, Mapping):
        if weights is not None:
            raise BarahaError("a mixture takes its weights from the dict or from `weights`, and was given both")
        weights = list(bots.values())
        bots = list(bots)
    members = ordered_list(bots, "a mixture takes a list of bots, or a dict of their weights")
    members = [os.fspath(member) if isinstance(member, os.PathLike) else member for member in members]
    weights = [1] * len(members) if weights is None else ordered_list(weights, "a mixture's weights are a list")
    shares = [real_number("a weight", weight, 0, 1e12) for weight in weights]
    if len(shares) != len(members) or not sum(shares):
        raise BarahaError(f"a mixture needs a weight for each of its {len(members)} bots, and one above 0")
    return Mixture(tuple(members), tuple(share / sum(shares) for share in shares))


def ordered_list(given: Any, expected: str) -> list[Any]:
    """A user's list. A text, a dict and a set can be iterated too, but would lose their meaning or their order."""
    is_keys = isinstance(given, type({}.keys()))  # These keep their order, although they count as a set.
    if not hasattr(given, "__iter__") or (isinstance(given, str | bytes | Mapping | Set) and not is_keys):
        raise WrongTypeError(f"{expected}, not {quoted(given)}")
    return list(given)


class MixtureBot(Bot):
    """A seat's state is the member that it drew for the hand, and that member's state.

    Attributes:
        members: The bots that have some weight.
        weights: float32 [members], which add up to 1.
    """

    def __init__(self, setup: Setup, seed: int, members: Sequence[Bot], weights: Sequence[float]) -> None:
        super().__init__(f"mixture({', '.join(member.name for member in members)})", setup, seed)
        self.members = [member for member, weight in zip(members, weights, strict=True) if weight]
        self.weights = np.array([weight for weight in weights if weight], np.float32)
        own_states = [(str(number), member.state_dtype) for number, member in enumerate(self.members)]
        self.state_dtype = np.dtype([("member", np.int64), *own_states], align=True)
        self.has_probabilities = all(member.has_probabilities for member in self.members)
        self.reads_history = any(member.reads_history for member in self.members)
        self.sees_forced_moves = any(member.sees_forced_moves for member in self.members)
        self.keeps_transcripts = any(member.keeps_transcripts for member in self.members)
        self.is_slow = any(member.is_slow for member in self.members)
        self.acts_singly = any(member.acts_singly for member in self.members)
        self.depends_on_batch = any(member.depends_on_batch for member in self.members)

    def initial_state(self, noise: np.ndarray) -> State:
        state = np.zeros(len(noise), self.state_dtype)
        state["member"] = sample(np.tile(self.weights, (len(noise), 1)), noise)
        for member, field, seats in self._by_member(state):
            state[field][seats] = member.initial_state(_members_noise(noise[seats]))
        return state

    def step(self, decisions: Decisions, state: State, context: Context) -> Choice:
        decisions = decisions._replace(noise=_members_noise(decisions.noise))
        actions = np.empty(len(state), np.int64)
        probabilities: np.ndarray | None = np.empty(decisions.mask.shape, np.float32)
        for member, field, seats in self._by_member(state):
            choice = member.step(decisions.only(seats), state[field][seats], context)
            actions[seats] = choice.actions
            state[field][seats] = choice.state
            if choice.probabilities is None:
                probabilities = None
            elif probabilities is not None:
                probabilities[seats] = choice.probabilities
        return Choice(actions, state, probabilities)

    def distribution(self, decisions: Decisions, state: State, context: Context) -> np.ndarray:
        """Those of the member that each seat drew."""
        probabilities = np.empty(decisions.mask.shape, np.float32)
        for member, field, seats in self._by_member(state):
            probabilities[seats] = member.distribution(decisions.only(seats), state[field][seats], context)
        return probabilities

    def fork_state(self, state: State) -> State:
        forked = state.copy()
        for member, field, seats in self._by_member(state):
            forked[field][seats] = member.fork_state(state[field][seats])
        return forked

    def release_state(self, state: State) -> None:
        for member, field, seats in self._by_member(state):
            member.release_state(state[field][seats])

    def max_states(self) -> int | None:
        return min((limit for member in self.members if (limit := member.max_states()) is not None), default=None)

    def at(self, setup: Setup, deterministic: bool | None = None) -> Self:
        """A deterministic mixture still draws its member. It is the members that do not sample."""
        moved = super().at(setup)
        moved.members = [member.at(setup, deterministic) for member in self.members]
        return moved

    def fork(self, seed: int) -> Self:
        forked = super().fork(seed)
        forked.members = [member.fork(derive_seed(seed, number)) for number, member in enumerate(self.members)]
        return forked

    def describe_policy(self) -> str:
        parts = [
            f"{weight:.6g} of ({member.identity})" for member, weight in zip(self.members, self.weights, strict=True)
        ]
        return f"mixture: {', '.join(parts)}"

    @property
    def files(self) -> list[Path]:
        return [path for member in self.members for path in member.files]

    def _by_member(self, state: State) -> Iterator[tuple[Bot, str, np.ndarray]]:
        """Each member that some seat drew, the field of its state, and those seats as bool [B]."""
        for number in np.unique(state["member"]).tolist():
            yield self.members[number], str(number), state["member"] == number


def _members_noise(noise: np.ndarray) -> np.ndarray:
    """Fresh bits, since those of a seat's first decision have drawn its member."""
    return scramble(noise)
