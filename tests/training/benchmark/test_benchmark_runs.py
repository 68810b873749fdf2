"""Whole benchmarks on tiny budgets, in real worker processes and on a real Ray."""

import csv
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

from baraha import BarahaError
from baraha_app.cli import main
from baraha_training.benchmark import running, scoring
from baraha_training.benchmark.job import run_job
from baraha_training.benchmark.suite import read_suite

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
from baraha_training.algorithms.ppo import PPO, PPOSettings

class Settings(PPOSettings):
    loaded_from: str = __file__

class Fragile(PPO):
    Settings = Settings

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


@pytest.fixture
def trained(monkeypatch):
    """The jobs that get trained. They run in this process, which saves starting another."""
    jobs = []

    def run_here(missing, _):
        for job in missing:
            jobs.append(job)
            yield job, run_job(job)

    monkeypatch.setattr(running, "run_locally", run_here)
    monkeypatch.setattr("baraha_training.benchmark.report.render_report", lambda _: "")
    return jobs


def benchmark(suite, folder, note=print):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running, "note", note)
        return running.run_benchmark(suite, folder, workers=1, verbose=True).to_dict()


def results_in(folder):
    return json.loads((folder / "results.json").read_text(), parse_constant=pytest.fail)


def test_runs_that_crash_are_reported_and_the_others_finish(faulty):
    results = results_in(faulty)
    raised, died = results["failures"]
    assert (raised["seed"], raised["error"]) == (1, "RuntimeError: <i>diverged</i>")
    assert (died["seed"], died["error"]) == (2, "its process died: EXIT(7)")
    assert "in update" in (faulty / raised["folder"] / "failure.txt").read_text()
    seeds = {name: entry["seeds"] for name, entry in results["tasks"][ODD_TASK]["algorithms"].items()}
    assert seeds == {"dmc": [0, 1, 2], ODD_NAME: [0]}
    assert all(run["progress"]["decisions"] >= 1500 for run in results["runs"])


def test_the_report_stands_alone_and_names_stay_text(faulty):
    tags, texts, page = [], [], HTMLParser()
    page.handle_starttag, page.handle_data = lambda tag, attributes: tags.append((tag, dict(attributes))), texts.append
    page.feed((faulty / "report.html").read_text(encoding="utf-8"))
    assert {ODD_NAME, ODD_TASK, "</title><b>", "RuntimeError: <i>diverged</i>", "2 of 6 runs failed."} <= set(texts)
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


def test_started_again_it_does_only_what_failed_or_is_damaged(home, faulty, trained, tmp_path):
    shutil.copytree(faulty, tmp_path / "out")
    (tmp_path / "out" / results_in(faulty)["runs"][0]["folder"] / "run.json").write_text('{"vers')
    bot = tmp_path / "out" / results_in(faulty)["runs"][1]["folder"] / "bot.onnx"
    bot.write_bytes(bot.read_bytes()[:5000] + bytes(100) + bot.read_bytes()[5100:])
    with pytest.warns(UserWarning, match="is damaged"):
        results = benchmark(home / "suite.toml", tmp_path / "out")
    assert [(job.algorithm, job.seed) for job in trained] == [("dmc", 0), (ODD_NAME, 0), (ODD_NAME, 1), (ODD_NAME, 2)]
    assert sorted(path.name for path in tmp_path.rglob("*.damaged-1")) == ["bot.onnx.damaged-1", "run.json.damaged-1"]
    assert (len(results["runs"]), results["failures"], list(tmp_path.rglob("failure.txt"))) == (6, [], [])
    assert all(match in results["matches"] for match in results_in(faulty)["matches"])


