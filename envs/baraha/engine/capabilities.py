"""What a game may offer beyond its six rules. `Game` has one optional field for each of these."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from baraha.engine.exact_tree import TreeBuilder
from baraha.engine.table import Table

if TYPE_CHECKING:
    from baraha.engine.hand import Hand


@dataclass(frozen=True)
class Search:
    """How to guess the cards that a seat cannot see. A batch's `redealt` and the bots that search need it.

    Attributes:
        determinize: The rule `determinize(table, seat, observation)`. It fills a blank table at random, so that `seat`
            is to move and has this observation. It is never shown the true table, so it cannot leak a hidden card.
        take_back: A rule that undoes the latest move at a table that was determinized for seat 0, and returns the
            action of that move. It returns -1 when it has undone all the moves since seat 0's last turn. Look-ahead
            uses it to weigh the hidden cards by how likely they make the others' moves.
        redeal_hand: `redeal_hand(hand, seat, rng)` returns another hand that fits the seat's whole history, not only
            its observation. `redealt` at a single table needs it.
    """

    determinize: Callable[[Table, int, np.ndarray], None]
    take_back: Callable[[Table], int] | None = None
    redeal_hand: "Callable[[Hand, int, np.random.Generator], Hand] | None" = None


@dataclass(frozen=True, kw_only=True)
class ExtensiveForm:
    """What OpenSpiel must know of a game in advance. `baraha.openspiel` needs it.

    The game's first event must have the dealer as its seat, and the deal must give each seat a private event.

    Attributes:
        event_kinds: Every `kind` of event, in the order of their columns in an information-state tensor.
        most_moves: `most_moves(players, options)` is a bound on the moves in a hand.
        most_events: `most_events(players, options)` is a bound on the events of a hand that one seat knows of.
        zero_sum: Whether the rewards of a hand always add up to 0.
        reward_range: The lowest and the highest reward of a hand.
    """

    event_kinds: tuple[str, ...]
    most_moves: Callable[[int, Any], int]
    most_events: Callable[[int, Any], int]
    zero_sum: bool
    reward_range: tuple[float, float] = (-1.0, 1.0)


@dataclass(frozen=True)
class ExactAnswers:
    """The game's own method for exact answers, which is quicker than listing every history.

    Attributes:
        module: The name of a module that is a `TreeBuilder`. It is slow to import, so that waits until it is needed.
        observes_history: Whether a seat's observations, taken together, tell it all that its events do.
    """

    module: str
    observes_history: bool = False

    def load(self) -> TreeBuilder:
        return cast(TreeBuilder, importlib.import_module(self.module))


# The policy of the levels `beginner` and `casual`. `with_slips(champion, greedy, masks, rate)` takes those two bots'
# probabilities and the masks, each [B, A], and returns the probabilities of a player who errs as novices do, at `rate`.
WithSlips = Callable[[np.ndarray, np.ndarray, np.ndarray, float], np.ndarray]


@dataclass(frozen=True)
class Race:
    """A race of reaction times that ends a hand. In play the times are drawn, and a person's is measured.

    Attributes:
        set_time: `set_time(table, seat, seconds)` gives a seat its measured time in the race that the next move runs.
        loss_probabilities: For a table whose latest move ran the race, each seat's probability of losing it, as
            float64 [players]. None for any other table. Exact answers use it to treat the race as one chance event.
        set_loser: `set_loser(table, seat)` decides that chance event.
    """

    set_time: Callable[[Table, int, float], None]
    loss_probabilities: Callable[[Table], np.ndarray | None]
    set_loser: Callable[[Table, int], None]
