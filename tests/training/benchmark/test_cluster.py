"""Joining Ray, against a stand-in for it. `make check-cluster` uses a real cluster."""

import os
import socket
from types import SimpleNamespace

import pytest

from baraha import BarahaError
from baraha_training import run_benchmark
from baraha_training.benchmark import cluster
from baraha_training.benchmark.fingerprints import source_of
from baraha_training.benchmark.work import Failed
from benchmarks import BRIEF, DUEL

pytestmark = pytest.mark.filterwarnings("ignore:with fewer than 10 seeds")
SUITE = BRIEF | {"algorithms": {"ppo": {"tune": []}}, "tuning": {}, "tasks": {"duel": DUEL}}


class FakeRay:
    """Does each task when it is asked for its result, and keeps what was asked of it."""

    def __init__(self, joined, gpus=0):
        self.joined, self.gpus, self.calls, self.tasks = joined, gpus, [], []
        self.works = True

    def is_initialized(self):
        return self.joined

    def init(self, address, **_):
        self.calls.append(("init", os.environ["RAY_USAGE_STATS_ENABLED"]))
        self.joined = True

    def shutdown(self):
        self.calls.append("shutdown")

    def get_runtime_context(self):
        return SimpleNamespace(gcs_address="127.0.0.1:1")

    def cluster_resources(self):
        return {"GPU": self.gpus}

    def put(self, value):
        return value

    def remote(self, function):
        def submit(options, *arguments):
            self.tasks.append(options)
            return lambda: function(*arguments) if self.works else Failed("not done")

        return SimpleNamespace(options=lambda **options: SimpleNamespace(remote=lambda *given: submit(options, *given)))

    def wait(self, references):
        return references[:1], references[1:]

    def get(self, reference):
        return reference()


@pytest.fixture
def fake_ray(monkeypatch, here):
    def install(**state):
        monkeypatch.setattr(cluster, "ray", FakeRay(**state))
        return cluster.ray

    monkeypatch.delenv("RAY_USAGE_STATS_ENABLED", raising=False)
    return install


def test_the_callers_own_session_does_all_of_the_work_and_stays_open(fake_ray, here, tmp_path):
    ray = fake_ray(joined=True)
    results = run_benchmark(SUITE, tmp_path, ray="auto").to_dict()
    trials, trial_matches = 1, 1
    assert len(ray.tasks) == trials + trial_matches + len(results["runs"]) + len(results["matches"])
    assert (ray.calls, here.done, results["failures"]) == ([], [], [])
    with pytest.raises(BarahaError, match=r"already joined Ray at 127\.0\.0\.1:1"):
        run_benchmark(SUITE, tmp_path, ray="127.0.0.1:2")


def test_a_session_of_our_own_is_closed_and_only_training_gets_a_gpu(fake_ray, tmp_path):
    ray = fake_ray(joined=False, gpus=2)
    ray.works = False
    run_benchmark(SUITE, tmp_path, ray="auto", device="cuda", tuning=False)
    assert [task["num_gpus"] for task in ray.tasks] == [1, 0, 0]  # The run, and the matches of two fixed bots.
    assert ray.calls == [("init", "0"), "shutdown"] and "RAY_USAGE_STATS_ENABLED" not in os.environ

    ray = fake_ray(joined=False)
    with pytest.raises(BarahaError, match="has no GPU"):
        run_benchmark(SUITE, tmp_path, ray="auto", device="cuda")
    assert ray.calls[-1] == "shutdown"


def test_a_wrong_address_is_refused_at_once(fake_ray):
    ray = fake_ray(joined=False)
    with pytest.raises(BarahaError, match="HOST:PORT"):
        cluster.RayPool("local", None)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(BarahaError, match="no Ray cluster answers"):
            cluster.RayPool(f"127.0.0.1:{deaf.getsockname()[1]}", None)
    assert not ray.calls


def test_code_that_is_too_large_to_send_is_one_line(fake_ray, write_module, monkeypatch):
    fake_ray(joined=True)
    write_module("heavy.py", "#" * 100)
    monkeypatch.setattr(cluster, "MAX_CODE_BYTES", 99)
    work = SimpleNamespace(source=source_of(modules=["heavy"]), device="cpu")
    with pytest.raises(BarahaError, match=r"past the limit.*heavy\.py; install it"):
        next(cluster.RayPool("auto", None).run([work]))
