"""Ship a run of the ladder as its baselines, draw the manual's figure, and print the manual's tables.

baraha benchmark ladder --baselines none --out runs/ladder && python tools/measure/ladder.py runs/ladder
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scipy.stats import spearmanr

from baraha_training.benchmark.figures import learning_curves
from baraha_training.benchmark.measures import MEASURES
from baraha_training.benchmark.report import ranking_rows

ROOT = Path(__file__).parents[2]
BASELINES = ROOT / "training/baraha_training/benchmark/suites/ladder.json"
SHORT_DECKS, FULL_GAMES = ["small", "medium", "large"], ["two-seats", "four-seats"]
Results = dict[str, Any]


def scores_table(results: Results) -> str:
    tasks = results["tasks"]
    names = [*results["suite"]["algorithms"], "champion-2", "greedy", "random"]
    return _table(list(tasks), {name: [_score(task, name) for task in tasks.values()] for name in names})


def agreement_table(results: Results) -> str:
    """How well the order on each short deck foretells the order in the full game."""
    tasks = results["tasks"]
    return _table(
        FULL_GAMES, {deck: [_agreement(tasks[deck], tasks[game]) for game in FULL_GAMES] for deck in SHORT_DECKS}
    )


def _score(task: Results, name: str) -> str:
    place = [row["name"] for row in task["ranking"]].index(name)
    _, value, interval, *_ = ranking_rows(task)[place]
    if name == next(row["name"] for row in task["ranking"] if not row["fixed"]):
        value = f"**{value}**"
    return f"{value} ({interval})" if task["ranking"][place]["interval"] else value


def _agreement(first: Results, second: Results) -> str:
    def merits(task: Results) -> list[float]:
        values = {row["name"]: row["value"] for row in task["ranking"]}
        return [MEASURES[task["measure"]].sign * values[name] for name in first["algorithms"]]

    def clear_pairs(task: Results) -> set[tuple[str, str]]:
        return {(row["name"], other) for row in task["ranking"] for other in row["beats"]}

    kept = len(clear_pairs(first) & clear_pairs(second))
    swapped = sum(pair[::-1] in clear_pairs(second) for pair in clear_pairs(first))
    return f"{spearmanr(merits(first), merits(second)).statistic:.2f}; {kept} of {kept + swapped} pairs"


def _table(columns: Sequence[str], rows: dict[str, list[str]]) -> str:
    lines = ["| | " + " | ".join(f"`{name}`" for name in columns) + " |", "|---" * (len(columns) + 1) + "|"]
    return "\n".join([*lines, *(f"| `{name}` | {' | '.join(cells)} |" for name, cells in rows.items())])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    results = json.loads((parser.parse_args().folder / "results.json").read_bytes())
    if results["failures"]:
        parser.error("some runs failed; give the benchmark's command again")
    if lost := set(json.loads(BASELINES.read_bytes())["tasks"]) - set(results["tasks"]):
        parser.error(f"the baselines of {', '.join(sorted(lost))} would be lost; run those tasks too")
    BASELINES.write_text(json.dumps(results, separators=(",", ":")) + "\n", encoding="utf-8")
    learning_curves(results).savefig(ROOT / "docs/images/ladder.png", dpi=110)
    print(scores_table(results), agreement_table(results), sep="\n\n")
