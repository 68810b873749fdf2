"""An arena's results in the terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from baraha.arena.names import distinct_names, short_names
from baraha.engine.game import Game


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Names, then figures. Nothing is read as markup, and no figure is cut short to fit."""
    figures = [Column(Text(heading, overflow="fold"), justify="right", overflow="fold") for heading in headings[1:]]
    table = Table(Column(Text(headings[0]), overflow="fold"), *figures, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console()
    Console(width=None if console.is_terminal else 10_000).print(table)


def print_results(game: Game, results: dict[str, Any]) -> None:
    names, players, crossed = short_names(results), results["players"], "cross_play" in results
    hands = f"{results['hands']:,} hands" + " a cell" * crossed
    print(f"{game.title}, {players} players, {hands}, seed {results['seed']}")
    if crossed:
        cells = (
            [_with_margin(cell["reward"], cell["reward_interval"], "+z.3f") for cell in row]
            for row in results["cross_play"]
        )
        print_table(["Reward against", *names], ([name, *row] for name, row in zip(names, cells, strict=True)))
        print("Averaged over those tables:")
    bots = zip(distinct_names(results), results["bots"], strict=True)
    print_table(
        ["Bot", "Seats", game.share.heading, "Reward", "Rating"],
        ([name, str(bot["seats"]), *_figures(game, bot, ""), _rating(bot)] for name, bot in bots),
    )
    if results["differences"]:
        print_table(
            ["Difference, deal by deal", game.share.heading, "Reward"],
            (
                [" - ".join(names[i] for i in lead["bots"]), *_figures(game, lead, "+")]
                for lead in results["differences"]
            ),
        )
    print(f"Figures are per seat held, with 95% intervals; an even share is {1 / players:.1%}.")
    for share in game.table_shares:
        if share.key in results:
            print(f"{share.heading}: {results[share.key]:.1%} of hands.")


def _figures(game: Game, entry: dict[str, Any], sign: str) -> list[str]:
    return [
        _with_margin(entry[game.share.key], entry["share_interval"], f"{sign}z.1%"),
        _with_margin(entry["reward"], entry["reward_interval"], "+z.3f"),
    ]


def _rating(bot: dict[str, Any]) -> str:
    return _with_margin(bot["rating"], bot["rating_interval"], "+z.0f")


def _with_margin(mean: float, interval: Sequence[float], style: str) -> str:
    margin = max(mean - interval[0], interval[1] - mean)
    return f"{mean:{style}} +/- {margin:{style.removeprefix('+')}}"
