"""Tiny suites, and a pool that does a benchmark's work in the test's own process."""

import json
from contextlib import contextmanager

import pytest

from baraha_training.benchmark import report, running
from baraha_training.benchmark.entrants import enter
from baraha_training.benchmark.job import Job
from baraha_training.benchmark.tasks import prepare_task
from baraha_training.benchmark.work import Failed, perform, pickled

SMALL = {"network": "flat", "width": 16, "batch": 512, "minibatch": 256}
BRIEF = {"seeds": 1, "steps": 500, "hands": 100, "cross_play_hands": 100, "curve_points": 1, "curve_hands": 100}
DUEL = {"game": "1234", "players": 2, "references": ["greedy"], "settings": SMALL}


class Here:
    """Stands in for the local processes, which take seconds to start. `done` has all the work that it was given."""

    def __init__(self):
        self.done = []

    @property
    def trained(self):
        return [work for work in self.done if isinstance(work, Job)]

    def run(self, works):
        for work in works:
            self.done.append(work)
            payload = pickled(work)
            yield work, payload if isinstance(payload, Failed) else perform(payload, work.source.modules)

    def close(self):
        pass


@contextmanager
def working_here():
    """The report gets no pictures meanwhile, since they take longer than a tiny run."""
    pool = Here()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running, "LocalPool", lambda _: pool)
        patch.setattr(report, "pictures_and_page", _page_alone)
        yield pool


def _page_alone(results):
    return {"report.html": report.page(results, dict.fromkeys(["curves", "cross_play", "overall"], b"")).encode()}


def entrants_of(suite):
    tasks = [prepare_task(suite, name) for name in suite.tasks]
    return [enter(suite, name, task, own=False) for task in tasks for name in suite.algorithms]


def jobs_of(suite):
    return [entrant.job(seed, "cpu", {}) for entrant in entrants_of(suite) for seed in entrant.task.seeds]


def results_in(folder):
    return json.loads((folder / "results.json").read_text(), parse_constant=pytest.fail)


def values(result, task):
    """By name, best first."""
    return {row["name"]: row["value"] for row in result.to_dict()["tasks"][task]["ranking"]}
