"""Ship a whole run of the ladder as its baselines, and rewrite the manual's tables and figure from it.

    baraha benchmark ladder --baselines none --out runs/ladder [--task NAME]
    python tools/measure/ladder.py runs/ladder

Without a folder, it rewrites the manual from the baselines that are shipped now.
"""

import argparse
import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from scipy.stats import spearmanr

from baraha_training import run_benchmark
from baraha_training.benchmark.entrants import enter
from baraha_training.benchmark.figures import learning_curves
from baraha_training.benchmark.measures import measure_of
from baraha_training.benchmark.records import Origin
from baraha_training.benchmark.results import Results, TaskResults
from baraha_training.benchmark.suite import SHIPPED, Suite, read_suite
from baraha_training.benchmark.tables import NOTHING, ranking_table
from baraha_training.benchmark.tasks import prepare_task

ROOT = Path(__file__).parents[2]
PAGE, FIGURE = ROOT / "docs/benchmarking.md", ROOT / "docs/images/ladder.png"
SHORT_DECKS, FULL_GAMES = ["small", "medium", "large"], ["two-seats", "four-seats"]
_NAMING_KEYS = ("algorithm", "bot", "opponent")


def why_not_shippable(results: Results, suite: Suite) -> str | None:
    """Baselines must be the suite's every algorithm on every task, with all seeds and cross-play, by today's code."""
    if results.failures:
        return "some runs failed; give the benchmark's command again"
    if missing := [name for name in suite.tasks if name not in results.present_tasks]:
        return f"it lacks {', '.join(missing)}; run those tasks too, in the same folder"
    for name in suite.tasks:
        task, found = prepare_task(suite, name), results.tasks[name]
        if difference := task.terms.difference(found.terms):
            return f"the results on {name} are not the suite's: {difference}"
        for algorithm in suite.algorithms:
            result = found.algorithms.get(algorithm)
            if result is None or result.provenance.origin != Origin.TRAINED:
                return f"{algorithm} was not trained on {name}; run it with --baselines none"
            if result.provenance.key != enter(suite, algorithm, task, own=False).provenance.key:
                return f"{algorithm} on {name} had other code, settings or tuning than the suite has now; run it again"
            if result.seeds != task.seeds or not result.cross_play.keys() >= suite.algorithms.keys():
                return f"{algorithm} on {name} lacks some seeds or cross-play; run it again, without --seeds"
    return None


def as_baselines(results: Results, suite: Suite) -> str:
    """What was measured of the suite's own algorithms. A report works out the rest."""
    tasks = {
        name: task.model_dump(include={"name", "game", "terms"})
        | {"algorithms": {name: task.algorithms[name].model_dump(include={"provenance"}) for name in suite.algorithms}}
        for name, task in results.present_tasks.items()
    }
    earlier = {label for task in results.tasks.values() for label in task.algorithms} - suite.algorithms.keys()
    rows = {
        key: [row for row in table if row["task"] in tasks and not earlier & {row.get(k) for k in _NAMING_KEYS}]
        for key, table in results.model_dump(mode="json", include={"runs", "matches", "tuning", "failures"}).items()
    }
    return json.dumps({"version": results.version, "tasks": tasks, **rows}, separators=(",", ":")) + "\n"


def scores_table(results: Results) -> str:
    tasks = results.tasks
    fixed = sorted({name for task in tasks.values() for name in task.baselines} - {"watcher"})
    names = [*results.suite["algorithms"], *fixed]
    return _table(list(tasks), {name: [_score(task, name) for task in tasks.values()] for name in names})


def agreement_table(results: Results) -> str:
    """How well the order on each short deck predicts the order in the full game."""
    tasks = results.tasks
    rows = {deck: [_agreement(tasks[deck], tasks[game]) for game in FULL_GAMES] for deck in SHORT_DECKS}
    return _table(FULL_GAMES, rows)


def page_with(results: Results) -> str:
    """The manual's page, with these results in the two tables whose first heading is empty."""
    tables = iter([scores_table(results), agreement_table(results)])
    return re.sub(r"^\| \| `.*(\n\|.*)+", lambda _: next(tables), PAGE.read_text(encoding="utf-8"), flags=re.MULTILINE)


def _score(task: TaskResults, name: str) -> str:
    names = [row.name for row in task.ranking]
    if name not in names:
        return NOTHING
    _, value, interval, *_ = ranking_table(task).rows[names.index(name)]
    if name == next(row.name for row in task.ranking if not row.fixed):
        value = f"**{value}**"
    return value if interval == NOTHING else f"{value} ({interval})"


def _agreement(first: TaskResults, second: TaskResults) -> str:
    def merits(task: TaskResults) -> Sequence[float]:
        values = {row.name: row.value for row in task.ranking}
        return measure_of(task.terms).merit([values[name] for name in first.algorithms]).tolist()

    def clear_pairs(task: TaskResults) -> set[tuple[str, str]]:
        return {(row.name, other) for row in task.ranking for other in row.beats}

    kept = len(clear_pairs(first) & clear_pairs(second))
    swapped = sum(pair[::-1] in clear_pairs(second) for pair in clear_pairs(first))
    return f"{spearmanr(merits(first), merits(second)).statistic:.2f}; {kept} of {kept + swapped} pairs"


def _table(columns: Sequence[str], rows: dict[str, list[str]]) -> str:
    lines = ["| | " + " | ".join(f"`{name}`" for name in columns) + " |", "|---" * (len(columns) + 1) + "|"]
    return "\n".join([*lines, *(f"| `{name}` | {' | '.join(cells)} |" for name, cells in rows.items())])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    if folder := parser.parse_args().folder:
        results, suite = Results.model_validate_json((folder / "results.json").read_bytes()), read_suite("ladder")
        if reason := why_not_shippable(results, suite):
            parser.error(reason)
        (SHIPPED / "ladder.json").write_text(as_baselines(results, suite), encoding="utf-8")
    with tempfile.TemporaryDirectory() as temporary:
        shipped = Results.model_validate(run_benchmark("ladder", temporary).to_dict())
    PAGE.write_text(page_with(shipped), encoding="utf-8")
    learning_curves(shipped).savefig(FIGURE, dpi=110)
    print(f"Rewrote the tables in {PAGE}, and {FIGURE}. Check the sentences under them, and the README's headline.")


if __name__ == "__main__":
    main()
