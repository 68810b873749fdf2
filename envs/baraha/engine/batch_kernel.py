"""The one compiled function behind a batch. Every thread runs it, each on its own part of the tables."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from baraha.engine.bits import clear, flat_rows
from baraha.engine.board import CALLER, NO_PART, hand_in, highest_result, post, read_job, take_part
from baraha.engine.chance import STRIDE, noise_at
from baraha.engine.compiling import Compiler, rule
from baraha.engine.game import Game
from baraha.engine.kernels import kernels_for, random_action
from baraha.engine.table import ANY_DEALER, allows, open_hand

# The tasks. A check gives how far from the end the first action at fault is, and 0 if there is none.
SAMPLE, CHECK, CHECK_RANGE, SHOW, MOVE, MOVE_OR_FORFEIT = range(6)


class BatchKernel(NamedTuple):
    game: Game
    work: Callable[..., int]

    def __reduce__(self) -> tuple[Any, ...]:
        return batch_kernel, (self.game,)


@rule
def _sample(legal: Array, actions: Array, stream: int, position: int) -> None:
    """A uniform choice from each action set, which is two entries of `legal`."""
    for index in range(len(actions)):
        noise = noise_at(np.uint64(stream), position + index)
        actions[index] = random_action((legal[np.uint64(2 * index)], legal[np.uint64(2 * index + 1)]), noise)


@rule
def _first_fault(legal: Array, actions: Array, num_actions: int, range_only: bool) -> int:
    """The index of the first action at fault, or else their number. With no early exit, many are checked at once."""
    first = len(actions)
    for index in range(len(actions)):
        action = actions[index]
        allowed = allows((legal[np.uint64(2 * index)], legal[np.uint64(2 * index + 1)]), action)
        sound = (action >= 0) & (action < num_actions) & (range_only | allowed)
        first = min(first, len(actions) if sound else index)
    return first


@functools.cache
def batch_kernel(game: Game) -> BatchKernel:
    shared = kernels_for(game)
    show, payoff, write_observation = shared.show, shared.payoff, shared.write_observation
    play_or_forfeit, deal_cards = shared.play_or_forfeit, game.rules.deal
    simultaneous, num_actions = game.simultaneous, game.num_actions

    # The helper's name holds the hash of the engine and the rules. This is one long function because each level of
    # helpers would compile the whole game again.
    @Compiler(batch_kernel, game.rules, show.__qualname__).kernel
    def work(board: Array, thread: int, *job: Any) -> int:
        """As the caller, see a job done. As a worker, do a part of each job that comes, until none does."""
        if thread == CALLER:
            post(board, job)
        while True:
            part = take_part(board, thread)
            if part == NO_PART:
                return highest_result(board)
            task, stream, sampled, tables, legal, actions, observation, mask, seats, reward, done, final = read_job(
                board[part], job
            )
            first, last = len(tables) * part // len(board), len(tables) * (part + 1) // len(board)
            our_legal, our_actions = flat_rows(legal, first, last), flat_rows(actions, first, last)
            before, result = first * actions.shape[1], 0
            if task == SAMPLE:
                _sample(our_legal, our_actions, stream, sampled + before)
            elif task <= CHECK_RANGE:
                fault = _first_fault(our_legal, our_actions, num_actions, task == CHECK_RANGE)
                result = actions.size - before - fault if fault < len(our_actions) else 0
            else:  # Move unless only showing, pay and deal again where a hand ends, and show who is next.
                clear(flat_rows(reward, first, last))
                if len(final):
                    clear(flat_rows(final, first, last))
                for row in range(np.uint64(first), np.uint64(last)):  # An index that cannot be negative is quicker.
                    table = tables[row]
                    if task != SHOW:
                        play_or_forfeit(table, actions[row], task == MOVE_OR_FORFEIT)
                    done[row] = table.over
                    if table.over:
                        for seat in range(table.players):
                            reward[row, seat] = payoff(table, seat)
                            if len(final):
                                write_observation(table, seat, final[row, seat])
                        table.key += STRIDE
                        open_hand(table, ANY_DEALER, False)
                        deal_cards(table)
                    for place in range(table.players if simultaneous else 1):
                        seat = place if simultaneous else table.turn + 0
                        seats[row, place] = seat
                        legal[row, place, 0], legal[row, place, 1] = show(
                            table, seat, observation[row, place], mask[row, place]
                        )
            hand_in(board, part, result)

    return BatchKernel(game, work)
