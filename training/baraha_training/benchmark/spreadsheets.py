"""A benchmark's results as CSV files."""

from collections.abc import Iterator, Sequence
from typing import Any

from baraha.display import to_csv
from baraha_training.benchmark.aggregates import Estimate
from baraha_training.benchmark.results import Results

_SUMMARY = ["measure", "task", "algorithm", "other", "value", "low", "high"]


def summary(results: Results) -> list[dict[str, Any]]:
    """One figure a row."""
    return [dict(zip(_SUMMARY, [*labels, *_cells(estimate)], strict=True)) for labels, estimate in _figures(results)]


def spreadsheets(results: Results) -> dict[str, str]:
    """By file name."""
    points = [
        {"algorithm": run.algorithm, "task": run.task, "seed": run.seed, **point}
        for run in results.runs
        for point in run.progress.curve
    ]
    return {
        "summary.csv": to_csv(_SUMMARY, (list(row.values()) for row in summary(results))),
        "ranking.csv": _table(list(_rankings(results))),
        "matches.csv": _table([match.model_dump(mode="json") for match in results.matches]),
        "curves.csv": _table(points),
    }


def _rankings(results: Results) -> Iterator[dict[str, Any]]:
    for label, task in results.tasks.items():
        for row in task.ranking:
            labels = {
                "task": label,
                "measure": task.measure,
                "better": task.better,
                "bot": row.name,
                "fixed": row.fixed,
            }
            figures = dict(zip(("value", "low", "high"), _cells(row), strict=True))
            origin = "" if row.fixed else task.algorithms[row.name].provenance.origin.value
            yield labels | figures | {"beats": ", ".join(row.beats), "origin": origin} | row.beside


def _figures(results: Results) -> Iterator[tuple[tuple[str, str, str, str], Estimate]]:
    for name, estimate in results.interquartile_mean.items():
        yield ("interquartile_mean", "", name, ""), estimate
    for improvement in results.probability_of_improvement:
        yield ("probability_of_improvement", "", improvement.algorithm, improvement.over), improvement
    for label, task in results.tasks.items():
        for name, algorithm in task.algorithms.items():
            yield ("interquartile_mean", label, name, ""), algorithm.interquartile_mean
            yield ("gain_over_random", label, name, ""), algorithm.gain_over_random
            for other, estimate in algorithm.against.items():
                yield ("against", label, name, other), estimate
            for other, estimate in algorithm.cross_play.items():
                yield ("cross_play", label, name, other), estimate


def _cells(estimate: Estimate) -> list[float | None]:
    return [estimate.value, *(estimate.interval or (None, None))]


def _table(rows: Sequence[dict[str, Any]]) -> str:
    """Games and measures have different figures, so some rows lack some columns."""
    heading = list(dict.fromkeys(key for row in rows for key in row))
    return to_csv(heading, ([row.get(key, "") for key in heading] for row in rows))
