"""Playing a great many steps on the batch engine, and checking every table after each."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numba import njit
from numpy import ndarray as Array
from tools.release.failing import CheckError, require
from tools.release.soak import pass_123, thai_1234

import baraha
from baraha.games import find_game

INVARIANTS = {"1234": thai_1234, "123pass": pass_123}
CARDS, MOVE, REWARD, END, LENGTH = range(5)
FAULTS = (
    "a card is lost or doubled",
    "the legal moves are wrong",
    "the rewards are wrong",
    "the hand ended at the wrong time",
    "the hand goes on too long",
)
_TABLES = 256  # so few that they stay in the processor's cache
_GREEDY_TABLES = 16  # Random play alone seldom gets to a showdown, or to a race at a large table.


class Soak:
    def __init__(self, game: str, players: int, seed: int) -> None:
        self._name = f"{game} at {players} players"
        self._batch = baraha.batch(game, _TABLES, players, seed=seed, copy=False)
        self._greedy = baraha.load_bot("greedy", game, players, seed=seed)
        self._check = _checker(game)
        self.step = self._batch.reset()
        self.tables = self._batch._tables
        self._before, self._spare = self.tables.copy(), self.tables[:1].copy()
        self.lengths = np.zeros(_TABLES, np.int64)  # of the hands in play
        self.ended = np.zeros(len(INVARIANTS[game].ENDINGS), np.int64)

    def advance(self, corrupt: Callable[["Soak"], object] | None = None) -> None:
        actions = self._batch.sample()
        seen, masks = (each[:_GREEDY_TABLES].reshape(-1, each.shape[2]) for each in self.step[:2])
        actions[:_GREEDY_TABLES] = self._greedy.act_batch(seen, masks).reshape(_GREEDY_TABLES, -1)
        np.copyto(self._before.view(np.uint8), self.tables.view(np.uint8))  # Records would be copied field by field.
        self.step = step = self._batch.step(actions)
        if corrupt:
            corrupt(self)
        shown = (step.action_mask, step.reward, step.done)
        row, fault = self._check(self._before, actions, self.tables, shown, (self.lengths, self.ended), self._spare)
        if row >= 0:
            raise CheckError(f"{self._name}, table {row}: {FAULTS[fault]}")


def soak_tables(steps: int, seed: int) -> Iterator[str]:
    for name, invariants in INVARIANTS.items():
        yield f"{name}: the checker caught each of {_catch_corruptions(name, seed)} kinds of corruption"
        game = find_game(name)
        sizes = range(game.min_players, game.max_players + 1)
        decisions = moves = ended = 0
        for players in sizes:
            soak = Soak(name, players, seed)
            # As everywhere, a step is one seat's decision, so a move in which all seats act is a step for each.
            rounds = math.ceil(steps / len(sizes) / soak.step.seat.size)
            for _ in range(rounds):
                soak.advance()
            decisions += rounds * soak.step.seat.size
            moves += rounds * _TABLES
            ended += soak.ended
        endings = ", ".join(f"{count:,} {how}" for count, how in zip(ended, invariants.ENDINGS, strict=True))
        played = f"{decisions:,} steps ({moves:,} moves of a table) at {sizes[0]} to {sizes[-1]} players"
        yield f"{name}: no fault in {played}; of {ended.sum():,} hands, {endings}"


def _catch_corruptions(game: str, seed: int) -> int:
    corruptions: list[tuple[int, Callable[[Soak], object]]] = [
        (CARDS, lambda soak: INVARIANTS[game].double_a_card(soak.tables[-1:])),
        (MOVE, lambda soak: soak.step.action_mask[-1].fill(0)),
        (REWARD, lambda soak: soak.step.reward[-1].fill(0.5)),
        (REWARD, lambda soak: np.negative(soak.step.reward, out=soak.step.reward)),
        (END, lambda soak: soak.step.done[-1:].fill(True)),
        (LENGTH, lambda soak: soak.lengths[-1:].fill(200)),
    ]
    for fault, corrupt in corruptions:
        soak, found = Soak(game, 4, seed), "nothing"
        try:
            for _ in range(100):
                soak.advance(corrupt)
        except CheckError as error:
            found = str(error)
        require(found.endswith(FAULTS[fault]), f"where {FAULTS[fault]}, the checker found {found}")
    return len(corruptions)


@functools.cache
def _checker(game: str) -> Callable[..., tuple[int, int]]:
    stated, play = INVARIANTS[game], find_game(game).rules.play

    @njit(_nrt=False)  # Counting references to arrays would cost more than the checks do.
    def check(before: Array, actions: Array, after: Array, shown: Any, tallies: Any, spare: Array) -> tuple[int, int]:
        """The first table at fault and its fault, or -1."""
        (masks, rewards, done), (lengths, ended) = shown, tallies
        for row in range(len(after)):
            lengths[row] += 1
            if lengths[row] > stated.most_steps(after[row]):
                return row, LENGTH
            if not stated.keeps_its_cards(after[row]):
                return row, CARDS
            if not stated.offers_a_move(after[row], masks[row]):
                return row, MOVE
            if done[row]:
                # The batch has dealt again, so the last move is made once more, to see how the hand ended.
                spare[0] = before[row]
                last = spare[0]
                play(last, actions[row])
                if not stated.is_finished(last, before[row]):
                    return row, END
                if not stated.keeps_its_cards(last):
                    return row, CARDS
                if not stated.pays_as_stated(last, rewards[row]):
                    return row, REWARD
                ended[stated.ending(last)] += 1
                lengths[row] = 0
            elif stated.is_finished(after[row], before[row]):
                return row, END
            else:
                for reward in rewards[row]:
                    if reward != 0:
                        return row, REWARD
        return -1, -1

    return check
