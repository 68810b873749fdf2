"""Results as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from baraha.arena.names import distinct_names
from baraha.engine.game import Game


def to_csv(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(map(_as_text, row) for row in [heading, *rows])
    return stream.getvalue()


def arena_csv(game: Game, results: dict[str, Any]) -> str:
    """One figure a row."""
    names = distinct_names(results)

    def figures(bot: str, other: str, entry: dict[str, Any], suffix: str = "") -> Iterator[list[object]]:
        for key, interval in ((game.share.key, "share"), ("reward", "reward"), ("rating", "rating")):
            if key in entry:
                yield [bot, other, key + suffix, entry[key], *entry[f"{interval}_interval"]]
        yield from ([bot, other, each.key, entry[each.key], "", ""] for each in game.table_shares if each.key in entry)

    rows = list(figures("", "", results))
    for name, bot in zip(names, results["bots"], strict=True):
        rows.extend(figures(name, "", bot))
    for lead in results["differences"]:
        first, second = lead["bots"]
        rows.extend(figures(names[first], names[second], lead, "_difference"))
    for name, cells in zip(names, results.get("cross_play", []), strict=False):
        for other, cell in zip(names, cells, strict=True):
            rows.extend(figures(name, other, cell))
    return to_csv(["bot", "other", "measure", "value", "low", "high"], rows)


def _as_text(value: object) -> object:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    text = value.replace("\r", " ")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
