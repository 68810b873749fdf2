"""Duplicate play: each deal is played once for every rotation of the bots round the table.

The bots keep their *places*, and it is the places that rotate. Hand number `deal * players + r` is rotation r of a
deal, in which place p sits in seat (p + r) % players. A hand's cards and the bots' noise follow from the seed and its
number alone, so it plays the same on any thread or process, and whichever hands are played with it.
"""

import functools
import threading
from collections.abc import Sequence

import numpy as np

from baraha.arguments import whole_number
from baraha.bots.bot import Bot
from baraha.bots.context import BotFaultError
from baraha.bots.seating import Seating, TableContext
from baraha.engine.chance import table_keys
from baraha.engine.setup import Setup
from baraha.engine.tables import Tables
from baraha.errors import BarahaError
from baraha.threads import map_on_threads

MAX_HANDS = 10_000_000
_SEATS_IN_A_BLOCK = 16_384
_MAX_HANDS_IN_A_SLOW_BLOCK = 512
_MIN_SLOW_BLOCKS = 32
_BLOCKS_FOR_EACH_THREAD = 4  # so that all threads stay busy although hands differ in length
MAX_THREADS = 256


def deals_for(hands: float, players: int) -> int:
    """`hands` counts every rotation, and is rounded up to whole deals."""
    if isinstance(hands, float) and hands.is_integer():  # as in 1e6
        hands = int(hands)
    return -(-whole_number("hands", hands, 1, MAX_HANDS) // players)


def lineup_of(bots: int, players: int) -> np.ndarray:
    """Which bot holds each place: one place each, and the last bot fills those left over."""
    if not 1 <= bots <= players:
        raise BarahaError(f"a table of {players} takes 1 to {players} bots, not {bots}; name fewer or add players")
    return np.minimum(np.arange(players), bots - 1)


def full_block(setup: Setup) -> int:
    """How many hands quick bots play together. It is a number of whole deals."""
    return _SEATS_IN_A_BLOCK // setup.players**2 * setup.players


def block_size(hands: int, setup: Setup, bots: Sequence[Bot], threads: int) -> int:
    """How many hands to play together. Slow bots get small blocks, so that a short arena can be shared out."""
    if not any(bot.is_slow for bot in bots):
        return full_block(setup)
    if any(bot.depends_on_batch for bot in bots):
        blocks = MAX_THREADS  # The blocks decide such a bot's moves, so they may not depend on the threads.
    else:
        blocks = max(_MIN_SLOW_BLOCKS, _BLOCKS_FOR_EACH_THREAD * threads)
    return max(1, min(hands // blocks, _MAX_HANDS_IN_A_SLOW_BLOCK))


def split(hands: range, size: int) -> list[range]:
    return [hands[first : first + size] for first in range(0, len(hands), size)]


def deal_hands(setup: Setup, hands: np.ndarray, seed: int, recorded: bool = False) -> Tables:
    """A table for each of the numbered hands."""
    deals, rotations = np.divmod(hands, setup.players)
    tables = Tables([setup], [len(hands)], recorded=recorded)
    tables.deal(table_keys(seed, deals))
    tables.vary_chance(rotations)
    return tables


def play_hands(
    setup: Setup,
    bots: Sequence[Bot],
    hands: np.ndarray,
    seed: int,
    *,
    forfeit: bool = False,
    recorded: bool = False,
    stop: threading.Event | None = None,
) -> Seating:
    """Play the numbered hands to their ends. If a bot fails, the error says in which hand."""
    tables = deal_hands(setup, hands, seed, recorded or any(bot.reads_history for bot in bots))
    context = TableContext(tables, forfeit, stop, keep_transcripts=True, may_give_up=True)
    seating = Seating(tables, bots, lineup_of(len(bots), setup.players), context)
    seating.turn(tables.rows, hands % setup.players)
    try:
        seating.play_whole_hands()
    except BotFaultError as fault:
        suspects = sorted(set(fault.rows)) or [0]
        deal, rotation = divmod(int(hands[suspects[0]]), setup.players)
        batch = f"a batch of {len(suspects):,} hands from " if len(suspects) > 1 else ""
        raise BarahaError(f"{fault} (seed {seed}, {batch}deal {deal}, rotation {rotation})") from fault.__cause__
    return seating


def by_place(by_seat: np.ndarray, hands: np.ndarray) -> np.ndarray:
    """From values [hand, seat] of the numbered hands to values [hand, place]."""
    players = by_seat.shape[1]
    seat_of_place = (np.arange(players) + np.arange(players)[:, None]) % players  # [rotation, place]
    return np.take_along_axis(by_seat, seat_of_place[hands % players], axis=1)


def rewards_of(setup: Setup, bots: Sequence[Bot], hands: range, seed: int) -> np.ndarray:
    """Play these hands, and give their rewards as float32 [hand, place]."""
    numbers = np.arange(hands.start, hands.stop)
    return by_place(play_hands(setup, bots, numbers, seed).tables.rewards(), numbers)


def bots_for_threads(bots: Sequence[Bot], threads: int) -> list[list[Bot]]:
    """The bots that each thread plays with. A single thread plays a user's object itself, and not a copy."""
    if threads == 1:
        return [[bot.at(bot.setup) for bot in bots]]
    return [[bot.fork(0) for bot in bots] for _ in range(threads)]


def play_duplicate(setup: Setup, bots: Sequence[Bot], deals: int, seed: int, threads: int = 1) -> np.ndarray:
    """The rewards float32 [deal, rotation, place] of the first deals.

    All of them are played to the end, since scoring the first hands to finish would favour short ones.
    """
    hands = deals * setup.players
    blocks = split(range(hands), block_size(hands, setup, bots, threads))
    workers = [
        functools.partial(rewards_of, setup, own_bots, seed=seed)
        for own_bots in bots_for_threads(bots, min(threads, len(blocks)))
    ]
    return np.concatenate(list(map_on_threads(workers, blocks))).reshape(deals, setup.players, setup.players)
