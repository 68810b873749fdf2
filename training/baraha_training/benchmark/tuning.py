"""The small search that every algorithm gets on every task, so that none is compared at an advantage."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from baraha.arguments import overridden
from baraha_training.benchmark.job import Job
from baraha_training.benchmark.measures import MEASURES, over_seeds
from baraha_training.benchmark.scoring import RUN, Match
from baraha_training.benchmark.store import Store
from baraha_training.benchmark.suite import Suite

Row = dict[str, Any]


class Trial(NamedTuple):
    algorithm: str
    task: str
    settings: dict[str, float]  # those that differ from the entry's
    jobs: list[Job]


def list_trials(suite: Suite, entries: Sequence[tuple[str, str]]) -> list[Trial]:
    """For each algorithm and task: its settings as they are, and then each tuned one scaled down and up."""
    if suite.tuning is None:
        return []
    trials, tuning = [], suite.tuning
    for algorithm, task in entries:
        [(unit, amount)] = suite.budget(task).items()
        shorter = {unit: max(1, round(amount * tuning.share)) if unit == "steps" else amount * tuning.share}
        changes = [
            {name: float(f"{value * scale:.3g}")}
            for name, value in suite.tunable[algorithm, task].items()
            for scale in (1 / tuning.factor, tuning.factor)
        ]
        for number, settings in enumerate([{}, *changes]):
            jobs = [with_settings(suite.job(algorithm, task, seed), settings) for seed in tuning.seeds]
            name = f"{algorithm}, trial {number + 1}"
            jobs = [replace(job, algorithm=name, recipe=job.recipe | shorter | {"curve_points": 0}) for job in jobs]
            trials.append(Trial(algorithm, task, settings, jobs))
    return trials


def with_settings(job: Job, settings: Mapping[str, float]) -> Job:
    return replace(job, recipe=job.recipe | {"settings": overridden(job.recipe["settings"], settings)})


def trial_matches(suite: Suite, store: Store, finished: Sequence[Job]) -> list[Match]:
    return [
        Match(RUN, job.task, job.seed, job.algorithm, opponent, (str(store.bot_path(job)), opponent), suite.hands)
        for job in finished
        for opponent in suite.tasks[job.task].opponents()
    ]


def choose(suite: Suite, trials: Sequence[Trial], scores: Sequence[Row]) -> list[Row]:
    """A row for each trial. One with a failed run has no value, and is chosen only if all are so."""
    rows: dict[tuple[str, str], list[Row]] = {}
    for algorithm, task, settings, jobs in trials:
        key = MEASURES[suite.tasks[task].measure].key
        by_seed = [
            [row[key] for row in scores if (row["bot"], row["task"], row["seed"]) == (job.algorithm, task, job.seed)]
            for job in jobs
        ]
        value = over_seeds([float(np.mean(each)) for each in by_seed], key)["value"] if all(by_seed) else None
        row = {"algorithm": algorithm, "task": task, "settings": settings, "value": value, "chosen": False}
        rows.setdefault((algorithm, task), []).append(row)
    for (_, task), rivals in rows.items():
        signed = np.array([row["value"] for row in rivals], float) * MEASURES[suite.tasks[task].measure].sign
        rivals[np.nan_to_num(signed, nan=-np.inf).argmax()]["chosen"] = True
    return [row for rivals in rows.values() for row in rivals]
