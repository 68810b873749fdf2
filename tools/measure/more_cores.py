"""Whether a second core gives a better bot in the same time: exact exploitability after default training.

python tools/measure/more_cores.py --seeds 0 1 2
"""

import argparse
import statistics
import tempfile

import baraha
from baraha_training import train

GAME = "1234-medium"


def exploitability_after(minutes: float, cores: int, seed: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        run = train(GAME, folder, minutes=minutes, threads=cores, seed=seed, curve_points=0)
        found = baraha.exploitability(GAME, f"{folder}/bot.onnx").exploitability
    print(f"cores {cores}, seed {seed}: {found:.4f} after {run.decisions:,} steps", flush=True)
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--cores", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    given = parser.parse_args()
    # The sides take turns, so that a machine whose speed drifts treats them alike.
    by_seed = [[exploitability_after(given.minutes, cores, seed) for cores in given.cores] for seed in given.seeds]
    for cores, found in zip(given.cores, zip(*by_seed, strict=True), strict=True):
        print(f"cores {cores}: mean {statistics.mean(found):.4f}")
