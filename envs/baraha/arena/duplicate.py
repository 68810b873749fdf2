"""Duplicate play: each deal is played once for every rotation of the bots round the table.

Deals are played in blocks, and a block's result depends on nothing outside it. So it is the same on any thread or
process. Every deal is played to its end, since scoring the first hands to finish would favour short ones.
"""

import contextlib
import functools
import pickle
import warnings
from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from baraha.arguments import whole_number
from baraha.bots.bot import Bot
from baraha.bots.context import BotFaultError
from baraha.bots.loading import make_bot
from baraha.bots.seating import Seating, TableContext
from baraha.engine.chance import table_keys
from baraha.engine.setup import Setup
from baraha.engine.tables import Tables
from baraha.errors import BarahaError
from baraha.threads import map_on_threads

T = TypeVar("T")
MAX_HANDS = 10_000_000
_SEATS_A_BLOCK = 16_384
_BLOCKS_IF_SLOW, _MOST_DEALS_IF_SLOW = 32, 256


class Played(NamedTuple):
    """Hand `deal * players + r` is rotation r of a deal, in which place p sits in seat p + r."""

    rewards: np.ndarray  # float32 [deal, rotation, place]
    seating: Seating


def deals_for(hands: float, players: int) -> int:
    """`hands` counts every rotation, and is rounded up to whole deals."""
    hands = int(hands) if isinstance(hands, float) and hands.is_integer() else hands  # as in 1e6
    return -(-whole_number("hands", hands, 1, MAX_HANDS) // players)


def lineup_of(bots: int, players: int) -> np.ndarray:
    """Which bot holds each place: one place each, and the last bot fills those left over."""
    if not 1 <= bots <= players:
        raise BarahaError(f"a table of {players} takes 1 to {players} bots, not {bots}; name fewer or add players")
    return np.minimum(np.arange(players), bots - 1)


def blocks_of(deals: int, setup: Setup, bots: Sequence[Bot]) -> list[range]:
    """Slow bots get small blocks, so that even a short arena can be shared out."""
    size = _SEATS_A_BLOCK // setup.players**2
    if any(bot.is_slow for bot in bots):
        size = min(size, _MOST_DEALS_IF_SLOW, -(-deals // _BLOCKS_IF_SLOW))
    return [range(first, min(first + size, deals)) for first in range(0, deals, size)]


def play_block(
    setup: Setup, bots: Sequence[Bot], deals: range, seed: int, forfeit: bool = False, recorded: bool = False
) -> Played:
    players = setup.players
    recorded = recorded or any(bot.reads_history for bot in bots)
    tables = Tables([setup], [len(deals) * players], recorded=recorded)
    rotations = np.tile(np.arange(players), len(deals))
    tables.deal(table_keys(seed, np.arange(deals.start, deals.stop)).repeat(players))
    tables.vary_chance(rotations)
    seating = Seating(tables, bots, lineup_of(len(bots), players), TableContext(tables, forfeit))
    seating.turn(tables.rows, rotations)
    try:
        seating.play_whole_hands()
    except BotFaultError as fault:
        deal, rotation = divmod(min(fault.rows, default=0), players)
        among = f"a batch of {len(set(fault.rows)):,} hands from " * (len(set(fault.rows)) > 1)
        hand = f"seed {seed}, {among}deal {deals.start + deal}, rotation {rotation}"
        raise BarahaError(f"{fault} ({hand})") from fault.__cause__
    seat_of = (np.arange(players) + np.arange(players)[:, None]) % players  # [rotation, place]
    by_seat = tables.rewards().reshape(len(deals), players, players)
    return Played(by_seat[:, np.arange(players)[:, None], seat_of], seating)


def play_duplicate(setup: Setup, bots: Sequence[Bot], deals: int, seed: int, threads: int = 1) -> np.ndarray:
    """Rewards [deal, rotation, place]."""
    lanes = _lanes(lambda bots, block: play_block(setup, bots, block, seed).rewards, bots, threads)
    return np.concatenate(list(map_on_threads(lanes, blocks_of(deals, setup, bots))))


def share_out(
    play: Callable[[Sequence[Bot], range], T],
    setup: Setup,
    specs: Sequence[Any],
    bots: Sequence[Bot],
    blocks: Sequence[range],
    workers: int,
    threads: int,
) -> Generator[T]:
    """`play(bots, block)` for each block in order, in `workers` processes of `threads` threads, this one included."""
    local = _lanes(play, bots, min(threads, len(blocks)))
    groups = [blocks[first : first + threads] for first in range(0, len(blocks), threads)]
    if (others := min(workers, len(groups)) - 1) == 0:
        yield from map_on_threads(local, blocks)
        return
    import cloudpickle
    from loky import BrokenProcessPool

    from baraha.workers import start_worker

    try:
        work = cloudpickle.dumps((play, setup, specs, threads))
    except Exception as error:
        advice = "name it as module:attribute, or use threads"
        raise BarahaError(f"a bot cannot be sent to another process ({error}); {advice}") from error

    def in_process(worker: Any, ready: Any, group: Sequence[range]) -> list[T]:
        ready.result()
        return worker.submit(_play, group).result()

    with contextlib.ExitStack() as stack:
        lanes: list[Callable[[Sequence[range]], list[T]]] = [lambda group: list(map_on_threads(local, group))]
        results = stack.enter_context(contextlib.closing(map_on_threads(lanes, groups)))
        for _ in range(others):
            stack.callback((worker := start_worker()).shutdown, kill_workers=True)
            lanes.append(functools.partial(in_process, worker, worker.submit(_prepare, work)))
        try:
            for each in results:
                yield from each
        except BrokenProcessPool as error:
            raise BarahaError("a worker process died; try workers=1 to see why") from error


def _lanes(play: Callable[[Sequence[Bot], range], T], bots: Sequence[Bot], threads: int) -> list[Callable[[range], T]]:
    own = [bots, *([bot.fork(0) for bot in bots] for _ in range(threads - 1))]
    return [functools.partial(play, each) for each in own]


_worker_lanes: list[Callable[[range], Any]] = []  # in a worker process


def _prepare(work: bytes) -> None:
    try:
        play, setup, specs, threads = pickle.loads(work)
    except Exception as error:
        raise BarahaError(f"another process cannot load a bot ({error}); use threads in place of workers") from error
    with warnings.catch_warnings(action="ignore"):  # The first process has given them.
        _worker_lanes[:] = _lanes(play, [make_bot(spec, setup, imports=True) for spec in specs], threads)


def _play(blocks: Sequence[range]) -> list[Any]:
    return list(map_on_threads(_worker_lanes, blocks))
