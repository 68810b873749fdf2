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
        Path | None, typer.Option(metavar="FILE", parser=read_path, help="Save it as a bot, such as solution.npz.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find an equilibrium of a short deck, such as 1234-small, at two seats."""
    import baraha

    setup = read_setup(game, 2 if players is None and game.strip() == "1234" else players, option)
    solution = baraha.solve(setup, tolerance=tolerance, observations_only=observations_only, out=out)
    print(json.dumps(solution.to_dict(), indent=2) if as_json else solution)
