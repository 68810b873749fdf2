"""Run a task of the ladder on a Ray cluster of two nodes, kill one in mid-run, and compare with a local run.

    python -m tools.release.cluster [--steps N]

The algorithm is in a module that only the benchmark's own process can import, so it must be sent to the workers.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tools.release.failing import CheckError, require
from tools.release.local_ray import local_ray

from baraha_training.benchmark.suite import SHIPPED

TASK, LADDER_STEPS = "small", "steps = 4_000_000"
ALGORITHM = """
from baraha_training import PPO

class Mine(PPO):
    class Settings(PPO.Settings):
        loaded_from: str = __file__
"""
_MINUTES_TO_FINISH = 30


def check(folder: Path, steps: int) -> None:
    ladder = (SHIPPED / "ladder.toml").read_text(encoding="utf-8")
    require(LADDER_STEPS in ladder, "the ladder's budget has changed, so this check cannot shorten it")
    (folder / "suite.toml").write_text(ladder.replace(LADDER_STEPS, f"steps = {steps}"), encoding="utf-8")
    (folder / "code").mkdir()
    (folder / "code/mine.py").write_text(ALGORITHM, encoding="utf-8")

    local_run = _start(folder, os.environ, "--out", "local", "--workers", "1")
    require(local_run.wait() == 0, "the benchmark failed without a cluster")
    _run_and_kill_a_node(folder)

    local, remote = (json.loads((folder / name / "results.json").read_bytes()) for name in ("local", "ray"))
    for key in ("tuning", "matches", "failures"):
        require(remote[key] == local[key], f"the cluster's {key} differ from those of the local run")
    require(_exact_curves(remote) == _exact_curves(local), "the cluster's curves differ from those of the local run")
    for run in remote["runs"]:
        loaded_from = Path(run["recipe"]["settings"]["loaded_from"])
        require(not loaded_from.is_relative_to(folder), "a worker read the algorithm from the benchmark's own disk")
    sizes = f"{len(local['tuning'])} trials, {len(local['runs'])} runs and {len(local['matches'])} matches"
    print(f"The cluster gave the local run's figures in all of {sizes}.")


def _run_and_kill_a_node(folder: Path) -> None:
    def finished() -> int:
        return len(list(folder.glob("ray/runs/*/run.json")))

    with (
        local_ray(nodes=2) as cluster,
        _start(folder, cluster.environment, "--out", "ray", "--ray", cluster.address) as benchmark,
    ):
        try:
            while not finished():
                require(benchmark.poll() is None, "the benchmark ended on the cluster before any run did")
                time.sleep(0.05)
            require(cluster.kill_a_node(), "the node had no work when it was killed; give more --steps")
            print(f"A busy node was killed after {finished()} of the trials.", flush=True)
            status = benchmark.wait(60 * _MINUTES_TO_FINISH)
            require(status == 0, f"the benchmark ended on the cluster with status {status}")
        finally:
            benchmark.kill()


def _start(folder: Path, environment: Mapping[str, str], *flags: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "baraha_app", "benchmark", "suite.toml", "--task", TASK, "--seeds", "2"]
    command += ["--algo", "mine:Mine", "--like", "ppo", *flags]
    search_path = os.pathsep.join(filter(None, [str(folder / "code"), environment.get("PYTHONPATH")]))
    with_code = {**environment, "PYTHONPATH": search_path}
    return subprocess.Popen(command, cwd=folder, env=with_code, stdout=subprocess.DEVNULL)


def _exact_curves(results: Mapping[str, Any]) -> list[list[float]]:
    return [[point["exploitability"] for point in run["progress"]["curve"]] for run in results["runs"]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=200_000, help="each run's budget, in place of the ladder's")
    with tempfile.TemporaryDirectory() as temporary:
        try:
            check(Path(temporary).resolve(), parser.parse_args().steps)
        except CheckError as error:
            sys.exit(f"FAILED: {error}")
