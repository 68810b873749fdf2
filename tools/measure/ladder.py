"""Ship finished tasks of the ladder as its baselines, and rewrite the manual's tables and figure.

    baraha benchmark ladder --baselines none --out runs/ladder --task medium
    python tools/measure/ladder.py runs/ladder

Each task gets a file of its own, so tasks can be run on different machines and committed one by one. Without a
folder, it only rewrites the manual from the baselines that are shipped now.
"""

import argparse
import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from scipy.stats import spearmanr

from baraha.files import write_atomically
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
PAGE, FIGURE = ROOT / "docs/results/ladder.md", ROOT / "docs/images/ladder.png"
SHORT_DECKS, FULL_GAMES = ["small", "medium", "large"], ["two-seats", "four-seats"]
_NAMING_KEYS = ("algorithm", "bot", "opponent")


def ship(results: Results, suite: Suite, folder: Path) -> dict[str, str | None]:
    """Write TASK.json in `folder` for each task that is whole. By task: None, or why it was not written."""
    reasons = {name: why_not_shippable(results, suite, name) for name in results.present_tasks if name in suite.tasks}
    for name, reason in reasons.items():
        if reason is None:
            write_atomically(folder / f"{name}.json", as_baselines(results, suite, name).encode())
    return reasons


def why_not_shippable(results: Results, suite: Suite, name: str) -> str | None:
    """A task's baselines must be all of the suite's algorithms, with all seeds and cross-play, by today's code."""
    task, found = prepare_task(suite, name), results.tasks[name]
    if any(failure.task == name for failure in results.failures):
        return "some runs failed; give the benchmark's command again"
    if difference := task.terms.difference(found.terms):
        return f"the results are not on the suite's terms: {difference}"
    for algorithm in suite.algorithms:
        result = found.algorithms.get(algorithm)
        if result is None or result.provenance.origin in (Origin.SHIPPED, Origin.BASELINE):
            return f"{algorithm} was not trained here; run it with --baselines none"
        if result.provenance.key != enter(suite, algorithm, task, own=False).provenance.key:
            return f"{algorithm} had other code, settings or tuning than the suite has now; run it again"
        if result.seeds != task.seeds or not result.cross_play.keys() >= suite.algorithms.keys():
            return f"{algorithm} lacks some seeds or cross-play; run it again, without --seeds"
    return None


def as_baselines(results: Results, suite: Suite, name: str) -> str:
    """What was measured of the suite's own algorithms on one task. A report works out the rest."""
    task = results.tasks[name]
    algorithms = {label: task.algorithms[label].model_dump(include={"provenance"}) for label in suite.algorithms}
    stored = {
        "version": results.version,
        "tasks": {name: task.model_dump(include={"name", "game", "terms"}) | {"algorithms": algorithms}},
    }
    others = task.algorithms.keys() - suite.algorithms.keys()  # such as "ppo (earlier)"
    for key, rows in results.model_dump(mode="json", include={"runs", "matches", "tuning", "failures"}).items():
        stored[key] = [row for row in rows if row["task"] == name and others.isdisjoint(map(row.get, _NAMING_KEYS))]
    return json.dumps(stored, separators=(",", ":")) + "\n"


def scores_table(results: Results) -> str:
    tasks = results.tasks
    fixed = sorted({name for task in tasks.values() for name in task.baselines} - {"watcher"})
    names = [*results.suite["algorithms"], *fixed]
    table = _table(list(tasks), {name: [_score(task, name) for task in tasks.values()] for name in names})
    releases = [", ".join(sorted({one.release for one in task.algorithms.values()})) for task in tasks.values()]
    return f"{table}\n| Made by Baraha | {' | '.join(releases)} |"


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
    parser.add_argument("folder", type=Path, nargs="?", help="that of `baraha benchmark ladder --baselines none`")
    if folder := parser.parse_args().folder:
        if not (folder / "results.json").is_file():
            parser.error(f"{folder} has no results.json; a benchmark writes it when its tasks are finished")
        results, suite = Results.model_validate_json((folder / "results.json").read_bytes()), read_suite("ladder")
        reasons = ship(results, suite, SHIPPED / "ladder")
        for name, reason in reasons.items():
            print(f"{name}: " + (f"not shipped, since {reason}" if reason else f"shipped as ladder/{name}.json"))
        if all(reasons.values()):
            parser.error("no task was shipped")
    with tempfile.TemporaryDirectory() as temporary:
        shipped = Results.model_validate(run_benchmark("ladder", temporary).to_dict())
    PAGE.write_text(page_with(shipped), encoding="utf-8")
    learning_curves(shipped).savefig(FIGURE, dpi=110)
    print(f"Rewrote the tables in {PAGE}, and {FIGURE}. Check the sentences under them, and the README's headline.")


if __name__ == "__main__":
    main()
