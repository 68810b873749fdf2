"""Policy-space response oracles (Lanctot et al. 2017): add a trained response to the population's own equilibrium."""

import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import linprog

import baraha
from baraha_training import train

GAME = "1234-tiny"


def equilibrium(payoffs: np.ndarray) -> np.ndarray:
    """Of a symmetric zero-sum game: a mixture against which no row gains."""
    size = len(payoffs)
    found = linprog(np.zeros(size), payoffs - payoffs.T, np.zeros(size), np.ones((1, size)), [1])
    return found.x.clip(min=0)


if __name__ == "__main__":
    population: list[str | Path] = ["random", "greedy"]
    with tempfile.TemporaryDirectory() as folder:
        for number in range(5):
            weights = equilibrium(baraha.cross_play(GAME, population, hands=10_000).matrix)
            mixed = baraha.mixture(population, weights)
            print(f"Weights {weights.round(2)}: exploitability {baraha.exploitability(GAME, mixed).exploitability:.3f}")
            if number < 4:
                settings = {"opponents": mixed, "batch": 4096, "minibatch": 512}
                response = train(GAME, Path(folder, str(number)), steps=100_000, settings=settings, curve_points=0)
                population.append(response.bot)
