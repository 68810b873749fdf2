"""Whole benchmarks on tiny budgets, in real worker processes."""

import csv
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest

from baraha import BarahaError
from baraha_app.cli import main
from baraha_training.benchmark import running
from baraha_training.benchmark.suite import read_suite
from benchmarks import entrants_of, results_in

pytestmark = pytest.mark.filterwarnings("ignore:with fewer than 10 seeds")
ODD_NAME, ODD_TASK = '=HYPERLINK("x")<script>$\\frac{$', "+<img src=x onerror=a>ไพ่"
SUITE = f"""
title = '</title><b>'
steps = 1500
seeds = 3
hands = 100
cross_play_hands = 100
curve_points = 2
curve_hands = 100

[algorithms.dmc]

[algorithms.'{ODD_NAME}']
algo = "fragile_algorithm:Fragile"

[tasks.'{ODD_TASK}']
game = "1234"
players = 2
references = ["random", "greedy"]
curve_against = "random"
settings = {{ network = "flat", width = 16, batch = 512, minibatch = 128, opponents = {{ self = 1, past = 1 }} }}
"""
ALGORITHM = """
import os
from baraha_training.algorithms.ppo import PPO

class Fragile(PPO):
    def update(self, number, progress):
        if "FRAGILE" in os.environ and self.task.seed == 1:
            raise RuntimeError("<i>diverged</i>")
        if "FRAGILE" in os.environ and self.task.seed == 2:
            os._exit(7)
        return super().update(number, progress)
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmark")
    (folder / "suite.toml").write_text(SUITE, encoding="utf-8")
    (folder / "fragile_algorithm.py").write_text(ALGORITHM)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield folder


@pytest.fixture(scope="module")
def faulty(home):
    """A benchmark in which one run raised and one killed its process."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stopped:
        patch.setenv("FRAGILE", "1")
        main(["benchmark", str(home / "suite.toml"), "--out", str(home / "faulty"), "--workers", "1"])
    assert stopped.value.code == 1
    return home / "faulty"


def benchmark(suite, folder, note=print):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running, "note", note)
        return running.run_benchmark(suite, folder, workers=1, verbose=True).to_dict()


def test_runs_that_crash_are_reported_and_the_others_finish(faulty):
    results = results_in(faulty)
    raised, died = results["failures"]
    assert (raised["seed"], raised["error"]) == (1, "RuntimeError: <i>diverged</i>")
    assert (died["seed"], died["error"]) == (2, "its process died: exit status 7")
    assert "in update" in (faulty / raised["folder"] / "failure.txt").read_text()
    seeds = {name: entry["seeds"] for name, entry in results["tasks"][ODD_TASK]["algorithms"].items()}
    assert seeds == {"dmc": [0, 1, 2], ODD_NAME: [0]}
    assert all(run["progress"]["decisions"] >= 1500 for run in results["runs"])


def test_the_report_stands_alone_and_names_stay_text(faulty):
    tags, texts, page = [], [], HTMLParser()
    page.handle_starttag, page.handle_data = lambda tag, attributes: tags.append((tag, dict(attributes))), texts.append
    page.feed((faulty / "report.html").read_text(encoding="utf-8"))
    assert {f"★ {ODD_NAME}", ODD_TASK, "</title><b>", "RuntimeError: <i>diverged</i>"} <= set(texts)
    assert "2 of the runs, trials and matches failed." in texts
    assert (faulty / "curves.pdf").read_bytes().startswith(b"%PDF")
    assert not {"script", "link", "a", "b", "i"} & {tag for tag, _ in tags}
    assert [attributes["src"][:18] for tag, attributes in tags if tag == "img"] == ["data:image/svg+xml"] * 3
    for name in ("summary.csv", "matches.csv", "curves.csv"):
        with (faulty / name).open(encoding="utf-8", newline="") as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert {f"'{ODD_NAME}", f"'{ODD_TASK}"} <= cells
        assert not {ODD_NAME, ODD_TASK} & cells


