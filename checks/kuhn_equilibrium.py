"""Trains Kuhn poker's recipe with each seed given, or 0, and fails unless every bot is near the equilibrium."""

import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
GAME_VALUE = -1 / 18
MOST_GAIN, VALUE_MARGIN = 0.02, 0.005


def is_near_equilibrium(seed: int) -> bool:
    from kuhn_poker.exploitability import judge

    with tempfile.TemporaryDirectory() as folder:
        train = ["train", "kuhn_poker:GAME", "--recipe", "kuhn_poker/mmd.toml", "--seed", str(seed), "--out", folder]
        subprocess.run([sys.executable, "-m", "baraha_app", *train], cwd=EXAMPLES, check=True, stdout=sys.stderr)
        verdict = judge(Path(folder, "bot.onnx"))
    print(f"seed {seed}: {verdict}", flush=True)
    return max(verdict.gains) <= MOST_GAIN and abs(verdict.value - GAME_VALUE) <= VALUE_MARGIN


if __name__ == "__main__":
    sys.path.append(str(EXAMPLES))
    seeds = [int(seed) for seed in sys.argv[1:]] or [0]
    if missed := [seed for seed in seeds if not is_near_equilibrium(seed)]:
        sys.exit(f"the bots of seeds {missed} are not near the equilibrium")
