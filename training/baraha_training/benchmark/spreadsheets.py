"""A benchmark's results as CSV files."""

from collections.abc import Iterator, Sequence
from typing import Any

from baraha.display import to_csv

_RANKING = ["task", "measure", "better", "bot", "fixed", "value", "low", "high", "beats"]
_SUMMARY = ["measure", "task", "algorithm", "other", "value", "low", "high"]


def summary(results: dict[str, Any]) -> list[dict[str, Any]]:
    """One figure a row."""
    rows = ([*names, figure["value"], *(figure["interval"] or [None, None])] for *names, figure in _figures(results))
    return [dict(zip(_SUMMARY, row, strict=True)) for row in rows]


def spreadsheets(results: dict[str, Any]) -> dict[str, str]:
    """By file name."""
    points = [
        {key: run[key] for key in ("algorithm", "task", "seed")} | point
        for run in results["runs"]
        for point in run["progress"]["curve"]
    ]
    return {
        "summary.csv": to_csv(_SUMMARY, ([row[key] for key in _SUMMARY] for row in summary(results))),
        "ranking.csv": to_csv(_RANKING, _rankings(results)),
        "matches.csv": _table(results["matches"]),
        "curves.csv": _table(points),
    }


def _rankings(results: dict[str, Any]) -> Iterator[list[Any]]:
    for name, task in results["tasks"].items():
        for row in task["ranking"]:
            figure = [row["value"], *(row["interval"] or [None, None])]
            yield [name, task["measure"], task["better"], row["name"], row["fixed"], *figure, ", ".join(row["beats"])]


def _figures(results: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    for name, figure in results["interquartile_mean"].items():
        yield "interquartile_mean", "", name, "", figure
    for figure in results["probability_of_improvement"]:
        yield "probability_of_improvement", "", figure["algorithm"], figure["over"], figure
    for task, of_task in results["tasks"].items():
        for name, entry in of_task["algorithms"].items():
            yield from ((key, task, name, "", entry[key]) for key in ("interquartile_mean", "gain_over_random"))
            for key in ("against", "cross_play"):
                yield from ((key, task, name, other, figure) for other, figure in entry[key].items())


def _table(rows: Sequence[dict[str, Any]]) -> str:
    """Games report different shares, so some rows lack some columns."""
    heading = list(dict.fromkeys(key for row in rows for key in row))
    return to_csv(heading, ([row.get(key, "") for key in heading] for row in rows))
