"""Reading a `results.json` of any release back into records."""

import json
from pathlib import Path
from typing import Any

from baraha.errors import BarahaError
from baraha.files import check_format_version, decode_text, read_bytes
from baraha_training.benchmark.measures import measure_of
from baraha_training.benchmark.migrations import results_from_format_1
from baraha_training.benchmark.records import (
    FailureRow,
    Kind,
    MatchRow,
    Provenance,
    Record,
    RunRow,
    Series,
    TaskRecord,
    Terms,
    TrialRow,
)

RESULTS_VERSION = 2
MAX_BYTES = 100_000_000


class DamagedResultsError(BarahaError):
    """The file is no results.json of any release."""


class _Algorithm(Record):
    provenance: Provenance


class _Task(Record):
    name: str
    game: str
    terms: Terms
    earlier: bool = False
    algorithms: dict[str, _Algorithm]


class _Results(Record):
    """The part of the file that was measured. The rest is statistics, which are worked out again."""

    tasks: dict[str, _Task]
    runs: list[RunRow]
    matches: list[MatchRow]
    tuning: list[TrialRow]
    failures: list[FailureRow]


def read_records(path: Path) -> tuple[list[TaskRecord], int]:
    """A record for each task, and the file's format version."""
    try:
        content = read_bytes(path, MAX_BYTES)
    except BarahaError as error:
        raise BarahaError(f"cannot read the results in {path}: {error}") from None
    damaged = DamagedResultsError(f"cannot read the results in {path}: it is damaged, or is not a results.json")
    try:
        values = json.loads(decode_text(content))
        version = values["version"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged from None
    try:
        check_format_version(version, RESULTS_VERSION)
    except BarahaError as error:
        raise BarahaError(f"cannot read the results in {path}: {error}") from None
    try:
        results = _Results.model_validate(results_from_format_1(values) if version == 1 else values)
        return [_task_record(results, label) for label in results.tasks], version
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration):
        raise damaged from None


def _task_record(results: _Results, label: str) -> TaskRecord:
    task = results.tasks[label]
    matches = [row for row in results.matches if row.task == label]
    measure = measure_of(task.terms)
    for row in matches:
        needed = [measure.key, *measure.beside] if row.kind in (Kind.RUN, Kind.FIXED) else ["reward"]
        if not row.figures.keys() >= set(needed):
            raise ValueError("a match lacks a figure")

    series = {}
    for name, algorithm in task.algorithms.items():
        own = [row for row in matches if row.bot == name]
        cross_play = {
            other.provenance.key: [row for row in own if row.kind == Kind.CROSS_PLAY and row.opponent == opponent]
            for opponent, other in task.algorithms.items()
        }
        runs = [_checked(run) for run in results.runs if (run.task, run.algorithm) == (label, name)]
        judged = [row for row in own if row.kind == Kind.RUN]
        if not runs or {run.seed for run in runs} != {row.seed for row in judged}:
            raise ValueError("the runs and their scores do not agree")
        trials = [row for row in results.tuning if (row.task, row.algorithm) == (label, name)]
        series[name] = Series(algorithm.provenance, runs, judged, cross_play, trials)
    fixed = [row for row in matches if row.kind in (Kind.FIXED, Kind.CURVE)]
    failures = [row for row in results.failures if row.task == label]
    return TaskRecord(task.name, task.game, task.terms, series, fixed, failures, task.earlier)


def _checked(run: RunRow) -> RunRow:
    points: list[Any] = run.progress.curve
    if not (points and isinstance(run.recipe["settings"], dict)):
        raise ValueError("a run has no curve or no settings")
    if not all(point.keys() >= {"decisions", "cpu_seconds", "reward"} for point in points):
        raise ValueError("a curve lacks a figure")
    return run
