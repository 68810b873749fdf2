"""`baraha solve`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from baraha_app.commands.arguments import AsJson, GameName, GameOptions, Players, read_path, read_setup


def solve(
    game: GameName,
    players: Players = None,
    option: GameOptions = None,
    tolerance: Annotated[float, typer.Option(metavar="X", help="The exploitability at which to stop.")] = 0.001,
    observations_only: Annotated[
        bool, typer.Option("--observations-only", help="Look for the best policy that needs no history.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", parser=read_path, help="Save the solution as a bot, such as solution.npz."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE if it exists.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find an equilibrium of a short deck, such as 1234-small, at two seats."""
    import baraha
    from baraha.games import find_game

    setup = read_setup(game, find_game(game).min_players if players is None else players, option)
    solution = baraha.solve(
        setup, tolerance=tolerance, observations_only=observations_only, out=out, overwrite=overwrite
    )
    print(json.dumps(solution.to_dict(), indent=2) if as_json else solution)
