"""An arena's result: as objects, as a table, and as files."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from baraha.display import Grid, Shown, numbered, short_names, to_csv, with_margin
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.files import check_new_files, user_path, write_atomically

RESULTS_VERSION = 1
JSON, CSV, HEAT_MAP = "arena.json", "arena.csv", "cross_play.png"
Interval = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Figures:
    """Means per seat held, with 95% intervals. The share is of wins in 1234, and of losses in 1-2-3 Pass."""

    reward: float
    reward_interval: Interval
    share: float
    share_interval: Interval
    table: Mapping[str, float] = field(default_factory=dict, repr=False)  # in a cell, figures of the whole table


@dataclass(frozen=True, kw_only=True)
class Standing(Figures):
    """One bot's figures, its Elo rating among these bots, and how often it gave no legal action."""

    name: str
    seats: int
    rating: float
    rating_interval: Interval
    forfeits: int


@dataclass(frozen=True, kw_only=True)
class Difference(Figures):
    """The figures of one bot less those of another, deal by deal. `bots` are their two positions."""

    bots: tuple[int, int]


class ArenaResult(Shown):
    """What `evaluate` and `cross_play` give. It shows as a table.

    `bots` has a `Standing` for each bot named, and `differences` a `Difference` for each pair. After cross-play,
    `cells[i][j]` holds the `Figures` of bot i at a table of bot j, and `hands` counts those of one cell.
    """

    def __init__(
        self,
        setup: Setup,
        hands: int,
        seed: int,
        bots: Sequence[Standing],
        differences: Sequence[Difference],
        cells: Sequence[Sequence[Figures]] | None,
        table: Mapping[str, float],
    ) -> None:
        self.game, self.players, self.options = setup.game.id, setup.players, setup.stored_options
        self.hands, self.seed, self.bots, self.differences, self.cells = hands, seed, bots, differences, cells
        self._title, self._table = setup.title, table
        self._share_key, self._share_heading = setup.game.share.key, setup.game.share.heading
        self._table_headings = {share.key: share.heading for share in setup.game.table_shares}

    @property
    def matrix(self) -> np.ndarray:
        """After cross-play, the mean reward of each bot at a table of each, as [bots, bots]."""
        if self.cells is None:
            raise BarahaError("only the result of cross_play has a matrix")
        return np.array([[cell.reward for cell in row] for row in self.cells])

    def to_dict(self) -> dict[str, Any]:
        """What `baraha arena --json` prints."""
        bots = [
            {"name": bot.name, "seats": bot.seats, **self._as_dict(bot)}
            | {"rating": bot.rating, "rating_interval": list(bot.rating_interval), "forfeits": bot.forfeits}
            for bot in self.bots
        ]
        return {
            "version": RESULTS_VERSION,
            **{key: getattr(self, key) for key in ("game", "players", "options", "hands", "seed")},
            "bots": bots,
            "differences": [{"bots": list(each.bots), **self._as_dict(each)} for each in self.differences],
            **self._table,
            **({"cross_play": [list(map(self._as_dict, row)) for row in self.cells]} if self.cells else {}),
        }

    def rows(self) -> list[dict[str, Any]]:
        """A flat dict for each bot, or after cross-play for each cell, as `pandas.DataFrame` takes them."""
        names, played = numbered([bot.name for bot in self.bots]), {"game": self.game, "players": self.players}
        played |= {"hands": self.hands, "seed": self.seed}
        if self.cells is None:
            return [
                flat_row({**bot, "name": name}) | played
                for name, bot in zip(names, self.to_dict()["bots"], strict=True)
            ]
        return [
            {"name": name, "against": other, **flat_row(self._as_dict(cell)), **played}
            for name, row in zip(names, self.cells, strict=True)
            for other, cell in zip(names, row, strict=True)
        ]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write arena.json, arena.csv and, after cross-play, cross_play.png. Earlier results are not written over."""
        folder = user_path(folder)
        check_out(folder)
        write_atomically(folder / JSON, json.dumps(self.to_dict(), indent=2).encode() + b"\n")
        heading = ["bot", "other", "measure", "value", "low", "high"]
        write_atomically(folder / CSV, to_csv(heading, self._csv_rows()).encode())
        if self.cells:
            from baraha.arena.heat_map import heat_map

            margins = np.array([[np.ptp(cell.reward_interval) / 2 for cell in row] for row in self.cells])
            where = f"{self._title}, {self.players} players, {self.hands:,} hands a cell"
            write_atomically(folder / HEAT_MAP, heat_map(self._short_names, self.matrix, margins, where))

    @property
    def _short_names(self) -> list[str]:
        return short_names([bot.name for bot in self.bots])

    def _as_dict(self, figures: Figures) -> dict[str, Any]:
        return {
            "reward": figures.reward,
            "reward_interval": list(figures.reward_interval),
            self._share_key: figures.share,
            "share_interval": list(figures.share_interval),
            **figures.table,
        }

    def _csv_rows(self) -> Iterator[list[object]]:
        """One figure a row."""

        def rows(bot: str, other: str, figures: Figures, suffix: str = "") -> Iterator[list[object]]:
            yield [bot, other, self._share_key + suffix, figures.share, *figures.share_interval]
            yield [bot, other, "reward" + suffix, figures.reward, *figures.reward_interval]
            yield from ([bot, other, key, value, "", ""] for key, value in figures.table.items())

        names = numbered([bot.name for bot in self.bots])
        yield from (["", "", key, value, "", ""] for key, value in self._table.items())
        for name, bot in zip(names, self.bots, strict=True):
            yield from rows(name, "", bot)
            yield [name, "", "rating", bot.rating, *bot.rating_interval]
        for lead in self.differences:
            yield from rows(names[lead.bots[0]], names[lead.bots[1]], lead, "_difference")
        for name, cells in zip(names, self.cells or [], strict=False):
            for other, cell in zip(names, cells, strict=True):
                yield from rows(name, other, cell)
        yield from (
            [name, "", "forfeits", bot.forfeits, "", ""]
            for name, bot in zip(names, self.bots, strict=True)
            if bot.forfeits
        )

    def _parts(self) -> Iterator[str | Grid]:
        def cells(figures: Figures, sign: str = "") -> list[str]:
            share = with_margin(figures.share, figures.share_interval, f"{sign}z.1%")
            return [share, with_margin(figures.reward, figures.reward_interval, "+z.3f")]

        names, forfeits = self._short_names, any(bot.forfeits for bot in self.bots)
        hands = f"{self.hands:,} hands{' a cell' * bool(self.cells)}"
        yield f"{self._title}, {self.players} players, {hands}, seed {self.seed}"
        if self.cells:
            matrix = [[name, *(cells(cell)[1] for cell in row)] for name, row in zip(names, self.cells, strict=True)]
            yield Grid(["Reward against", *names], matrix)
            yield "Averaged over those tables:"
        yield Grid(
            ["Bot", "Seats", self._share_heading, "Reward", "Rating", *["Forfeits"] * forfeits],
            [
                [name, str(bot.seats), *cells(bot), with_margin(bot.rating, bot.rating_interval, "+z.0f")]
                + [f"{bot.forfeits:,}"] * forfeits
                for name, bot in zip(numbered([bot.name for bot in self.bots]), self.bots, strict=True)
            ],
        )
        if self.differences:
            leads = [[" - ".join(names[index] for index in each.bots), *cells(each, "+")] for each in self.differences]
            yield Grid(["Difference, deal by deal", self._share_heading, "Reward"], leads)
        yield f"Figures are per seat held, with 95% intervals; an even share is {1 / self.players:.1%}."
        yield from (f"{self._table_headings[key]}: {value:.1%} of hands." for key, value in self._table.items())


def flat_row(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Each `X_interval` becomes `X_low` and `X_high`."""
    row: dict[str, Any] = {}
    for key, value in entry.items():
        name = key.removesuffix("_interval")
        row |= {key: value} if name == key else {f"{name}_low": value[0], f"{name}_high": value[1]}
    return row


def check_out(folder: Path) -> None:
    check_new_files(folder / JSON, folder / CSV, folder / HEAT_MAP)
