"""Exact learning curves with default settings: exploitability on a short deck, and shortfall on a short round.

python tools/measure/learning.py 1234-small ppo rnad --seeds 0 1 2
python tools/measure/learning.py 123pass-small ppo
python tools/measure/learning.py 1234 mmd --deck "A 2 3 4 5" 2 2
"""

import argparse
import itertools
import tempfile

from baraha_training import train

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("game")
    parser.add_argument("algorithms", nargs="+")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--steps", type=int, default=10_000_000)
    parser.add_argument("--deck", nargs=3, metavar=("RANKS", "SUITS", "HAND_SIZE"))
    given = parser.parse_args()
    deck = given.deck and {"ranks": given.deck[0], "suits": int(given.deck[1]), "hand_size": int(given.deck[2])}
    table = {"players": 3 if given.game.startswith("123pass") else 2, "options": deck}
    for algo, seed in itertools.product(given.algorithms, given.seeds):
        with tempfile.TemporaryDirectory() as folder:
            run = train(given.game, folder, algo=algo, seed=seed, steps=given.steps, threads=1, curve_points=4, **table)
        curve = " ".join(f"{point.get('shortfall', point['exploitability']):.4f}" for point in run.curve)
        print(f"{given.game}, {algo}, seed {seed}: {curve} in {run.seconds:.0f} s", flush=True)
