"""A whole benchmark: train what is missing, score what has changed, and write the report."""

import json
import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from baraha.arguments import whole_number
from baraha.display import Grid, Shown, note, progress_bar
from baraha.errors import BarahaError, warn
from baraha.files import check_folder, user_path, write_atomically
from baraha.workers import usable_cores
from baraha_training.benchmark.aggregates import ENOUGH_SEEDS
from baraha_training.benchmark.baselines import read_baselines
from baraha_training.benchmark.job import Failed, Job, Trained
from baraha_training.benchmark.processes import run_locally
from baraha_training.benchmark.results import Row, gather
from baraha_training.benchmark.scoring import BASELINE, Match, list_matches, play_matches
from baraha_training.benchmark.spreadsheets import spreadsheets, summary
from baraha_training.benchmark.store import Store
from baraha_training.benchmark.suite import Suite, read_suite, shipped_baselines
from baraha_training.benchmark.tuning import choose, list_trials, trial_matches, with_settings
from baraha_training.run.folder import claim

REPORT, RESULTS = "report.html", "results.json"


class BenchmarkResult(Shown):
    """What `run_benchmark` gives. `report` is the page's path, and `failures` has a dict for each run that failed."""

    def __init__(self, results: dict[str, Any], folder: Path) -> None:
        self.folder, self.report, self.failures = folder, folder / REPORT, results["failures"]
        self._results = results

    def to_dict(self) -> dict[str, Any]:
        """What results.json holds."""
        return self._results

    def rows(self) -> list[dict[str, Any]]:
        """A flat dict for each figure of summary.csv, as `pandas.DataFrame` takes them."""
        return summary(self._results)

    def _parts(self) -> Iterator[str | Grid]:
        from baraha_training.benchmark.report import RANKING_HEADINGS, in_words, ranking_rows, summary_rows

        results = self._results
        yield f"{results['suite']['title']}: {in_words(results['suite'])}"
        for name, task in results["tasks"].items():
            yield f"{name}. {task['title']}: {task['better']} is better."
            yield Grid(RANKING_HEADINGS, ranking_rows(task))
        yield Grid(["Algorithm", "Overall", *results["tasks"]], summary_rows(results))
        yield "Interquartile means with 95% intervals. 0 is random, and 1 the best reference or a measure of 0."
        yield f"Report: {self.report}"


