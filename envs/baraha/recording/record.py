"""`record`: checking its arguments, sharing the hands among workers, and showing progress."""

import contextlib
import functools
import importlib.util
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from baraha.arena.duplicate import MAX_THREADS, lineup_of
from baraha.arena.sharing import Entrants, share_out
from baraha.arguments import seed_or_random, true_or_false, whole_number
from baraha.bots.baselines import RANDOM, BaselineBot
from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.bots.mixture import ordered_list
from baraha.bots.seating import Seating
from baraha.display import Bar, Shown, counted, note, numbered, progress_bar
from baraha.engine.chance import table_keys
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.engine.tables import Tables
from baraha.errors import BarahaError, printable
from baraha.files import check_new_files, user_path
from baraha.games import make_setup
from baraha.recording.rows import Block, Rows, play_block

MAX_HANDS = 10_000_000
MAX_WORKERS = 256
_DECISIONS_IN_A_BLOCK = 16_384  # in random play
_TRIAL_HANDS = 16  # of random play, which tell how long a hand is
_MIN_SLOW_BLOCKS = 256
_MAX_HANDS_IN_A_SLOW_BLOCK = 256
_SECONDS_BETWEEN_LINES = 30  # of progress, where there is no terminal for a bar


@dataclass(frozen=True, repr=False)
class Recording(Shown):
    """What `record` wrote.

    Attributes:
        path: The file.
        hands: How many were played.
        decisions: The file's number of rows.
        seed: The one that was given or drawn.
        forfeits: How many of the hands a text bot forfeited. They have no rows.
    """

    path: Path
    hands: int
    decisions: int
    seed: int
    forfeits: int

    def _parts(self) -> Iterator[str]:
        yield f"Wrote {self.path} (hands: {self.hands:,}, decisions: {self.decisions:,}, seed: {self.seed})"
        if self.forfeits:
            yield f"Forfeited, and so left out: {counted(self.forfeits, 'hand')}"


class _Progress:
    """Counts what has been played, and shows it: on the bar, or else in a line now and then."""

    def __init__(self, bar: Bar, hands: int) -> None:
        self.decisions = 0
        self.forfeits = 0
        self._bar = bar
        self._hands = hands
        self._last_line = time.monotonic()

    def rows_of(self, blocks: Iterable[Block]) -> Iterator[Rows]:
        for block in blocks:
            yield block.rows
            if block.forfeits and not self.forfeits:  # Say so at once, in case the bot forfeits every hand.
                note(f"A hand was forfeited, and such hands are left out of the file: {block.forfeits[0]}")
            self.decisions += len(block.rows)
            self.forfeits += len(block.forfeits)
            self._show(block.hands.stop)

    def _show(self, hands_done: int) -> None:
        text = f"{hands_done:,} of {self._hands:,} hands, {self.decisions:,} decisions"
        self._bar(text, completed=hands_done)
        if not self._bar.is_live and time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            note(text)


def record(
    game: str | Game | Setup,
    bots: Any,
    out: str | os.PathLike[str],
    num_players: int | None = None,
    *,
    hands: int = 10_000,
    seed: int | None = 0,
    state: bool = False,
    workers: int = 1,
    threads: int = 1,
    overwrite: bool = False,
    **options: Any,
) -> Recording:
    """Have bots play, and write one row for each decision to a Parquet file. It needs the extra `data`.

    The file appears only when it is whole, and its rows are written as they are played.

    Args:
        bots: A list of bots as `load_bot` takes them, or one for every seat. Each takes one seat, and the last fills
            the seats left over. They all move one seat on with each hand.
        out: The file to write.
        hands: How many to play, each with a deal of its own.
        seed: Decides the deals and the bots' choices. None draws one.
        state: Add the column `state`, the view with every card shown.
        workers: Processes to share the hands among, this one included.
        threads: Threads in each process. Neither these nor the workers change the rows.
        overwrite: Replace `out` if it exists.
        game, num_players, options: As for `env`.
    """
    if importlib.util.find_spec("pyarrow") is None:
        raise BarahaError('record needs pyarrow; in the Baraha folder, run: pip install ".[data]"')
    from baraha.recording.parquet import make_schema, write_dataset

    setup = make_setup(game, num_players, options)
    hands = _read_hands(hands)
    seed = seed_or_random(seed)
    state = true_or_false("state", state)
    workers = whole_number("workers", workers, 1, MAX_WORKERS)
    threads = whole_number("threads", threads, 1, MAX_THREADS)
    specs = _read_specs(bots)
    lineup_of(len(specs), setup.players)  # This refuses too many.
    path = user_path(out)
    check_new_files(path, overwrite=overwrite)
    loaded = [make_bot(spec, setup, imports=True) for spec in specs]
    names = _names_in_file(specs, loaded)

    size = _hands_in_a_block(hands, setup, loaded)
    jobs = (range(first, min(first + size, hands)) for first in range(0, hands, size))
    play = functools.partial(play_block, setup, seed, state)
    # Workers wait for the writer once they are this far ahead of it, which bounds the memory.
    max_pending = 2 * (threads if workers == 1 else workers)
    blocks = share_out(play, Entrants(setup, specs, loaded), jobs, workers, threads, max_pending=max_pending)
    schema = make_schema(setup, loaded, names, hands, seed, state)
    with progress_bar("Recording", hands) as bar, contextlib.closing(blocks):
        progress = _Progress(bar, hands)
        write_dataset(path, schema, names, progress.rows_of(blocks), overwrite)
    return Recording(path, hands, progress.decisions, seed, progress.forfeits)


def _read_hands(hands: float) -> int:
    if isinstance(hands, float) and hands.is_integer():  # as in 1e6
        hands = int(hands)
    return whole_number("hands", hands, 1, MAX_HANDS)


def _read_specs(bots: Any) -> list[Any]:
    if isinstance(bots, str) or hasattr(bots, "act") or not isinstance(bots, Iterable):
        return [bots]
    return ordered_list(bots, "bots must be one bot, or a list such as ['champion', 'greedy']")


def _names_in_file(specs: Sequence[Any], bots: Sequence[Bot]) -> list[str]:
    """The bots' names. Different bots that share one are numbered, and a bot that is named twice keeps its own."""
    keys = [
        bot.name if isinstance(spec, str | os.PathLike) else id(spec) for spec, bot in zip(specs, bots, strict=True)
    ]
    distinct = {key: bot.name for key, bot in zip(keys, bots, strict=True)}
    name_of = dict(zip(distinct, numbered(list(distinct.values())), strict=True))
    return [printable(name_of[key]) for key in keys]


def _hands_in_a_block(hands: int, setup: Setup, bots: Sequence[Bot]) -> int:
    """How many hands to play together. This does not depend on the workers, so neither do the rows."""
    trial = Tables([setup], [_TRIAL_HANDS])
    trial.deal(table_keys(0, trial.rows))
    Seating(trial, [BaselineBot(RANDOM, setup)], 0).play()
    decisions_in_a_hand = max(1, trial.moves_made.mean() * setup.seats_at_once)
    size = int(_DECISIONS_IN_A_BLOCK / decisions_in_a_hand)
    if any(bot.is_slow for bot in bots):  # Small blocks keep every worker busy, and the bar moving.
        size = min(size, hands // _MIN_SLOW_BLOCKS, _MAX_HANDS_IN_A_SLOW_BLOCK)
    return max(1, size)
