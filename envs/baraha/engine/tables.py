"""Tables at which different players hold different seats, and so move at different times.

The arena, training and the one-learner environments all play through this class.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from baraha.engine.kernels import NO_FAULT, kernels_for, list_waiting, states_of
from baraha.engine.setup import Setup, agent_name
from baraha.engine.table import ANY_DEALER
from baraha.errors import BarahaError


class Decisions(NamedTuple):
    """B seats that must each choose an action."""

    row: np.ndarray  # [B], the table
    seat: np.ndarray  # [B]
    observation: np.ndarray  # [B, D]
    mask: np.ndarray  # [B, A]


class RefusedActionError(BarahaError):
    """An action that is out of range or illegal, at table `row`."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


class Tables:
    """`counts[i]` tables of `setups[i]`, all of one game. A finished table stays so until it is dealt again."""

    def __init__(self, setups: Sequence[Setup], counts: Sequence[int]) -> None:
        self.game = setups[0].game
        self._setups = {setup.players: setup for setup in setups}
        self.records = np.zeros(sum(counts), self.game.table)
        for setup, count, end in zip(setups, counts, np.cumsum(counts), strict=True):
            self.records[end - count : end] = setup.blank_tables(count)
        self.max_players = max(self._setups)
        # For each table, the set of seats that have yet to answer; empty when the hand is over.
        self.waiting = np.zeros(len(self), np.int64)
        self._kernels = kernels_for(self.game)
        self.chosen = np.zeros((len(self), self.max_players if self.game.simultaneous else 1), np.int64)
        self._found = np.empty((2, self.chosen.size), np.int64)

    def __len__(self) -> int:
        return len(self.records)

    def deal(
        self, keys: np.ndarray, rows: np.ndarray | None = None, dealer: int = ANY_DEALER, deck: np.ndarray | None = None
    ) -> None:
        """Deal the hands that `keys` name, at the given tables or at all. `dealer` and `deck` fix the deal."""
        rows = np.arange(len(self)) if rows is None else rows
        self.records["key"][rows] = keys
        if deck is not None:
            self.records["deck"][rows, : len(deck)] = deck
        self._kernels.deal(self.records, rows, np.full(len(rows), dealer), deck is not None)
        self.resume(rows)

    def resume(self, rows: np.ndarray) -> None:
        """Take up play at tables whose records were just written."""
        self._kernels.find_movers(self.records, rows, self.waiting)

    def ask(self, held: np.ndarray) -> Decisions:
        """The decisions that wait on one player, who holds the set of seats `held[t]` at table t."""
        count = list_waiting(self.waiting, held, self._found[0], self._found[1])
        return self.look(self._found[0, :count].copy(), self._found[1, :count].copy())

    def look(self, rows: np.ndarray, seats: np.ndarray) -> Decisions:
        """What the given seats see, whether or not they are to move."""
        observation = np.empty((len(rows), self.game.observation.size), np.int8)
        mask = np.empty((len(rows), self.game.num_actions), np.int8)
        self._kernels.look_at_each(self.records, rows, seats, observation, mask)
        return Decisions(rows, seats, observation, mask)

    def answer(self, decisions: Decisions, actions: np.ndarray, forfeit: bool = False) -> None:
        """Give one int64 action for each decision. A table moves once all its movers have answered."""
        rows, seats = decisions.row, decisions.seat
        if actions.shape != rows.shape:
            raise BarahaError(f"expected {len(rows)} actions, not an array of shape {actions.shape}")
        fault = self._kernels.answer(self.records, rows, seats, actions, forfeit, self.waiting, self.chosen)
        if fault != NO_FAULT:
            row, action = int(rows[fault]), int(actions[fault])
            setup = self._setups[int(self.records["players"][row])]
            if not 0 <= action < self.game.num_actions:
                raise RefusedActionError(f"an action must be from 0 to {self.game.num_actions - 1}, not {action}", row)
            seen = self.look(rows[fault : fault + 1], seats[fault : fault + 1])
            who = agent_name(seats[fault])
            raise RefusedActionError(str(setup.illegal_action(who, action, seen.observation[0], seen.mask[0])), row)

    def rewards(self) -> np.ndarray:
        """float32 [T, max_players]: zeros where the hand goes on or the seat is empty."""
        rewards = np.zeros((len(self), self.max_players), np.float32)
        self._kernels.pay(self.records, rewards)
        return rewards

    def states(self, rows: np.ndarray) -> np.ndarray:
        return states_of(self.game, self.records[rows])
