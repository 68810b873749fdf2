"""Trains each recipe for Kuhn poker with each seed given, or 0, and fails unless all end near the equilibrium."""

import sys
import tempfile
from itertools import product
from pathlib import Path

import baraha
from baraha_training import train

EXAMPLES = Path(__file__).parents[2] / "examples"
GAME_VALUE = -1 / 18
MOST_EXPLOITABILITY, VALUE_MARGIN = {"mmd": 0.02, "rnad": 0.02, "nfsp": 0.04}, 0.01


def is_near_equilibrium(algo: str, seed: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        run = train(out=folder, recipe=EXAMPLES / "kuhn_poker" / f"{algo}.toml", seed=seed)
        exact = baraha.exploitability("kuhn_poker:GAME", run.bot)
    print(f"{algo}, seed {seed}: exploitability {exact.exploitability:.4f}, value {exact.values[0]:+.4f}", flush=True)
    return exact.exploitability <= MOST_EXPLOITABILITY[algo] and abs(exact.values[0] - GAME_VALUE) <= VALUE_MARGIN


if __name__ == "__main__":
    sys.path.append(str(EXAMPLES))
    seeds = [int(seed) for seed in sys.argv[1:]] or [0]
    if missed := [run for run in product(MOST_EXPLOITABILITY, seeds) if not is_near_equilibrium(*run)]:
        sys.exit(f"{missed} are not near the equilibrium")