def test_stopped_midway_it_keeps_the_finished_runs(home, faulty, trained, tmp_path):
    def stop_after_two(message):
        if message.startswith("[2/6]"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        benchmark(home / "suite.toml", tmp_path, stop_after_two)
    results = benchmark(home / "suite.toml", tmp_path)
    assert trained == read_suite(str(home / "suite.toml")).jobs()
    assert all(match in results["matches"] for match in results_in(faulty)["matches"])


def test_a_changed_reference_is_scored_again_with_no_training(home, faulty, trained, tmp_path, monkeypatch):
    first, second = (faulty / run["folder"] / "bot.onnx" for run in results_in(faulty)["runs"][:2])
    reference, suite, played, play = tmp_path / "rival.onnx", tmp_path / "suite.toml", [], scoring._play
    suite.write_text(SUITE.replace('"greedy"', f"'{reference}'").replace("seeds = 3", "seeds = 1"), encoding="utf-8")
    shutil.copytree(faulty, tmp_path / "out")
    shutil.copy(first, reference)
    before = benchmark(suite, tmp_path / "out")
    shutil.copy(second, reference)
    monkeypatch.setattr(scoring, "_play", lambda suite, match: played.append(match) or play(suite, match))
    after = benchmark(suite, tmp_path / "out")
    assert trained == []
    assert played
    assert all(str(reference) in match.specs for match in played)
    assert before["matches"] != after["matches"]


def test_the_curve_is_scored_against_the_bot_that_the_task_names(faulty):
    task = results_in(faulty)["tasks"][ODD_TASK]
    assert task["curve_against"] == "random"
    # An untrained policy is about even with `random`, where `greedy` would take nearly every hand.
    assert task["algorithms"][ODD_NAME]["curve"][0]["value"] > -0.4


def test_a_budget_of_cpu_seconds_is_spent(home):
    job = read_suite(str(home / "suite.toml")).jobs()[0]
    job.recipe.update(steps=None, cpu_seconds=0.2)
    progress = run_job(job).record["progress"]
    assert progress["curve"][-1]["cpu_seconds"] == progress["cpu_seconds"] >= 0.2


def test_a_folder_of_other_things_is_left_alone(home, tmp_path):
    (tmp_path / "runs/first").mkdir(parents=True)
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(BarahaError, match="holds other files"):
        benchmark(home / "suite.toml", tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_wrong_ray_address_is_refused_at_once():
    from baraha_training.benchmark.cluster import run_on_ray

    with pytest.raises(BarahaError, match="HOST:PORT"):
        next(run_on_ray([], "local"))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(BarahaError, match="no Ray cluster answers"):
            next(run_on_ray([], f"127.0.0.1:{deaf.getsockname()[1]}"))


CLUSTER = """
import os, sys, ray
context = ray.init(
    "local", num_cpus=1, num_gpus=0, resources={"TPU": 0}, object_store_memory=80 * 2**20, include_dashboard=False,
    _node_ip_address="127.0.0.1", _temp_dir=os.getcwd(),
)
print(context.address_info["gcs_address"], flush=True)
sys.stdin.read()
ray.shutdown()
"""


@contextmanager
def local_ray():
    """A cluster that talks to nothing but the loopback address. Yields its address, and the environment to join it."""
    with tempfile.TemporaryDirectory(prefix="r", ignore_cleanup_errors=True) as folder:  # Socket paths must be short.
        # Unless its home describes a cluster, Ray asks the clouds' metadata servers where it is. And only a cluster
        # that `ray.init` started keeps quiet about having its statistics turned off.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        private = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "token"}
        environment = os.environ | private | {"HOME": folder, "USERPROFILE": folder}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", CLUSTER], cwd=folder, env=environment, **pipes) as cluster:
            address = cluster.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield address, environment


def test_ray_gives_the_same_scores_and_is_sent_the_users_code(home, faulty, tmp_path):
    with local_ray() as (address, environment):
        # Only this command can import the algorithm: the cluster has neither its path nor its folder.
        search = os.pathsep.join([str(home), *filter(None, [environment.get("PYTHONPATH")])])
        command = [sys.executable, "-m", "baraha_app", "benchmark", home / "suite.toml", "--out", ".", "--ray", address]
        subprocess.run(command, cwd=tmp_path, env=environment | {"PYTHONPATH": search}, check=True, timeout=500)
    on_ray, local = results_in(tmp_path), results_in(faulty)
    assert len(on_ray["runs"]) == 6
    assert all(match in on_ray["matches"] for match in local["matches"])
    assert on_ray["interquartile_mean"]["dmc"] == local["interquartile_mean"]["dmc"]
    assert not Path(on_ray["runs"][1]["recipe"]["settings"]["loaded_from"]).is_relative_to(home)


def test_a_module_that_ray_cannot_upload_is_one_line(monkeypatch):
    from baraha_training.benchmark import cluster

    def refuse(*_, **__):
        raise cluster.RayError("Traceback\nPackage size exceeds the maximum")

    monkeypatch.setattr(cluster.ray, "init", refuse)
    monkeypatch.setattr(cluster, "_own_modules", lambda jobs: ["mine.py"])
    with pytest.raises(BarahaError, match=r"send it mine\.py: Package size exceeds the maximum$"):
        next(cluster.run_on_ray([], "auto"))
