"""`baraha benchmark`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from baraha_app.commands.arguments import read_path


def benchmark(
    out: Annotated[
        Path, typer.Option(metavar="DIR", parser=read_path, help="Keeps the runs, and gets report.html, CSV and JSON.")
    ],
    suite: Annotated[str, typer.Argument(metavar="[SUITE]", help="quick, standard or a TOML file.")] = "quick",
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Local processes, of one thread each.  [default: every core]")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on a Ray cluster: HOST:PORT, ray://HOST:PORT or auto.")
    ] = None,
) -> None:
    """Compare algorithms: train each on each task with several seeds, score the bots, and write a report.

    Run it again with the same DIR to go on after a stop. Finished runs are kept.
    """
    from baraha_training.benchmark.suite import read_suite

    asked = read_suite(suite)

    from baraha_app.progress import progress_bar
    from baraha_training.benchmark.running import REPORT, run_benchmark

    try:
        results = run_benchmark(asked, out, workers=workers, ray=ray, note=_note, progress=progress_bar)
    except KeyboardInterrupt:
        _note("Stopped. Finished runs are kept; give the same command to go on.")
        raise
    _print_summary(results)
    print(f"Report: {out / REPORT}")
    if failures := results["failures"]:
        _note(f"{len(failures)} of the runs failed, and the report lists them; the same command tries those again.")
        raise typer.Exit(1)


def _note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _print_summary(results: dict[str, Any]) -> None:
    from baraha_app.arena_tables import print_table
    from baraha_training.benchmark.report import in_words, summary_rows

    print(f"{results['suite']['title']}: {in_words(results['suite'])}")
    print_table(["Algorithm", "Overall", *results["tasks"]], summary_rows(results))
    print("Interquartile means with 95% intervals. 0 is random, and 1 the best of the reference bots.")
