"""Runs disturb neither each other nor their caller, and are charged for their own work."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numba.core.compiler_lock import global_compiler_lock

from baraha import BarahaError
from baraha_training import PPO, devices
from baraha_training.run import stopwatch
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import make_recipe
from runs import TINY

SB3 = {"width": 8, "tables": 16, "rollout": 4, "minibatch": 32}


class Noisy(PPO):
    def loss(self, batch, progress):
        noise = torch.randn(len(batch)) + float(np.random.normal())
        return super().loss(batch.replace(target=batch.target + noise), progress)


def weights_of(algo, settings, seed=0):
    recipe = make_recipe(game="1234", algo=algo, settings=settings, seed=seed, steps=300, threads=1, curve_points=0)
    learner = Learner(recipe)
    list(learner.learn())
    return learner.algorithm.policy.state_dict()


@pytest.mark.parametrize(
    ("algo", "settings"), [("ppo", TINY), (Noisy, TINY), ("sb3", SB3)], ids=["ppo", "noisy", "sb3"]
)
def test_runs_on_other_threads_give_the_same_weights_and_leave_the_generators_alone(algo, settings):
    def callers_state():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), torch.get_num_threads()

    before = callers_state()
    alone = [weights_of(algo, settings, seed) for seed in range(2)]
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda seed: weights_of(algo, settings, seed), range(2)))
    torch.testing.assert_close(together, alone, rtol=0, atol=0)
    assert callers_state() == before


@pytest.mark.parametrize(("algo", "settings"), [("dmc", TINY), ("sb3", SB3)], ids=["dmc", "sb3"])
def test_the_caller_s_dtype_and_inference_mode_change_nothing(algo, settings):
    usual = weights_of(algo, settings)
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode():
            found = weights_of(algo, settings)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    torch.testing.assert_close(found, usual, rtol=0, atol=0)


@pytest.fixture
def work(monkeypatch):
    """Clocks that move only when a thread calls `work(seconds)`."""
    by_thread = {}

    def total():
        return sum(by_thread.values())

    def work(seconds):
        by_thread[threading.get_ident()] = by_thread.get(threading.get_ident(), 0) + seconds

    own = lambda: by_thread.get(threading.get_ident(), 0)  # noqa: E731
    monkeypatch.setattr(stopwatch, "time", SimpleNamespace(perf_counter=total, process_time=total, thread_time=own))
    return work


def test_compiling_is_not_charged_to_the_budget(work):
    with stopwatch.Stopwatch(helpers=False).running() as spent:
        work(1)
        with global_compiler_lock, global_compiler_lock:
            work(10)
        work(2)
    assert (spent.seconds, spent.cpu_seconds) == pytest.approx((3, 3))


@pytest.mark.parametrize(("helpers", "charged"), [(False, 1), (True, 3)])
def test_a_run_is_not_charged_for_another_s_work(helpers, charged, work):
    def another_run():
        with stopwatch.Stopwatch(helpers=False).running():
            work(10)

    with ThreadPoolExecutor(1) as pool, stopwatch.Stopwatch(helpers).running() as spent:
        work(1)
        pool.submit(another_run).result()
        pool.submit(work, 2).result()  # As torch's own threads would.
    assert spent.cpu_seconds == pytest.approx(charged)


@pytest.mark.parametrize(
    ("line", "file"), [("0::/jobs/one", "jobs/memory.max"), ("4:memory:/one", "memory/one/memory.limit_in_bytes")]
)
def test_settings_that_do_not_fit_a_container_are_refused(line, file, tmp_path, monkeypatch):
    (tmp_path / "cgroup").write_text(f"{line}\n3:cpu:/other\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("500000000\n")
    monkeypatch.setattr(devices, "_OWN_GROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(devices, "_CONTROL_GROUPS", tmp_path)
    with pytest.raises(BarahaError, match=r"would take 1.3 GB, and there are 0.5"):
        Learner(make_recipe(game="1234", settings={"batch": 2**20}))
