"""Earlier results that stand beside new ones, so that adding an algorithm does not mean running the others again."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from baraha.bots.loading import bot_file_of
from baraha.errors import BarahaError, warn
from baraha.files import decode_text, read_bytes
from baraha_training.benchmark.job import Job, digest
from baraha_training.benchmark.scoring import BASELINE, CROSS_PLAY
from baraha_training.benchmark.suite import AlgorithmEntry, Suite

RESULTS_VERSION = 1
MAX_BYTES = 100_000_000
Row = dict[str, Any]


class Baselines(NamedTuple):
    """What is taken over, under the names that it has in the new report."""

    algorithms: dict[str, AlgorithmEntry]
    runs: dict[Job, Row]
    matches: list[Row]
    tuning: list[Row]

    def cover(self, algorithm: str, task: str) -> bool:
        return any((job.algorithm, job.task) == (algorithm, task) for job in self.runs)


def fingerprint(suite: Suite, task: str) -> str:
    """Of all that decides a task's scores but the algorithm. The game's id holds the version of its rules."""
    table, setup = suite.tasks[task], suite.tasks[task].setup()
    bots = [*table.reference_bots(), *table.opponents(), table.curve_opponent()]
    files = [hashlib.sha256(path.read_bytes()).hexdigest() for bot in bots if (path := bot_file_of(bot, setup))]
    shared = suite.model_dump(include={"hands", "cross_play_hands", "curve_points", "curve_hands", "tuning"})
    own = table.model_dump(include={"measure", "response_steps", "settings"})
    game = [setup.game.id, setup.players, setup.stored_options]
    return digest([game, suite.budget(task), suite.seeds_of(task), bots, files, shared, own])[:24]


def read_baselines(path: Path | None, suite: Suite) -> Baselines:
    if path is None:
        return Baselines({}, {}, [], [])
    try:
        results = json.loads(decode_text(read_bytes(path, MAX_BYTES)))
        if (version := results["version"]) > RESULTS_VERSION:
            raise BarahaError(f"it has format {version}, and this Baraha reads up to {RESULTS_VERSION}; upgrade")
        return _taken_over(results, suite)
    except BarahaError as error:
        raise BarahaError(f"cannot read the baselines in {path}: {error}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise BarahaError(f"cannot read the baselines in {path}: it is damaged, or is no results.json") from None


def _taken_over(results: Row, suite: Suite) -> Baselines:
    tasks = [task for task in suite.tasks if task in results["tasks"]]
    if changed := [task for task in tasks if results["tasks"][task].get("fingerprint") != fingerprint(suite, task)]:
        warn(f"the baselines for {', '.join(changed)} are left out: they had other rules, budgets, seeds or references")
    tasks = [task for task in tasks if task not in changed]
    names, entries = {}, {}
    for name, values in results["suite"]["algorithms"].items():
        entry, names[name] = AlgorithmEntry.model_validate(values), name
        while suite.algorithms.get(names[name], entry) != entry or names[name] in entries:
            names[name] += " (baseline)"
        entries[names[name]] = entry
    # An algorithm that lacks a seed is left to be run afresh.
    whole = {
        (name, task)
        for task in tasks
        for name, entry in results["tasks"][task]["algorithms"].items()
        if entry["seeds"] == suite.seeds_of(task)
    }
    runs = {
        Job(names[run["algorithm"]], run["task"], run["seed"], run["recipe"]): run | {"folder": None}
        for run in results["runs"]
        if (run["algorithm"], run["task"]) in whole
    }
    matches = []
    for match in (match for match in results["matches"] if match["task"] in tasks):
        seats = {BASELINE: [], CROSS_PLAY: ["bot", "opponent"]}.get(match["kind"], ["bot"])
        if all((match[seat], match["task"]) in whole for seat in seats):
            matches.append(match | {seat: names[match[seat]] for seat in seats})
    tuning = [
        row | {"algorithm": names[row["algorithm"]]}
        for row in results.get("tuning", [])
        if (row["algorithm"], row["task"]) in whole
    ]
    present = {job.algorithm for job in runs}
    return Baselines({name: entry for name, entry in entries.items() if name in present}, runs, matches, tuning)
