"""What the manual says of the ladder is what its shipped baselines hold."""

import json
import runpy
from pathlib import Path

import pytest

from baraha_training.benchmark.measures import MEASURES
from baraha_training.benchmark.suite import shipped_baselines

ROOT = Path(__file__).parents[2]
RESULTS = json.loads(shipped_baselines("ladder").read_bytes())


def learners(task):
    return [row for row in RESULTS["tasks"][task]["ranking"] if not row["fixed"]]


def apart(task, better, worse):
    sign = MEASURES[RESULTS["tasks"][task]["measure"]].sign
    return min(sign * end for end in better["interval"]) > max(sign * end for end in worse["interval"])


@pytest.mark.parametrize("table", ["scores_table", "agreement_table"])
def test_the_page_holds_the_shipped_results(table):
    written = runpy.run_path(ROOT / "tools" / "measure" / "ladder.py")[table](RESULTS)
    assert written in (ROOT / "docs" / "benchmarking.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("task", ["small", "medium", "large", "two-seats", "four-seats"])
def test_each_task_tells_the_best_algorithm_from_the_worst(task):
    best, *_, worst = learners(task)
    assert apart(task, best, worst) and not apart(task, worst, best)


@pytest.mark.parametrize("task", ["small", "medium", "two-seats", "four-seats"])
def test_the_best_algorithm_still_improves_after_a_quarter_of_the_budget(task):
    _, quarter, *_, end = RESULTS["tasks"][task]["algorithms"][learners(task)[0]["name"]]["curve"]
    assert apart(task, end, quarter)
