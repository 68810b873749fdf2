"""Whatever goes wrong with one algorithm is listed, and the others get their report."""

import atexit
import contextlib
import threading
from types import SimpleNamespace

import pytest

from baraha import BarahaError
from baraha_training import PPO, Update, run_benchmark
from baraha_training.benchmark.fingerprints import Source
from baraha_training.benchmark.measures import References
from baraha_training.benchmark.processes import LocalPool
from benchmarks import BRIEF, DUEL, SMALL, results_in, values
from runs import run_command

pytestmark = pytest.mark.filterwarnings("ignore:with fewer than 10 seeds")
SUITE = BRIEF | {"tasks": {"duel": DUEL}}
FRAGILE = """
from baraha_training import PPO

class Fragile(PPO):
    def update(self, number, progress):
        if self.settings.learning_rate > 0.02:
            raise RuntimeError("too quick")
        return super().update(number, progress)
"""
TUNED = """
steps = 500
hands = 100
cross_play_hands = 100
curve_points = 1
curve_hands = 100
algorithms.fragile = { algo = "fragile:Fragile", tune = ["learning_rate"], settings.learning_rate = 0.01 }
[tasks.duel]
game = "1234"
players = 2
references = ["greedy"]
settings = { network = "flat", width = 16, batch = 512 }
"""


def test_a_trial_that_crashes_is_listed_and_sets_the_exit_status(here, write_module, tmp_path):
    write_module("fragile.py", FRAGILE)
    (tmp_path / "suite.toml").write_text(TUNED)
    assert run_command("benchmark --tuning --seeds 1", tmp_path / "suite.toml", "--out", tmp_path / "out") == 1
    results = results_in(tmp_path / "out")
    [failure] = results["failures"]
    assert (failure["algorithm"], failure["stage"], failure["error"]) == (
        "fragile",
        "tuning",
        "RuntimeError: too quick",
    )
    assert [trial["value"] is None for trial in results["tuning"]] == [False, False, True] and results["runs"]
    assert "1 of 3 trials failed" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_an_algorithm_that_cannot_be_pickled_is_listed_with_advice(here, tmp_path):
    class Locked(PPO):
        lock = threading.Lock()

    result = run_benchmark(SUITE, tmp_path, algorithms=[Locked, "ppo"])
    [failure] = result.failures
    assert failure["algorithm"] == "Locked" and "module:attribute" in failure["error"]
    assert values(result, "duel").keys() == {"ppo", "greedy", "random"}


def test_a_match_that_fails_costs_only_its_own_run(here, tmp_path, monkeypatch):
    def fail_once(*arguments):
        monkeypatch.setattr(References, "play", play)
        raise MemoryError("no room")

    play = References.play
    monkeypatch.setattr(References, "play", fail_once)
    result = run_benchmark(SUITE, tmp_path, algorithms=["dmc", "ppo"])
    [failure] = result.failures
    assert (failure["algorithm"], failure["stage"]) == ("dmc", "scoring")
    assert "no room" in (tmp_path / failure["folder"] / "failure.txt").read_text()
    assert values(result, "duel").keys() == {"ppo", "greedy", "random"}
    again = run_benchmark(SUITE, tmp_path, algorithms=["dmc", "ppo"])
    assert not again.failures and "dmc" in values(again, "duel") and len(here.trained) == 2


def test_a_network_that_the_measure_cannot_judge_is_refused_first_by_name(here, tmp_path):
    algorithms = {
        "ppo": {"settings": SMALL},
        "remembers": {"algo": "ppo", "settings": SMALL | {"network": "recurrent"}},
    }
    suite = BRIEF | {"algorithms": algorithms, "tasks": {"large": {"game": "1234-large", "measure": "exploitability"}}}
    with pytest.raises(BarahaError, match=r"algorithm 'remembers' on task 'large'.*whole private histories"):
        run_benchmark(suite, tmp_path / "out")
    assert not here.done and not (tmp_path / "out").exists()


def test_the_decisions_shown_are_those_that_were_played(here, tmp_path):
    class Boastful(PPO):
        def update(self, number, progress):
            decisions, metrics = super().update(number, progress)
            return Update(16 * decisions, metrics)

    result = run_benchmark(SUITE | {"steps": 8000}, tmp_path, algorithms=[Boastful, "ppo"])
    task = result.to_dict()["tasks"]["duel"]
    boastful, honest = task["algorithms"].values()
    assert honest["played"] == pytest.approx(honest["decisions"], rel=0.05) and honest["decisions"] >= 8000
    assert boastful["decisions"] == boastful["played"] < 1500 and boastful["curve"][-1]["spent"] < 1500
    [sentence] = task["unequal"]
    assert sentence.startswith("Boastful reported") and f"counted {boastful['played']:,.0f}" in sentence


def test_a_worker_that_has_finished_is_not_killed_before_it_cleans_up(tmp_path):
    mark = tmp_path / "cleaned up"
    work = SimpleNamespace(source=Source(), perform=lambda: atexit.register(mark.touch) and "done")
    with contextlib.closing(LocalPool(1)) as pool:
        assert list(pool.run([work])) == [(work, "done")] and not mark.exists()
    assert mark.exists()
