"""The engine as OpenSpiel needs it: pure functions of a table's bytes, with one chance event at a time."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from baraha.engine.explicit_chance import DEAL, ExplicitChance
from baraha.engine.game import Event
from baraha.engine.history import as_table
from baraha.engine.setup import Setup

_KEPT = 100_000  # answers of each function, since OpenSpiel's algorithms walk the same states again and again


class Step(NamedTuple):
    """A move that is complete, or else the outcomes of the chance event that it waits on."""

    table: bytes
    events: tuple[Event, ...] = ()
    outcomes: Sequence[tuple[int, float]] = ()  # each with its probability


class Look(NamedTuple):
    mover: int  # -1 at the end
    observations: np.ndarray  # int8 [seat, D]
    masks: np.ndarray  # int8 [seat, A]
    rewards: list[float]


class Moves:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._chance = ExplicitChance(setup)
        self.undealt: bytes = self._chance.root.tobytes()
        self.step = functools.lru_cache(_KEPT)(self._step)
        self.look = functools.lru_cache(_KEPT)(self._look)

    def _step(self, table: bytes, actions: tuple[int, ...], script: tuple[int, ...]) -> Step:
        """Make a move, or DEAL. `script` has the index of the outcome of each of its chance events so far."""
        game, faces = self.setup.game, self.setup.faces
        before = after = np.frombuffer(table, np.uint64)
        for action in actions:
            after, outcomes, _ = self._chance.force(after, action, script)
        if outcomes:
            return Step(table, outcomes=[(outcome, 1 / len(outcomes)) for outcome in outcomes])

        both = np.stack([before, after])
        records = self._chance.records(both)
        old, new = as_table(records, 0), as_table(records, 1)
        if actions == (DEAL,):
            return Step(after.tobytes(), tuple(game.words.deal_events(new, faces)))
        events = list(game.words.move_events(old, actions, new, faces))
        if game.race and (losing := game.race.loss_probabilities(new)) is not None:
            # One chance event takes the place of the reaction times that the engine drew, and of their public events.
            seats = np.flatnonzero(losing).tolist()
            if not script:
                return Step(table, outcomes=[(seat, float(losing[seat])) for seat in seats])
            loser = seats[script[0]]
            game.race.set_loser(new, loser)
            events = [*(event for event in events if event.private), Event("lose", loser, "")]
        return Step(both[1].tobytes(), tuple(events))

    def _look(self, table: bytes) -> Look:
        words = np.frombuffer(table, np.uint64)[None]
        tables, seats = self._chance.tables(words), np.arange(self.setup.players)
        observations, masks = tables.look(np.zeros_like(seats), seats)
        return Look(int(self._chance.movers(words)[0]), observations, masks, tables.rewards(np.float64)[0].tolist())
