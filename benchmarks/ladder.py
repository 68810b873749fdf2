"""Ship a run of the ladder as its baselines, draw the manual's figure, and print the manual's table.

baraha benchmark ladder --out runs/ladder && python benchmarks/ladder.py runs/ladder
"""

import argparse
import itertools
import json
from pathlib import Path
from typing import Any

from scipy.stats import spearmanr

from baraha_training.benchmark.figures import learning_curves
from baraha_training.benchmark.measures import MEASURES
from baraha_training.benchmark.report import ranking_rows

ROOT = Path(__file__).parents[1]
BASELINES = ROOT / "training/baraha_training/benchmark/suites/ladder.json"


def cell(task: dict[str, Any], name: str) -> str:
    for row, (_, value, interval, *_) in zip(task["ranking"], ranking_rows(task), strict=True):
        if row["name"] == name:
            return f"{value} ({interval})" if row["interval"] else value
    return ""


def merits(task: dict[str, Any], names: list[str]) -> list[float]:
    values = {row["name"]: row["value"] for row in task["ranking"]}
    return [MEASURES[task["measure"]].sign * values[name] for name in names]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    results = json.loads((parser.parse_args().folder / "results.json").read_bytes())
    tasks, algorithms = results["tasks"], list(results["suite"]["algorithms"])
    if results["failures"]:
        parser.error("some runs failed; give the benchmark's command again")
    if lost := set(json.loads(BASELINES.read_bytes())["tasks"] if BASELINES.exists() else ()) - set(tasks):
        parser.error(f"the baselines of {', '.join(sorted(lost))} would be lost; name those with --task too")
    BASELINES.write_text(json.dumps(results, separators=(",", ":")) + "\n", encoding="utf-8")
    learning_curves(results).savefig(ROOT / "docs/images/ladder.png", dpi=110)

    print("| |", " | ".join(f"`{name}`" for name in tasks), "|\n" + "|---" * (len(tasks) + 1) + "|")
    for name in [*algorithms, "champion-2", "greedy", "random"]:
        print(f"| `{name}` |", " | ".join(cell(task, name) for task in tasks.values()), "|")
    for pair in itertools.combinations(tasks, 2):
        agreement = spearmanr(*(merits(tasks[name], algorithms) for name in pair)).statistic
        print(f"Rank correlation of {' and '.join(pair)}: {agreement:.2f}")
