"""`baraha train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from baraha_app.commands.arguments import (
    Device,
    GameName,
    GameOptions,
    Threads,
    check_bot_sizes,
    read_assignments,
    read_path,
)

if TYPE_CHECKING:
    from baraha_training.training import Outcome


def train(
    game: GameName,
    out: Annotated[
        Path, typer.Option(metavar="DIR", parser=read_path, help="The run's folder. The bot is left in DIR/bot.onnx.")
    ],
    algo: Annotated[
        str | None, typer.Option(metavar="NAME", help="ppo, sb3, mmd, dmc or module:attribute.  [default: ppo]")
    ] = None,
    players: Annotated[
        str | None, typer.Option(metavar="SIZES", help="Table sizes, such as 4, 2-5 or 3,5,8.  [default: 4]")
    ] = None,
    minutes: Annotated[float | None, typer.Option(metavar="M", help="Train for this long.  [default: 1]")] = None,
    steps: Annotated[int | None, typer.Option(metavar="N", help="Or train on this many decisions.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="Decides all that is random.  [default: 0]")] = None,
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", parser=read_path, help="A TOML file of settings. Flags override it.")
    ] = None,
    setting: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="A setting of the algorithm, such as entropy=0.1. Repeatable."
        ),
    ] = None,
    option: GameOptions = None,
    threads: Threads = None,
    device: Device = "auto",
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in DIR.")] = False,
) -> None:
    """Learn a bot by self-play, and export it as a bot file.

    Ctrl-C saves the run, and --resume takes it up exactly where it stopped.
    """
    from baraha_training.recipe import read_recipe

    flags = {"game": game, "algo": algo, "players": players, "minutes": minutes, "steps": steps, "seed": seed}
    tables = {"options": read_assignments("--option", option), "settings": read_assignments("--set", setting)}
    asked = read_recipe(recipe, {**flags, "threads": threads}, tables)
    if not resume:  # A mistake need not wait for torch to load. A resumed run has table sizes of its own.
        asked.setups()
        opponents = asked.settings.get("opponents")
        named = [asked.settings.get("start_from"), *(opponents if isinstance(opponents, dict) else [])]
        check_bot_sizes([spec for spec in named if isinstance(spec, str)])

    from baraha_app.training_progress import training_progress
    from baraha_training.training import train as run_training

    with training_progress() as observer:
        outcome = run_training(asked, out, resume=resume, device=device, observer=observer)
    print(_summary(outcome))
    if outcome.signal:
        raise typer.Exit(128 + outcome.signal)


def _summary(outcome: "Outcome") -> str:
    from baraha.bots.yardstick import first_yardstick
    from baraha.games import find_game
    from baraha_training.run_folder import BOT

    game, progress = find_game(outcome.recipe.game), outcome.progress
    rate = progress.decisions / max(progress.seconds, 1e-9)
    lines = [f"Learned from {progress.decisions:,} decisions in {progress.seconds:.0f} s ({rate:,.0f} a second)."]
    if progress.curve:
        last = progress.curve[-1]
        share = f"{last['share']:.1%} +/- {last['share_margin']:.1%}"
        lines.append(f"{game.share.heading} against {first_yardstick(game)}: {share}")
    if outcome.signal:
        lines.append("Stopped early and saved; add --resume to go on.")
    return "\n".join([*lines, f"Bot: {outcome.folder / BOT}"])
