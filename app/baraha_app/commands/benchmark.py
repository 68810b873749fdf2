"""`baraha benchmark`."""

from pathlib import Path
from typing import Annotated

import typer

from baraha_app.commands.arguments import count_option, read_assignments, read_path


def benchmark(
    out: Annotated[Path, typer.Option(metavar="DIR", parser=read_path, help="A folder for the runs and report.html.")],
    suite: Annotated[str, typer.Argument(metavar="[SUITE]", help="quick, standard, ladder or a TOML file.")] = "quick",
    algos: Annotated[
        list[str] | None,
        typer.Option(
            "--algo",
            metavar="NAME",
            help="An algorithm to run in place of the suite's, such as ppo or mine:Mine. Repeatable.",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="A setting for each --algo, such as network=mine:Net. Repeatable."
        ),
    ] = None,
    like: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Give each --algo the network and optimiser of the suite's NAME."),
    ] = None,
    tasks: Annotated[
        list[str] | None, typer.Option("--task", metavar="NAME", help="Run only this task. Repeatable.")
    ] = None,
    seeds: Annotated[int | None, count_option("N", "Train with this many seeds.  [default: the suite's]")] = None,
    tuning: Annotated[
        bool | None, typer.Option(show_default=False, help="Tune each algorithm first.  [default: as the suite says]")
    ] = None,
    baselines: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="An earlier results.json to include, or none.  [default: the suite's own]"),
    ] = None,
    workers: Annotated[int | None, count_option("N", "How many runs train at once.  [default: every core]")] = None,
    device: Annotated[str, typer.Option(metavar="NAME", help="Where runs train: cpu, cuda, mps or auto.")] = "cpu",
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on a Ray cluster: HOST:PORT, ray://HOST:PORT or auto.")
    ] = None,
) -> None:
    """Compare algorithms: train each on each task with several seeds, score the bots, and write a report.

    Run it again with the same DIR to continue after a stop or an edit. A run is reused only if its code, settings and
    bots are unchanged.
    """
    from baraha.display import note
    from baraha_training import run_benchmark

    try:
        result = run_benchmark(
            suite,
            out,
            algorithms=algos or None,
            settings=read_assignments("--set", settings),
            like=like,
            tasks=tasks or None,
            seeds=seeds,
            tuning=tuning,
            baselines=True if baselines is None else baselines,
            workers=workers,
            device=device,
            ray=ray,
            verbose=True,
        )
    except KeyboardInterrupt:
        note("Stopped. Finished runs are kept; give the same command to continue.")
        raise
    print(result)
    if failed := len(result.failures):
        note(
            f"{failed} of the runs, trials and matches failed, and the report lists them; the same command tries again."
        )
        raise typer.Exit(1)
