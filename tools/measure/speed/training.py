"""The sides of the comparisons of training. A run's own record gives its decisions and seconds."""

import functools
import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tools.measure.speed.loops import PLAYERS, Load

ROOT = Path(__file__).parents[3]
FIRST_RELEASE = "2def489"
WIDTH, BATCH, MINIBATCH = 256, 32_768, 2048
SAME = {"width": WIDTH, "batch": BATCH, "minibatch": MINIBATCH, "epochs": 1}
GOAL = 0.37
# The quickest to the goal of those tried, and a budget of steps that is too small for it.
BEST: dict[str, tuple[dict[str, Any], int]] = {
    "ppo": ({"width": 64, "batch": 4096, "minibatch": 512, "entropy": 0.01}, 60_000),
    "sb3": ({"tables": 1024, "rollout": 16, "minibatch": 1024, "learning_rate": 3e-3}, 300_000),
}
_OBSERVATION_SIZE, _NUM_ACTIONS = 222, 68


def command(network: str, updates: int, first_release: bool = False) -> Load:
    """`baraha train`, on every core that the process has."""
    folder, variables = TemporaryDirectory(), dict(os.environ)
    if first_release:
        archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
        tarfile.open(fileobj=io.BytesIO(archive)).extractall(folder.name, filter="data")  # noqa: SIM115 (in memory)
        packages = [str(Path(folder.name, each)) for each in ("envs", "training", "checkpoints", "app")]
        variables["PYTHONPATH"] = os.pathsep.join(packages)
    settings = "\n".join(f"{name} = {value!r}" for name, value in (SAME | {"network": network}).items())
    recipe = f"game = '1234'\nplayers = {PLAYERS}\nsteps = {updates * BATCH}\ncurve_points = 0\n[settings]\n{settings}"
    Path(folder.name, "recipe.toml").write_text(recipe, encoding="utf-8")

    def run() -> tuple[int, float]:
        with TemporaryDirectory() as out:
            line = [sys.executable, "-m", "baraha_app", "train", "1234", "--recipe", "recipe.toml", "--out", out]
            subprocess.run(line, cwd=folder.name, env=variables, check=True, capture_output=True)
            progress = json.loads(Path(out, "run.json").read_text(encoding="utf-8"))["progress"]
        return progress["decisions"], progress["seconds"]

    return Load(run, _OBSERVATION_SIZE, warm_up=lambda: None)  # A run leaves compiling out of its seconds.


def call(algo: str, steps: int, **settings: Any) -> Load:
    """`baraha_training.train`."""

    def run(steps: int = steps) -> tuple[int, float]:
        with TemporaryDirectory() as folder:
            done = _train(folder, algo, steps, settings)
        return done.decisions, done.seconds

    return Load(run, _OBSERVATION_SIZE, warm_up=lambda: run(1))


def matrix_products() -> Load:
    """Those of the flat network for a minibatch, as dense ones: forwards to play, and forwards and back to learn."""
    import torch

    sizes = [_OBSERVATION_SIZE, WIDTH, WIDTH, _NUM_ACTIONS + 1]
    values = [torch.randn(MINIBATCH, size) for size in sizes]
    weights = [torch.randn(pair) for pair in zip(sizes, sizes[1:], strict=False)]  # noqa: RUF007
    products = []
    for layer, weight in enumerate(weights):
        before, after = values[layer : layer + 2]
        products += [(before, weight)] * 2 + [(before.T, after)] + [(after, weight.T)] * (layer > 0)
    work = [functools.partial(torch.mm, left, right, out=left @ right) for left, right in products]

    def run() -> int:
        for product in work:
            product()
        return MINIBATCH

    return Load(run, sizes[0])


def time_to_goal() -> dict[str, Any]:
    """For each algorithm, budgets that grow by half until the bot wins `GOAL` against three `greedy`."""
    import baraha

    results: dict[str, list[dict[str, float]]] = {}
    for algo, (settings, steps) in BEST.items():
        tries = results[algo] = []
        while len(tries) < 6 and not (tries and tries[-1]["share"] >= GOAL):
            with TemporaryDirectory() as folder:
                done = _train(folder, algo, steps, settings | {"opponents": "greedy"})
                share = baraha.evaluate("1234", [done.bot, "greedy"], PLAYERS, hands=40_000, threads=2).bots[0].share
            tries.append({"decisions": done.decisions, "seconds": done.seconds, "share": share})
            steps += steps // 2
    return results


def _train(folder: str, algo: str, steps: int, settings: dict[str, Any]) -> Any:
    from baraha_training import train

    return train("1234", folder, algo=algo, players=PLAYERS, steps=steps, curve_points=0, settings=settings)
