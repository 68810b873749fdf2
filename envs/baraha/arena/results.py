"""An arena's result: as objects, as a table, and as files."""

import dataclasses
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from baraha.arguments import one_of
from baraha.display import Grid, Shown, numbered, short_names, to_csv, with_margin
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.files import check_new_files, user_path, write_atomically

RESULTS_VERSION = 1
FILES = JSON, CSV, HEAT_MAP, MOVES = "arena.json", "arena.csv", "cross_play.png", "moves.csv"
Interval = tuple[float, float]
_COUNTS = ("forfeits", "calls", "retries")


@dataclass(frozen=True, kw_only=True)
class Figures:
    """Means for each seat held.

    Attributes:
        reward: The mean reward.
        reward_interval: Its 95% interval, as (low, high).
        share: The fraction of hands won in 1234, or of rounds in which the seat is not safe in 1-2-3 Pass.
        share_interval: Its 95% interval.
    """

    reward: float
    reward_interval: Interval
    share: float
    share_interval: Interval
    table: Mapping[str, float] = field(default_factory=dict, repr=False)  # in a cell, figures of the whole table


@dataclass(frozen=True, kw_only=True)
class Standing(Figures):
    """One bot's `Figures`, and what else the arena knows of it.

    Attributes:
        name: What results call it.
        identity: The bot's `identity`.
        seats: How many seats it held.
        rating: Its Elo rating among these bots.
        rating_interval: The rating's 95% interval.
        forfeits: How often it gave no legal action.
        calls: How often it called a language model, in the hands that were finished.
        retries: How many of those calls followed an answer that was refused.
        plain: With play-outs the first bot's figures have the luck taken out, and these are its plain ones.
    """

    name: str
    identity: str = field(repr=False)
    seats: int
    rating: float
    rating_interval: Interval
    forfeits: int
    calls: int
    retries: int
    plain: Figures | None = None

    def with_adjusted(self, adjusted: Figures) -> Self:
        """The same bot with these figures, and with its own as the plain ones."""
        names = [figure.name for figure in dataclasses.fields(Figures)]
        plain = Figures(**{name: getattr(self, name) for name in names})
        return dataclasses.replace(self, plain=plain, **{name: getattr(adjusted, name) for name in names})


@dataclass(frozen=True, kw_only=True)
class Difference(Figures):
    """One bot's unadjusted `Figures` minus another's, deal by deal. `bots` holds the two bots' positions."""

    bots: tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class MoveCost:
    """What one move of the first bot cost, beside the reference's move at the same table.

    Attributes:
        deal, rotation: The hand, as in the name of its replay. The bot's seat is `rotation`.
        move: The number of the move in that hand, counted from 0 over all seats.
        action, text: What the bot did, as a number and in words. A forfeit has no action.
        cost: The reward that the move lost. A move that was better than the reference's has a cost below 0.
        cost_error: The standard error of the play-outs.
        share_cost: The reference's share minus that of the move.
    """

    deal: int
    rotation: int
    move: int
    action: int | None
    text: str
    cost: float
    cost_error: float
    share_cost: float


class Playouts(NamedTuple):
    for_each_move: int
    moves: Sequence[MoveCost]


