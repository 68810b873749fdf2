"""`baraha benchmark`."""

from pathlib import Path
from typing import Annotated

import typer

from baraha_app.commands.arguments import count_option, read_path


def benchmark(
    out: Annotated[
        Path, typer.Option(metavar="DIR", parser=read_path, help="Keeps the runs, and gets report.html, CSV and JSON.")
    ],
    suite: Annotated[str, typer.Argument(metavar="[SUITE]", help="quick, standard or a TOML file.")] = "quick",
    workers: Annotated[
        int | None, count_option("N", "Local processes, of one thread each.  [default: every core]")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on a Ray cluster: HOST:PORT, ray://HOST:PORT or auto.")
    ] = None,
) -> None:
    """Compare algorithms: train each on each task with several seeds, score the bots, and write a report.

    Run it again with the same DIR to go on after a stop. Finished runs are kept.
    """
    from baraha.display import note
    from baraha_training import run_benchmark

    try:
        result = run_benchmark(suite, out, workers=workers, ray=ray, verbose=True)
    except KeyboardInterrupt:
        note("Stopped. Finished runs are kept; give the same command to go on.")
        raise
    print(result)
    if failed := len(result.failures):
        note(f"{failed} of the runs failed, and the report lists them; the same command tries those again.")
        raise typer.Exit(1)
