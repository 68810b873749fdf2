"""The speed page says what was measured, and the benchmark counts honestly. Nothing here is timed."""

import importlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import baraha

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "results" / "speed.md"
RESULTS = ROOT / "tools" / "measure" / "results"


@pytest.fixture
def speed(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: importlib.import_module(f"tools.measure.speed.{name}")


@pytest.fixture
def results():
    return json.loads((RESULTS / "speed.json").read_text(encoding="utf-8"))


def test_the_page_holds_the_recorded_results(speed, results, tmp_path):
    (tmp_path / "results").mkdir()
    page = Path(shutil.copy(PAGE, tmp_path / "results"))
    speed("report").write_report(results, RESULTS, tmp_path)
    assert page.read_text(encoding="utf-8") == PAGE.read_text(encoding="utf-8")
    assert len(list(tmp_path.glob("images/*.png"))) == 3


@pytest.mark.parametrize(("times", "missed"), [(19.99, True), (20.01, False)])
def test_a_ratio_below_its_guard_is_told(speed, results, times, missed):
    results["move"]["act"]["rate"] = times * results["move"]["predict"]["rate"]
    assert any("`predict`" in line for line in speed("report").shortfalls(results)) == missed


@pytest.mark.parametrize(("name", "most"), [("take", 2), ("redealt", 20)])
def test_branching_that_costs_too_many_steps_is_told(speed, results, name, most):
    times = results["branching"]["1234"]["1024"]
    for steps, missed in ((most + 0.01, True), (most - 0.01, False)):
        times[name] = steps * times["step"]
        assert any(line.startswith(name) for line in speed("report").shortfalls(results)) == missed


def test_the_pettingzoo_loop_counts_decisions_alone(speed):
    env = baraha.env("123pass", 4)
    assert speed("loops").aec_loop(env, None).run() == 4 * len(env._hand.moves) > 0


def test_the_sampler_is_uniform_over_each_rows_legal_actions(speed):
    masks = np.array([[0, 1, 0, 1, 1], [1, 0, 0, 0, 0]], np.int8)
    chosen = speed("loops").legal_choices(np.tile(masks, (3000, 1)), np.random.default_rng(0))
    assert np.bincount(chosen[::2]) / 3000 == pytest.approx(masks[0] / 3, abs=0.03)
    assert not chosen[1::2].any()
