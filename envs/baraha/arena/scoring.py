"""`evaluate` and `cross_play`: from bots' specs to their figures."""

import functools
import operator
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import combinations, permutations, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from baraha.arena.duplicate import MAX_HANDS, Played, blocks_of, deals_for, lineup_of, play_block, share_out
from baraha.arena.results import ArenaResult, Difference, Figures, Standing, check_out
from baraha.arena.statistics import Moments, rate, seats_outdone
from baraha.arguments import one_of, seed_or_random, whole_number
from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.display import progress_bar, short_names
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, WrongTypeError, quoted
from baraha.files import check_folder, user_path
from baraha.games import make_setup
from baraha.play.replay import record, write_replay

MAX_BOTS = 30
MAX_WORKERS = 256
PathLike = str | os.PathLike[str]


def evaluate(
    game: str | Game | Setup,
    bots: Sequence[Any],
    num_players: int | None = None,
    *,
    hands: int = 20_000,
    seed: int | None = 0,
    workers: int = 1,
    threads: int = 1,
    on_illegal: str = "raise",
    replays: PathLike | None = None,
    out: PathLike | None = None,
    **options: Any,
) -> ArenaResult:
    """Score bots at one table, on fixed deals with the seats rotated. This is `baraha arena`.

    Args:
        game: A game's name, such as "1234", or a `Game`.
        bots: Names, bot files, mixtures, `module:attribute` or objects with `act`. Each takes one seat, and the last
            fills the seats left over.
        num_players: Seats at the table.
        hands: Counts every rotation, and is rounded up to whole deals.
        seed: Decides the deals and the bots' choices. None draws one, which the result records.
        workers: Processes to share the hands among, for bots written in Python. The result does not depend on it.
        threads: The same within each process, for bot files, baselines and bots that wait on a service.
        on_illegal: "raise" stops at a bot's first answer that is no legal action. "forfeit" gives the bot -1 for that
            hand and the others 0, and counts it.
        replays: A folder in which to save every hand, for `load_replay`.
        out: A folder in which to write the result as JSON and CSV.
        options: The game's own.

    Returns:
        Each bot's reward, share and rating per seat held, and each pair's difference, all with 95% intervals.
    """
    setup = make_setup(game, num_players, options)
    return _arena(setup, bots, False, hands, seed, workers, threads, on_illegal, replays, out)


def cross_play(
    game: str | Game | Setup,
    bots: Sequence[Any],
    num_players: int | None = None,
    *,
    hands: int = 20_000,
    seed: int | None = 0,
    workers: int = 1,
    threads: int = 1,
    on_illegal: str = "raise",
    replays: PathLike | None = None,
    out: PathLike | None = None,
    **options: Any,
) -> ArenaResult:
    """Score each bot in one seat against a table of each bot, all on the same deals: `baraha arena --cross-play`.

    The arguments are those of `evaluate`, with 2 to 30 bots and `hands` for each cell. The result's `matrix[i, j]` is
    the mean reward of bot i at a table of bot j, and a bot's own figures are the mean of its row.
    """
    setup = make_setup(game, num_players, options)
    return _arena(setup, bots, True, hands, seed, workers, threads, on_illegal, replays, out)


class _Tally(NamedTuple):
    """The sample is the deal, since its rotations share their cards."""

    bots: Moments  # each bot's reward per seat held, and then each one's share
    wins: Moments
    cells: np.ndarray  # of `Moments`, for each line-up: the first place's reward and share, then the table's shares
    forfeits: np.ndarray  # [line-up, bot]
    largest: float  # reward, in size

    def plus(self, other: "_Tally") -> "_Tally":
        sums = map(operator.add, self[:-1], other[:-1])
        return _Tally._make([*sums, max(self.largest, other.largest)])


