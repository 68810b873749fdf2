"""`baraha benchmark`."""

from pathlib import Path
from typing import Annotated

import typer

from baraha_app.commands.arguments import count_option, read_path


def benchmark(
    out: Annotated[
        Path, typer.Option(metavar="DIR", parser=read_path, help="Keeps the runs, and gets report.html, CSV and JSON.")
    ],
    suite: Annotated[str, typer.Argument(metavar="[SUITE]", help="quick, standard, ladder or a TOML file.")] = "quick",
    workers: Annotated[
        int | None, count_option("N", "Local processes, of one thread each.  [default: every core]")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on a Ray cluster: HOST:PORT, ray://HOST:PORT or auto.")
    ] = None,
    algos: Annotated[
        list[str] | None,
        typer.Option("--algo", metavar="NAME", help="Run this, such as mine:Mine, in place of the suite's algorithms."),
    ] = None,
    tasks: Annotated[list[str] | None, typer.Option("--task", metavar="NAME", help="Run only this task.")] = None,
    baselines: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="An earlier results.json to include, or none.  [default: the suite's own]"),
    ] = None,
) -> None:
    """Compare algorithms: train each on each task with several seeds, score the bots, and write a report.

    Run it again with the same DIR to go on after a stop. Finished runs are kept.
    """
    from baraha.display import note
    from baraha_training import run_benchmark

    entries = {algo.rpartition(":")[2]: {"algo": algo} for algo in algos} if algos else None
    if entries and len(entries) < len({*(algos or ())}):  # Two classes have one name.
        entries = {algo: {"algo": algo} for algo in algos or ()}
    earlier = True if baselines is None else baselines.strip().lower() != "none" and baselines
    try:
        result = run_benchmark(
            suite, out, algorithms=entries, tasks=tasks, baselines=earlier, workers=workers, ray=ray, verbose=True
        )
    except KeyboardInterrupt:
        note("Stopped. Finished runs are kept; give the same command to go on.")
        raise
    print(result)
    if failed := len(result.failures):
        note(f"{failed} of the runs failed, and the report lists them; the same command tries those again.")
        raise typer.Exit(1)
