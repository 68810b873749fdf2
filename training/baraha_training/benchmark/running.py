"""A whole benchmark: try everything out, train and score what is missing, and write the report."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from baraha.arguments import true_or_false, whole_number
from baraha.display import Grid, Shown, note
from baraha.errors import BarahaError, WrongTypeError, quoted, warn
from baraha.files import check_folder, user_path, write_atomically
from baraha.workers import usable_cores
from baraha_training.benchmark.aggregates import ENOUGH_SEEDS
from baraha_training.benchmark.history import Baselines, Previous
from baraha_training.benchmark.plan import Plan
from baraha_training.benchmark.processes import LocalPool
from baraha_training.benchmark.records import FailureRow
from baraha_training.benchmark.results import Results, gather
from baraha_training.benchmark.spreadsheets import spreadsheets, summary
from baraha_training.benchmark.store import REPORT, RESULTS, Store
from baraha_training.benchmark.suite import read_suite, shipped_baselines
from baraha_training.benchmark.tables import in_words, overall_table, ranking_table
from baraha_training.benchmark.tasks import prepare_task
from baraha_training.benchmark.work import Pool
from baraha_training.benchmark.workshop import Workshop
from baraha_training.run.folder import claim

MAX_WORKERS = 1024


class BenchmarkResult(Shown):
    """A benchmark's results. They print as a ranking for each task.

    Attributes:
        folder: The benchmark's folder.
        report: The path of the HTML report.
        failures: A dict for each run, trial or match that failed in this call.
    """

    def __init__(self, results: Results, failures: Sequence[FailureRow], folder: Path) -> None:
        self.folder, self.report = folder, folder / REPORT
        self.failures = [failure.model_dump() for failure in failures]
        self._results = results

    def to_dict(self) -> dict[str, Any]:
        """What results.json holds."""
        return self._results.model_dump(mode="json")

    def rows(self) -> list[dict[str, Any]]:
        """A flat dict for each figure of summary.csv, as `pandas.DataFrame` takes them."""
        return summary(self._results)

    def _parts(self) -> Iterator[str | Grid]:
        results = self._results
        yield f"{results.suite['title']}: {in_words(results)}"
        for label, task in results.tasks.items():
            yield f"{label}. {task.title}: {task.better} is better."
            yield ranking_table(task)
            yield from (f"Unequal. {sentence}" for sentence in task.unequal)
            yield from [""] if task.unequal else []
        if results.has_overall_score:
            yield overall_table(results)
            yield "Interquartile means with 95% intervals. 0 is random, and 1 the best reference."
        yield from results.notes
        yield f"Report: {self.report}"


def run_benchmark(
    suite: str | os.PathLike[str] | Mapping[str, Any] = "quick",
    out: str | os.PathLike[str] | None = None,
    *,
    algorithms: Mapping[str, Any] | Sequence[str | type] | str | type | None = None,
    settings: Mapping[str, Any] | None = None,
    like: str | None = None,
    tasks: Sequence[str] | None = None,
    seeds: int | Sequence[int] | None = None,
    tuning: bool | None = None,
    baselines: bool | str | os.PathLike[str] = True,
    workers: int | None = None,
    device: str = "cpu",
    ray: str | None = None,
    verbose: bool = False,
) -> BenchmarkResult:
    """Train each algorithm on each task with several seeds, score the bots, and write a report: `baraha benchmark`.

    Args:
        suite: A shipped suite's name, a TOML file, or a dict of the same keys, which may hold classes and bots.
        out: The folder for the runs and the report. Given the same one again, only what is missing is done: a result
            is reused if its code, settings and bots are unchanged, and is otherwise shown as earlier.
        algorithms: What to run in place of the suite's algorithms: names, classes, or a dict with a class or an
            entry for each name.
        settings: Settings for those algorithms, on every task. Tuning starts from them.
        like: The suite's algorithm whose network and optimiser those algorithms take.
        tasks: The names of the only tasks to run. The folder's results on the others stay in the report.
        seeds: A list of seeds or their number, in place of the suite's. Baselines keep their own.
        tuning: False leaves out the suite's tuning, and True tunes even if the suite does not.
        baselines: Results to report beside the new: True for those that ship with the suite, False for none, or
            another benchmark's folder or `results.json`.
        workers: How many runs and matches go on at once, on one thread each. By default, one for every core here, or
            as many as the cluster has room for.
        device: Where runs train, such as "cpu" or "cuda". On Ray, each run then gets a GPU of its own.
        ray: The address of a Ray cluster to do all of the work on. "auto" also serves for a session of your own.
        verbose: Write a line to standard error as each run ends.

    Returns:
        The results. What fails is listed in their `failures`, and the rest goes on.
    """
    if out is None:
        raise BarahaError("run_benchmark needs a folder for its runs, as in out='runs/benchmark'")
    workers = None if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
    tell = note if true_or_false("verbose", verbose) else lambda _: None
    store = Store(user_path(out))
    check_folder(store.folder)
    asked = read_suite(suite, algorithms, settings=settings, like=like, seeds=seeds, tuning=tuning)
    selected = [prepare_task(asked, name) for name in asked.select_tasks(tasks)]
    known = _read_baselines(baselines, shipped_baselines(suite))
    store.refuse_if_foreign()

    plan = Plan(asked, own=algorithms is not None)
    for task in selected:
        plan.add(task, known, by_name=tasks is not None)

    pool, device = _open_pool(workers, ray, device)
    with contextlib.closing(pool), claim(store.folder):
        for part in plan.parts:
            part.task.warn_if_the_champion_is_untrained()
        store.mark()
        previous = Previous.read(store.folder / RESULTS)
        kept = plan.other_tasks(previous)  # These come first, since code may be edited while the runs train.
        workshop = Workshop(store, pool, tell)
        by_name = {record.name: record for record in [*kept, *plan.carry_out(previous, workshop, device)]}
        present = [by_name[name] for name in asked.tasks if name in by_name]
        records = [*present, *previous.superseded_by(present)]

        results = gather(asked, records, [*known.left_out, *plan.notes])
        if not previous.is_all_within(records):
            store.keep_as_earlier()
        _write_files(results, store.folder)
    fewest = min((len(part.task.seeds) for part in plan.parts if part.entrants), default=ENOUGH_SEEDS)
    if fewest < ENOUGH_SEEDS:
        warn(f"with fewer than {ENOUGH_SEEDS} seeds the intervals can be too narrow; this suite has {fewest}")
    return BenchmarkResult(results, workshop.failures, store.folder)


def _read_baselines(asked: Any, shipped: Sequence[Path]) -> Baselines:
    if isinstance(asked, str | os.PathLike):
        if isinstance(asked, str) and asked.strip().lower() == "none":
            return Baselines()
        path = user_path(asked)
        return Baselines.read([path / RESULTS if os.path.isdir(path) else path], are_shipped=False)  # noqa: PTH112
    return Baselines.read(shipped, are_shipped=True) if true_or_false("baselines", asked) and shipped else Baselines()


def _open_pool(workers: int | None, address: Any, device: Any) -> tuple[Pool, str]:
    """The pool, and the name of the device on which its workers train."""
    if not isinstance(address, str | None):
        raise WrongTypeError(f"ray is an address such as 'auto' or 'HOST:PORT', not {quoted(address)}")
    device = str(device).strip().lower()
    if address is None:
        if device != "cpu":
            from baraha_training.devices import choose_device

            device = str(choose_device(device))
        return LocalPool(workers or usable_cores()), device
    from baraha_training.benchmark.cluster import RayPool

    pool = RayPool(address.strip(), workers)
    try:
        return pool, pool.choose_device(device)
    except BaseException:
        pool.close()
        raise


def _write_files(results: Results, folder: Path) -> None:
    """The results come first, since everything else can be made again from them."""
    from baraha_training.benchmark.latex import ranking_in_latex
    from baraha_training.benchmark.report import pictures_and_page

    text_files = {
        RESULTS: json.dumps(results.model_dump(mode="json"), indent=2) + "\n",
        **spreadsheets(results),
        "ranking.tex": ranking_in_latex(results),
    }
    for name, text in text_files.items():
        write_atomically(folder / name, text.encode(errors="replace"))
    for name, content in pictures_and_page(results).items():
        write_atomically(folder / name, content)