class ArenaResult(Shown):
    """What `evaluate` and `cross_play` give. It shows as a table.

    Attributes:
        bots: A `Standing` for each bot named.
        differences: A `Difference` for each pair.
        cells: After cross-play, `cells[i][j]` holds the `Figures` of bot i at a table of bot j.
        hands: How many were played: in cross-play, for each cell.
        playouts: How many there were for each move of the first bot, or 0.
        moves: With play-outs, a `MoveCost` for each of the first bot's moves that was not forced.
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
        playouts: Playouts | None = None,
    ) -> None:
        self.game = setup.game.id
        self.players = setup.players
        self.options = setup.stored_options
        self.hands = hands
        self.seed = seed
        self.bots = bots
        self.differences = differences
        self.cells = cells
        self.playouts, self.moves = playouts or Playouts(0, [])
        self._title = setup.title
        self._table = table
        self._share_key = setup.game.share.key
        self._share_heading = setup.game.share.heading
        self._table_headings = {share.key: share.heading for share in setup.game.table_shares}

    @property
    def matrix(self) -> np.ndarray:
        """After cross-play, the mean reward of each bot at a table of each, as [bots, bots]."""
        if self.cells is None:
            raise BarahaError("only the result of cross_play has a matrix")
        return np.array([[cell.reward for cell in row] for row in self.cells])

    # As plain values

    def to_dict(self) -> dict[str, Any]:
        """What `baraha arena --json` prints."""
        result: dict[str, Any] = {
            "version": RESULTS_VERSION,
            "game": self.game,
            "players": self.players,
            "options": self.options,
            "hands": self.hands,
            "seed": self.seed,
            "bots": [self._standing_as_dict(bot) | {"identity": bot.identity} for bot in self.bots],
            "differences": [{"bots": list(lead.bots), **self._as_dict(lead)} for lead in self.differences],
            **self._table,
        }
        if self.cells:
            result["cross_play"] = [[self._as_dict(cell) for cell in row] for row in self.cells]
        if self.playouts:
            result["playouts"] = self.playouts
        return result

    def rows(self, of: str = "bots") -> list[dict[str, Any]]:
        """Flat dicts, as `pandas.DataFrame` takes them.

        Args:
            of: "bots" gives one for each bot, or after cross-play for each cell. With play-outs, "moves" gives one for
                each move of the first bot, with its `cost`.
        """
        if one_of("of", of, ("bots", "moves")) == "moves":
            if not self.playouts:
                raise BarahaError("only the result of evaluate with playouts has the costs of moves")
            return [dataclasses.asdict(move) for move in self.moves]
        names = self._numbered_names
        played = {"game": self.game, "players": self.players, "hands": self.hands, "seed": self.seed}
        if self.cells is None:
            return [
                flat_row(self._standing_as_dict(bot)) | {"name": name} | played
                for name, bot in zip(names, self.bots, strict=True)
            ]
        return [
            {"name": name, "against": other, **flat_row(self._as_dict(cell)), **played}
            for name, row in zip(names, self.cells, strict=True)
            for other, cell in zip(names, row, strict=True)
        ]

    def _as_dict(self, figures: Figures) -> dict[str, Any]:
        return {
            "reward": figures.reward,
            "reward_interval": list(figures.reward_interval),
            self._share_key: figures.share,
            "share_interval": list(figures.share_interval),
            **figures.table,
        }

    def _standing_as_dict(self, bot: Standing) -> dict[str, Any]:
        plain = {} if bot.plain is None else self._as_dict(bot.plain)
        return {
            "name": bot.name,
            "seats": bot.seats,
            **self._as_dict(bot),
            **{f"plain_{key}": value for key, value in plain.items()},
            "rating": bot.rating,
            "rating_interval": list(bot.rating_interval),
            **{name: getattr(bot, name) for name in _COUNTS},
        }

    @property
    def _numbered_names(self) -> list[str]:
        return numbered([bot.name for bot in self.bots])

    @property
    def _short_names(self) -> list[str]:
        return short_names([bot.name for bot in self.bots])

    # As files

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write arena.json and arena.csv, with cross_play.png after cross-play and moves.csv after play-outs.

        An earlier result in the folder is refused, unless `overwrite` says to replace all of its files.
        """
        folder = user_path(folder)
        check_new_files(*(folder / name for name in FILES), overwrite=overwrite)
        heading = ["bot", "other", "measure", "value", "low", "high"]
        contents = {CSV: to_csv(heading, self._csv_rows()).encode()}
        if self.cells:
            contents[HEAT_MAP] = self._heat_map(self.cells)
        if self.playouts:
            columns = [column.name for column in dataclasses.fields(MoveCost)]
            contents[MOVES] = to_csv(columns, map(dataclasses.astuple, self.moves)).encode()
        contents[JSON] = json.dumps(self.to_dict(), indent=2).encode() + b"\n"
        for name, content in contents.items():
            write_atomically(folder / name, content)
        for name in set(FILES) - set(contents):
            (folder / name).unlink(missing_ok=True)

    def _heat_map(self, cells: Sequence[Sequence[Figures]]) -> bytes:
        from baraha.arena.heat_map import heat_map  # Matplotlib is slow to import.

        margins = np.array([[np.ptp(cell.reward_interval) / 2 for cell in row] for row in cells])
        where = f"{self._title}, {self.players} players, {self.hands:,} hands a cell"
        return heat_map(self._short_names, self.matrix, margins, where)

    def _csv_rows(self) -> Iterator[list[object]]:
        """One figure a row."""

        def rows(bot: str, other: str, figures: Figures, measure: str = "{}") -> Iterator[list[object]]:
            yield [bot, other, measure.format(self._share_key), figures.share, *figures.share_interval]
            yield [bot, other, measure.format("reward"), figures.reward, *figures.reward_interval]
            for key, value in figures.table.items():
                yield [bot, other, key, value, "", ""]

        names = self._numbered_names
        for key, value in self._table.items():
            yield ["", "", key, value, "", ""]
        for name, bot in zip(names, self.bots, strict=True):
            yield from rows(name, "", bot)
            if bot.plain is not None:
                yield from rows(name, "", bot.plain, "plain_{}")
            yield [name, "", "rating", bot.rating, *bot.rating_interval]
        for lead in self.differences:
            yield from rows(names[lead.bots[0]], names[lead.bots[1]], lead, "{}_difference")
        for name, cells in zip(names, self.cells or [], strict=False):
            for other, cell in zip(names, cells, strict=True):
                yield from rows(name, other, cell)
        for count in _COUNTS:
            for name, bot in zip(names, self.bots, strict=True):
                if getattr(bot, count):
                    yield [name, "", count, getattr(bot, count), "", ""]

    # As text

    def _parts(self) -> Iterator[str | Grid]:
        names = self._short_names
        hands = f"{self.hands:,} hands" + (" a cell" if self.cells else "")
        yield f"{self._title}, {self.players} players, {hands}, seed {self.seed}"
        if self.cells:
            matrix = [[name, *map(_reward_text, row)] for name, row in zip(names, self.cells, strict=True)]
            yield Grid(["Reward against", *names], matrix)
            yield "Averaged over those tables:"
        yield self._standings_grid()
        if self.differences:
            leads = [
                [" - ".join(names[index] for index in lead.bots), _share_text(lead, "+"), _reward_text(lead)]
                for lead in self.differences
            ]
            yield Grid(["Difference, deal by deal", self._share_heading, "Reward"], leads)
        yield f"Figures are per seat held, with 95% intervals; an even share is {1 / self.players:.1%}."
        if self.playouts:
            how = f"{self.playouts:,} play-outs of each move beside that of {names[1]}"
            yield f"The first row has the luck taken out, by {how}."
            yield "Differences and ratings are plain."
        for key, value in self._table.items():
            yield f"{self._table_headings[key]}: {value:.1%} of hands."

    def _standings_grid(self) -> Grid:
        counts = [count for count in _COUNTS if any(getattr(bot, count) for bot in self.bots)]
        rows = []
        for name, bot in zip(self._numbered_names, self.bots, strict=True):
            rating = with_margin(bot.rating, bot.rating_interval, "+z.0f")
            counted = [f"{getattr(bot, count):,}" for count in counts]
            rows.append([name, str(bot.seats), _share_text(bot), _reward_text(bot), rating, *counted])
            if bot.plain is not None:
                rows.append(["  plain", "", _share_text(bot.plain), _reward_text(bot.plain), *[""] * (1 + len(counts))])
        return Grid(["Bot", "Seats", self._share_heading, "Reward", "Rating", *map(str.capitalize, counts)], rows)


def _share_text(figures: Figures, sign: str = "") -> str:
    return with_margin(figures.share, figures.share_interval, f"{sign}z.1%")


def _reward_text(figures: Figures) -> str:
    return with_margin(figures.reward, figures.reward_interval, "+z.3f")


def flat_row(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Each `X_interval` becomes `X_low` and `X_high`."""
    row: dict[str, Any] = {}
    for key, value in entry.items():
        if key.endswith("_interval"):
            name = key.removesuffix("_interval")
            row[f"{name}_low"], row[f"{name}_high"] = value
        else:
            row[key] = value
    return row