@dataclass(frozen=True)
class _Arena:
    setup: Setup
    names: Sequence[str]
    crossed: bool
    seed: int
    forfeit: bool
    replays: Path | None

    @property
    def lineups(self) -> list[Sequence[int]]:
        """The bots of each table, the last of which fills the places left over."""
        bots = range(len(self.names))
        return list(product(bots, bots)) if self.crossed else [bots]

    def play(self, bots: Sequence[Bot], deals: range) -> _Tally:
        game, count = self.setup.game, len(bots)
        means, wins = np.zeros((2, count, len(deals))), np.zeros((count, count, len(deals)))
        cells, forfeits, largest = [], np.zeros((len(self.lineups), count), np.int64), 1.0
        for number, lineup in enumerate(self.lineups):
            seated = [bots[index] for index in lineup]
            played = play_block(self.setup, seated, deals, self.seed, self.forfeit, bool(self.replays))
            # With the deals last, NumPy sums over the few places and rotations many times as quickly.
            rewards = np.ascontiguousarray(played.rewards.T)
            by_hand = rewards.reshape(len(rewards), -1).T
            figures = np.stack([rewards, game.share.of(by_hand).T.reshape(rewards.shape)]).mean(axis=2, dtype=float)
            places = [lineup_of(len(lineup), len(rewards)) == index for index in range(len(lineup))]
            for index, held in zip(lineup[: 1 if self.crossed else None], places, strict=False):
                means[:, index] += figures[:, held].mean(axis=1) / (count if self.crossed else 1)
            for (first, ours), (second, theirs) in permutations(zip(lineup, places, strict=True), 2):
                wins[first, second] += (first != second) * seats_outdone(rewards[ours], rewards[theirs])
            of_table = [share.of(by_hand).reshape(-1, len(deals)).mean(axis=0) for share in game.table_shares]
            cells.append(Moments.of(np.transpose([*figures[:, 0], *of_table])))
            for hand, seat in played.seating.context.forfeits:
                forfeits[number, lineup[played.seating.holders[hand, seat]]] += 1
            largest = max(largest, float(abs(rewards).max()))
            if self.replays:
                self._save(self.replays, played, lineup, deals)
        by_deal = (Moments.of(each.reshape(-1, len(deals)).T) for each in (means, wins))
        return _Tally._make([*by_deal, np.array(cells), forfeits, largest])

    def _save(self, folder: Path, played: Played, lineup: Sequence[int], deals: range) -> None:
        seating, names = played.seating, short_names(self.names)
        cell = f"bot-{lineup[0]}-among-{lineup[1]}-" if self.crossed else ""
        folder.mkdir(parents=True, exist_ok=True)
        for hand, (deal, rotation) in enumerate(product(deals, range(self.setup.players))):
            seated = [names[lineup[index]] for index in seating.holders[hand]]
            reasons = {seat: seating.context.forfeits[hand, seat] for seat in seating.tables.offenders_at(hand)}
            replay = record(seating.tables, hand, seated, self.seed, deal, reasons)
            write_replay(replay, folder / f"{cell}deal-{deal:05}-rotation-{rotation}.json")

    def result(self, tally: _Tally) -> ArenaResult:
        game, count, largest = self.setup.game, len(self.names), tally.largest

        def figures(moments: Moments, reward: np.ndarray, share: np.ndarray, lead: bool = False) -> dict[str, Any]:
            bound = largest * (1 + lead)
            paid, won = moments.estimate(reward, -bound, bound), moments.estimate(share, -float(lead), 1)
            return {"reward": paid.mean, "reward_interval": paid[1:], "share": won.mean, "share_interval": won[1:]}

        def of_table(cell: Moments) -> dict[str, float]:
            return {
                each.key: total / cell.count
                for each, total in zip(game.table_shares, cell.total[2:].tolist(), strict=True)
            }

        unit = np.eye(2 * count).reshape(2, count, -1)
        seats = np.ones(count, int) if self.crossed else np.bincount(lineup_of(count, self.setup.players))
        standings = [
            Standing(
                **figures(tally.bots, *unit[:, index]),
                name=self.names[index],
                seats=int(seats[index]),
                rating=rating.mean,
                rating_interval=rating[1:],
                forfeits=int(tally.forfeits[:, index].sum()),
            )
            for index, rating in enumerate(rate(tally.wins))
        ]
        differences = [
            Difference(**figures(tally.bots, *(unit[:, first] - unit[:, second]), lead=True), bots=(first, second))  # type: ignore[misc]
            for first, second in combinations(range(count), 2)
        ]
        cells = [Figures(**figures(cell, *np.eye(len(cell.total))[:2]), table=of_table(cell)) for cell in tally.cells]
        rows = [cells[first : first + count] for first in range(0, len(cells), count)] if self.crossed else None
        hands = tally.bots.count * self.setup.players
        return ArenaResult(self.setup, hands, self.seed, standings, differences, rows, {} if rows else cells[0].table)


def _arena(
    setup: Setup,
    specs: Sequence[Any],
    crossed: bool,
    hands: int,
    seed: int | None,
    workers: int,
    threads: int,
    on_illegal: str,
    replays: PathLike | None,
    out: PathLike | None,
) -> ArenaResult:
    if isinstance(specs, str | os.PathLike) or not hasattr(specs, "__iter__"):
        raise WrongTypeError(f"bots must be a list such as ['champion', 'greedy'], not {quoted(specs)}")
    specs, deals, seed = list(specs), deals_for(hands, setup.players), seed_or_random(seed)
    workers, threads = whole_number("workers", workers, 1, MAX_WORKERS), whole_number("threads", threads, 1, 256)
    forfeit = one_of("on_illegal", on_illegal, ("raise", "forfeit")) == "forfeit"
    if not crossed:
        lineup_of(len(specs), setup.players)
    elif not 2 <= len(specs) <= MAX_BOTS:
        raise BarahaError(f"cross-play takes 2 to {MAX_BOTS} bots, not {len(specs)}")
    elif hands > (most := MAX_HANDS // len(specs) ** 2):
        raise BarahaError(f"cross-play is limited to {MAX_HANDS:,} hands in all, so to {most:,} here")
    if out is not None:
        check_out(user_path(out))
    if (folder := None if replays is None else user_path(replays)) is not None:
        check_folder(folder)
        if any(folder.glob("*deal-*-rotation-*.json")):
            raise BarahaError(f"{folder} already holds an arena's replays; choose another folder")

    bots = [make_bot(spec, setup, imports=True) for spec in specs]
    arena = _Arena(setup, [bot.name for bot in bots], crossed, seed, forfeit, folder)
    blocks = blocks_of(deals, setup, bots)
    with (
        progress_bar(f"{deals * setup.players * len(arena.lineups):,} hands", deals) as show,
        closing(share_out(arena.play, setup, specs, bots, blocks, workers, threads)) as tallies,
    ):

        def add(total: _Tally, tally: _Tally) -> _Tally:
            show(completed=total.bots.count + tally.bots.count)
            return total.plus(tally)

        result = arena.result(functools.reduce(add, tallies))
    if out is not None:
        result.save(out)
    return result
