"""`baraha arena`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from baraha_app.commands.arguments import GameName, GameOptions, Players, Seed, read_setup

if TYPE_CHECKING:
    from baraha.engine.game import Game


def arena(
    game: GameName,
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", help="A name, a bot file or module:attribute.")],
    players: Players = None,
    hands: Annotated[int, typer.Option(metavar="N", help="Counts every rotation; rounded up to whole deals.")] = 20_000,
    seed: Seed = 0,
    option: GameOptions = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
) -> None:
    """Score bots against each other on fixed deals, with the seats rotated.

    Each bot takes one seat, and the last one named fills the seats left over.
    """
    from baraha.arena.scoring import deals_for, score
    from baraha.bots.loading import make_typed_bot
    from baraha.engine.chance import derive_seed
    from baraha_app.progress import progress_bar

    setup = read_setup(game, players, option)
    total = deals_for(hands, setup.players) * setup.players
    loaded = [make_typed_bot(spec, setup, derive_seed(seed, "arena", index)) for index, spec in enumerate(bots)]
    with progress_bar("Hands", total) as advance:
        results = score(setup, loaded, hands, seed, advance)
    if as_json:
        print(json.dumps(results, indent=2))
    else:
        _print_table(setup.game, results)


def _print_table(game: "Game", results: dict[str, Any]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    figures = ("Seats", game.share.heading, "95% interval", "Reward", "95% interval")
    columns = [Column(heading, justify="right", no_wrap=True) for heading in figures]
    table = Table(Column("Bot", overflow="fold"), *columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for bot in results["bots"]:
        table.add_row(
            Text(bot["name"]),
            str(bot["seats"]),
            f"{bot[game.share.key]:.1%}",
            "{:.1%} to {:.1%}".format(*bot["share_interval"]),
            f"{bot['reward']:+.3f}",
            "{:+.3f} to {:+.3f}".format(*bot["reward_interval"]),
        )
    players = results["players"]
    print(f"{game.title}, {players} players, {results['hands']:,} hands, seed {results['seed']}")
    Console().print(table)
    print(f"Figures are per seat held; an even share is {1 / players:.1%}.")
    for share in game.table_shares:
        print(f"{share.heading}: {results[share.key]:.1%} of hands.")