def test_a_score_is_0_for_random_and_1_for_the_best_reference(faulty):
    results = results_in(faulty)

    def by_seed(bot):
        played = [each for each in results["matches"] if each["bot"] == bot and each["kind"] != "cross_play"]
        return np.array([np.mean([each["reward"] for each in played if each["seed"] == seed]) for seed in range(3)])

    expected = (by_seed("dmc") - by_seed("random")) / (by_seed("greedy") - by_seed("random")).mean()
    assert results["tasks"][ODD_TASK]["algorithms"]["dmc"]["scores"] == pytest.approx(expected)


def test_started_again_it_does_only_what_failed_or_is_damaged(home, faulty, here, tmp_path):
    shutil.copytree(faulty, tmp_path / "out")
    first, second = (tmp_path / "out" / run["folder"] for run in results_in(faulty)["runs"] if run["seed"] == 0)
    (first / "run.json").write_text('{"vers')
    bot = second / "bot.onnx"
    bot.write_bytes(bot.read_bytes()[:5000] + bytes(100) + bot.read_bytes()[5100:])
    with pytest.warns(UserWarning, match="is damaged"):
        results = benchmark(home / "suite.toml", tmp_path / "out")
    assert [(job.algorithm, job.seed) for job in here.trained] == [
        ("dmc", 0),
        (ODD_NAME, 0),
        (ODD_NAME, 1),
        (ODD_NAME, 2),
    ]
    assert sorted(path.name for path in tmp_path.rglob("*.damaged-1")) == ["bot.onnx.damaged-1", "run.json.damaged-1"]
    assert (len(results["runs"]), results["failures"], list(tmp_path.rglob("failure.txt"))) == (6, [], [])
    assert all(match in results["matches"] for match in results_in(faulty)["matches"])


def test_stopped_midway_it_keeps_the_finished_runs(home, faulty, here, tmp_path):
    def stop_after_two(message):
        if message.startswith("[2/6]"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        benchmark(home / "suite.toml", tmp_path, stop_after_two)
    results = benchmark(home / "suite.toml", tmp_path)
    in_turn = [(name, seed) for seed in range(3) for name in ("dmc", ODD_NAME)]
    assert [(job.algorithm, job.seed) for job in here.trained] == in_turn
    assert all(match in results["matches"] for match in results_in(faulty)["matches"])


def test_a_changed_reference_is_scored_again_with_no_training(home, faulty, here, tmp_path):
    first, second = (faulty / run["folder"] / "bot.onnx" for run in results_in(faulty)["runs"][1:3])
    reference, suite = tmp_path / "rival.onnx", tmp_path / "suite.toml"
    suite.write_text(SUITE.replace('"greedy"', f"'{reference}'").replace("seeds = 3", "seeds = 1"), encoding="utf-8")
    shutil.copytree(faulty, tmp_path / "out")
    shutil.copy(first, reference)
    before = benchmark(suite, tmp_path / "out")
    shutil.copy(second, reference)
    here.done.clear()
    after = benchmark(suite, tmp_path / "out")
    assert here.done and not here.trained
    assert all(str(reference) in (match.bot_name, match.opponent_name) for match in here.done)
    assert before["tasks"][ODD_TASK]["ranking"] != after["tasks"][ODD_TASK]["ranking"]


def test_the_curve_is_scored_against_the_bot_that_the_task_names(faulty):
    task = results_in(faulty)["tasks"][ODD_TASK]
    assert task["curve_against"] == "random"
    # An untrained policy is about even with `random`, where `greedy` would take nearly every hand.
    assert task["algorithms"][ODD_NAME]["curve"][0]["value"] > -0.4


def test_a_budget_of_cpu_seconds_is_spent(home):
    entrant = entrants_of(read_suite(home / "suite.toml"))[0]
    progress = entrant.job(0, "cpu", {}, steps=None, cpu_seconds=0.2).perform().record["progress"]
    assert progress["curve"][-1]["cpu_seconds"] == progress["cpu_seconds"] >= 0.2


def test_a_folder_of_other_things_is_left_alone(home, tmp_path):
    (tmp_path / "runs/first").mkdir(parents=True)
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(BarahaError, match="holds other files"):
        benchmark(home / "suite.toml", tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]