def run_benchmark(
    suite: str | os.PathLike[str] | Mapping[str, Any] = "quick",
    out: str | os.PathLike[str] | None = None,
    *,
    algorithms: Mapping[str, Any] | None = None,
    tasks: Sequence[str] | None = None,
    baselines: bool | str | os.PathLike[str] = True,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
) -> BenchmarkResult:
    """Train each algorithm on each task with several seeds, score the bots, and write a report: `baraha benchmark`.

    Args:
        suite: A shipped suite's name, a TOML file, or a dict of the same keys, in which `algo` may be a class.
        out: The folder for the runs and the report. Given the same one again, only what is missing is done.
        algorithms: In place of the suite's own. For each name, a class, or a dict with `algo` and `settings`.
        tasks: The names of the only tasks to run.
        baselines: Earlier results to report beside the new, and not run again: those that ship with the suite,
            none, or the path of a `results.json`.
        workers: Local processes, of one thread each. By default, one for every core.
        ray: The address of a Ray cluster to train on.
        verbose: Write a line to standard error as each run ends.

    Returns:
        The results. A run that fails is listed in their `failures`, and the others go on.
    """
    if out is None:
        raise BarahaError("run_benchmark needs a folder for its runs, as in out='runs/benchmark'")
    workers = usable_cores() if workers is None else whole_number("workers", workers, 1, 1024)
    check_folder(folder := user_path(out))
    asked, store = read_suite(suite, algorithms, [tasks] if isinstance(tasks, str) else tasks), Store(folder)
    if isinstance(baselines, bool):
        earlier = read_baselines(shipped_baselines(suite) if baselines else None, asked)
    else:
        earlier = read_baselines(user_path(baselines), asked)
    if store.holds_only_other_files():
        raise BarahaError(f"{folder} holds other files and no benchmark; choose a new or empty folder")
    work = _Work(asked, store, workers, ray, note if verbose else lambda _: None)
    if earlier.runs:
        work.tell(f"Taking {len(earlier.runs)} runs from the baselines.")
    entries = [entry for entry in product(asked.algorithms, asked.tasks) if not earlier.cover(*entry)]
    with claim(folder):
        store.mark()
        tuning = work.tune(entries)
        chosen = {(row["algorithm"], row["task"]): row["settings"] for row in tuning if row["chosen"]}
        jobs = [
            with_settings(job, chosen.get((job.algorithm, job.task), {}))
            for job in asked.jobs()
            if (job.algorithm, job.task) in entries
        ]
        runs, failures = work.train(jobs)
        work.tell(f"Scoring {len(runs)} runs.")
        judged = {match["task"] for match in earlier.matches if match["kind"] == BASELINE}
        matches = list_matches(asked, store, list(runs))
        scores = work.score([match for match in matches if match.kind != BASELINE or match.task not in judged])

        from baraha_training.benchmark.report import fewest_seeds, for_papers, render_report

        together = asked.model_copy(update={"algorithms": earlier.algorithms | asked.algorithms})
        results = gather(together, earlier.runs | runs, failures, earlier.matches + scores, earlier.tuning + tuning)
        files = {RESULTS: json.dumps(results, indent=2) + "\n", **spreadsheets(results), REPORT: render_report(results)}
        for name, text in files.items():
            write_atomically(folder / name, text.encode(errors="replace"))
        for name, content in for_papers(results).items():
            write_atomically(folder / name, content)
    if (seeds := fewest_seeds(results["suite"])) < ENOUGH_SEEDS:
        warn(f"with fewer than {ENOUGH_SEEDS} seeds the intervals can be too narrow; this suite has {seeds}")
    return BenchmarkResult(results, folder)


class _Work(NamedTuple):
    """Each step does only what the store lacks."""

    suite: Suite
    store: Store
    workers: int
    ray: str | None
    tell: Callable[[str], None]

    def tune(self, entries: Sequence[tuple[str, str]]) -> list[Row]:
        if not (trials := list_trials(self.suite, entries)):
            return []
        self.tell(f"Tuning, in {len(trials)} trials.")
        runs, _ = self.train([job for trial in trials for job in trial.jobs])
        return choose(self.suite, trials, self.score(trial_matches(self.suite, self.store, list(runs))))

    def train(self, jobs: Sequence[Job]) -> tuple[dict[Job, Row], dict[Job, Failed]]:
        # Two entries that differ only in name share their runs.
        missing = list({job.key: job for job in jobs if self.store.finished_run(job) is None}.values())
        if kept := sum(self.store.finished_run(job) is not None for job in jobs):
            self.tell(f"Keeping {kept} finished runs of {len(jobs)}.")
        failed = {}
        with progress_bar("Runs", len(missing)) as show, closing(self._start(missing)) as ending:
            for count, (job, outcome) in enumerate(ending, start=1):
                self.store.save_run(job, outcome)
                if isinstance(outcome, Failed):
                    failed[job.key] = outcome
                told = f"FAILED: {outcome.error}" if isinstance(outcome, Failed) else "done"
                self.tell(f"[{count}/{len(missing)}] {job}: {told}")
                show(advance=1)
        runs = {job: run for job in jobs if (run := self.store.finished_run(job))}
        return runs, {job: failed[job.key] for job in jobs if job.key in failed}

    def score(self, matches: Sequence[Match]) -> list[Row]:
        with progress_bar("Matches", len(matches)) as show:
            return play_matches(self.suite, self.store, matches, self.workers, show)

    def _start(self, jobs: Sequence[Job]) -> Generator[tuple[Job, Trained | Failed]]:
        if self.ray is None or not jobs:
            return run_locally(jobs, self.workers)
        from baraha_training.benchmark.cluster import run_on_ray

        return run_on_ray(jobs, self.ray.strip())
