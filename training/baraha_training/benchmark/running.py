"""A whole benchmark: train what is missing, score what has changed, and write the report."""

import json
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

from baraha.engine.checks import whole_number
from baraha.errors import BarahaError
from baraha_training.benchmark.job import Failed, Job, Trained
from baraha_training.benchmark.processes import run_locally
from baraha_training.benchmark.report import render_report
from baraha_training.benchmark.results import gather
from baraha_training.benchmark.scoring import list_matches, play_matches
from baraha_training.benchmark.spreadsheets import spreadsheets
from baraha_training.benchmark.store import Store
from baraha_training.benchmark.suite import Suite
from baraha_training.devices import usable_cores
from baraha_training.files import write_atomically
from baraha_training.run_folder import claim

REPORT, RESULTS = "report.html", "results.json"
Note = Callable[[str], None]
ProgressBar = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


def run_benchmark(
    suite: Suite, folder: Path, *, workers: int | None, ray: str | None, note: Note, progress: ProgressBar
) -> dict[str, Any]:
    """Returns what it writes to `results.json`. A run that fails is listed there, and the others go on."""
    workers = usable_cores() if workers is None else whole_number("workers", workers, 1, 1024)
    store, jobs = Store(folder), suite.jobs()
    if store.holds_only_other_files():
        raise BarahaError(f"{folder} holds other files and no benchmark; choose a new or empty folder")
    with claim(folder):
        # Two entries that differ only in name share their runs.
        missing = list({job.key: job for job in jobs if store.finished_run(job) is None}.values())
        if kept := sum(store.finished_run(job) is not None for job in jobs):
            note(f"Keeping {kept} finished runs of {len(jobs)}.")
        failed = {}
        with progress("Runs", len(missing)) as advance, closing(_start(missing, workers, ray)) as ending:
            for count, (job, outcome) in enumerate(ending, start=1):
                store.save_run(job, outcome)
                if isinstance(outcome, Failed):
                    failed[job.key] = outcome
                how = f"FAILED: {outcome.error}" if isinstance(outcome, Failed) else "done"
                note(f"[{count}/{len(missing)}] {job}: {how}")
                advance(1)

        runs = {job: run for job in jobs if (run := store.finished_run(job))}
        matches = list_matches(suite, store, list(runs))
        note(f"Scoring {len(runs)} runs.")
        with progress("Matches", len(matches)) as advance:
            scores = play_matches(suite, store, matches, workers, advance)

        results = gather(suite, runs, {job: failed[job.key] for job in jobs if job.key in failed}, scores)
        files = {RESULTS: json.dumps(results, indent=2) + "\n", **spreadsheets(results), REPORT: render_report(results)}
        for name, text in files.items():
            write_atomically(folder / name, text.encode(errors="replace"))
    return results


def _start(jobs: Sequence[Job], workers: int, ray: str | None) -> Generator[tuple[Job, Trained | Failed]]:
    if ray is None or not jobs:
        return run_locally(jobs, workers)
    from baraha_training.benchmark.cluster import run_on_ray

    return run_on_ray(jobs, ray.strip())
