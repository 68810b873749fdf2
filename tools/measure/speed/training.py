"""Baraha's sides of the comparisons of training. Each lap is one call of `train`, whose record gives its rate."""

import functools
import itertools
from tempfile import TemporaryDirectory
from typing import Any

from tools.measure.speed.loops import PLAYERS, Load

OBSERVATION_SIZE, NUM_ACTIONS = 222, 68  # of 1234
# What Baraha and the JAX peer both train.
FLAT: dict[str, Any] = {
    "network": "flat",
    "width": 128,
    "optimizer": "adam",
    "learning_rate": 2e-3,
    "precision": "float32",
    "batch": 16_384,
    "minibatch": 2048,
    "epochs": 1,
}

_GOAL = 0.37  # of the hands, against three `greedy`
_MOST_TRIES = 6
# For each algorithm, the settings that were quickest to the goal, and a budget of steps that is too small for it.
_QUICKEST: dict[str, tuple[dict[str, Any], int]] = {
    "ppo": ({"width": 64, "batch": 4096, "minibatch": 512, "entropy": 0.01}, 60_000),
    "sb3": ({"tables": 1024, "rollout": 16, "minibatch": 1024, "learning_rate": 3e-3}, 300_000),
}


def train(game: str, seconds: float, device: str = "cpu", **keywords: Any) -> Load:
    """A run that learns for that many seconds. `keywords` are those of `baraha_training.train`."""
    import baraha_training
    from baraha.games import find_game

    def run() -> tuple[int, float]:
        with TemporaryDirectory() as folder:
            done = baraha_training.train(
                game, folder, players=PLAYERS, minutes=seconds / 60, curve_points=0, device=device, **keywords
            )
        return done.decisions, done.seconds

    return Load(run, find_game(game).observation.size, warm_up=lambda: None)  # A run's seconds leave out compiling.


def matrix_products() -> Load:
    """The limit for `FLAT`: only the products of a minibatch, forwards to play, and forwards and back to learn."""
    import torch

    rows, sizes = FLAT["minibatch"], [OBSERVATION_SIZE, FLAT["width"], FLAT["width"], NUM_ACTIONS + 1]
    pairs = []
    for layer, (size_in, size_out) in enumerate(itertools.pairwise(sizes)):
        inputs, gradient = torch.randn(rows, size_in), torch.randn(rows, size_out)
        weight = torch.randn(size_in, size_out)
        pairs += [(inputs, weight), (inputs, weight), (inputs.T, gradient)]
        if layer > 0:  # The observation needs no gradient.
            pairs.append((gradient, weight.T))
    products = [functools.partial(torch.mm, left, right, out=left @ right) for left, right in pairs]

    def run() -> int:
        for product in products:
            product()
        return rows

    return Load(run, OBSERVATION_SIZE)


def gpu_name() -> str | None:
    import torch

    return torch.cuda.get_device_name() if torch.cuda.is_available() else None


def time_to_goal() -> dict[str, list[dict[str, float]]]:
    """For each algorithm, runs whose budgets grow by half until the bot reaches the goal."""
    import baraha
    import baraha_training

    results: dict[str, list[dict[str, float]]] = {}
    for algo, (settings, steps) in _QUICKEST.items():
        results[algo] = []
        keywords = {"algo": algo, "players": PLAYERS, "settings": settings | {"opponents": "greedy"}, "device": "cpu"}
        for _ in range(_MOST_TRIES):
            with TemporaryDirectory() as folder:
                done = baraha_training.train("1234", folder, steps=steps, curve_points=0, **keywords)
                share = baraha.evaluate("1234", [done.bot, "greedy"], PLAYERS, hands=40_000, threads=2).bots[0].share
            results[algo].append({"decisions": done.decisions, "seconds": done.seconds, "share": share})
            if share >= _GOAL:
                break
            steps += steps // 2
    return results
