"""Trains Kuhn poker's recipe with each seed given, or 0, and fails unless every bot is near the equilibrium."""

import sys
import tempfile
from pathlib import Path

import baraha
from baraha_training import train

EXAMPLES = Path(__file__).parents[1] / "examples"
GAME_VALUE = -1 / 18
MOST_GAIN, VALUE_MARGIN = 0.02, 0.005


def is_near_equilibrium(seed: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        run = train(out=folder, recipe=EXAMPLES / "kuhn_poker" / "mmd.toml", seed=seed)
        exact = baraha.exploitability("kuhn_poker:GAME", run.bot)
    print(f"Seed {seed}: {exact}", flush=True)
    return max(exact.gains) <= MOST_GAIN and abs(exact.values[0] - GAME_VALUE) <= VALUE_MARGIN


if __name__ == "__main__":
    sys.path.append(str(EXAMPLES))
    seeds = [int(seed) for seed in sys.argv[1:]] or [0]
    if missed := [seed for seed in seeds if not is_near_equilibrium(seed)]:
        sys.exit(f"the bots of seeds {missed} are not near the equilibrium")
