"""`baraha arena`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from baraha_app.commands.arguments import (
    BOT_HELP,
    AsJson,
    GameName,
    GameOptions,
    Players,
    Seed,
    check_bot_sizes,
    read_path,
    read_setup,
)

_JSON, _CSV, _HEAT_MAP = "arena.json", "arena.csv", "cross_play.png"


def arena(
    game: GameName,
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", callback=check_bot_sizes, help=BOT_HELP)],
    players: Players = None,
    hands: Annotated[int, typer.Option(metavar="N", help="Counts every rotation; rounded up to whole deals.")] = 20_000,
    seed: Seed = 0,
    option: GameOptions = None,
    crossed: Annotated[
        bool, typer.Option("--cross-play", help="Seat each bot at a table of each bot, for --hands hands each.")
    ] = False,
    as_json: AsJson = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", parser=read_path, help=f"Also write {_JSON}, {_CSV} and, for cross-play, {_HEAT_MAP}."
        ),
    ] = None,
) -> None:
    """Score bots against each other on fixed deals, with the seats rotated.

    Each bot takes one seat, and the last one named fills the seats left over.
    """
    setup = read_setup(game, players, option)

    from baraha.arena.cross_play import cross_play
    from baraha.arena.scoring import deals_for, score
    from baraha.arena.spreadsheet import arena_csv
    from baraha.bots.loading import make_typed_bot
    from baraha.engine.chance import derive_seed
    from baraha_app.arena_tables import print_results
    from baraha_app.progress import progress_bar

    total = deals_for(hands, setup.players) * setup.players * (len(bots) ** 2 if crossed else 1)
    loaded = [make_typed_bot(spec, setup, derive_seed(seed, "arena", index)) for index, spec in enumerate(bots)]
    folder = _folder_without_results(out) if out else None
    with progress_bar("Hands", total) as advance:
        results = (cross_play if crossed else score)(setup, loaded, hands, seed, advance)
    text = json.dumps(results, indent=2)
    if as_json:
        print(text)
    else:
        print_results(setup.game, results)
    if folder:
        (folder / _JSON).write_text(text + "\n", encoding="utf-8")
        (folder / _CSV).write_text(arena_csv(setup.game, results), encoding="utf-8", errors="replace")
    if folder and crossed:
        from baraha.arena.heat_map import heat_map

        (folder / _HEAT_MAP).write_bytes(heat_map(setup.game, results))


def _folder_without_results(folder: Path) -> Path:
    from baraha.errors import BarahaError

    if folder.is_file():
        raise BarahaError(f"{folder} is a file; name a folder")
    for name in (_JSON, _CSV, _HEAT_MAP):
        if (folder / name).exists():
            raise BarahaError(f"{folder / name} already exists; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    return folder
