"""The functions that `import baraha` offers."""

from typing import Any

from baraha.adapters.aec import AECTable
from baraha.adapters.parallel import ParallelTable
from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.engine.batch import Batch
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.games import add_game, find_game


def env(
    game: str | Game,
    num_players: int | None = None,
    *,
    render_mode: str | None = None,
    on_illegal: str = "forfeit",
    **options: Any,
) -> AECTable:
    """One table as a PettingZoo AEC environment. It seats four unless told otherwise; `options` are the game's own."""
    return AECTable(Setup(find_game(game), num_players, options), render_mode, on_illegal)


def parallel_env(
    game: str | Game,
    num_players: int | None = None,
    *,
    render_mode: str | None = None,
    on_illegal: str = "forfeit",
    **options: Any,
) -> ParallelTable:
    """One table as a PettingZoo Parallel environment. Seats that can only wait may be left out of a step."""
    return ParallelTable(Setup(find_game(game), num_players, options), render_mode, on_illegal)


def batch(
    game: str | Game,
    num_tables: int = 1024,
    num_players: int | None = None,
    *,
    seed: int | None = None,
    threads: int = 1,
    copy: bool = True,
    on_illegal: str = "raise",
    final_observation: bool = False,
    **options: Any,
) -> Batch:
    """Many tables stepped together. With `copy=False` each step overwrites the arrays of the one before."""
    setup = Setup(find_game(game), num_players, options)
    return Batch(setup, num_tables, seed, threads, copy, on_illegal, final_observation)


def load_bot(
    spec: Any,
    game: str | Game,
    num_players: int | None = None,
    *,
    seed: int | None = None,
    deterministic: bool = False,
    **options: Any,
) -> Bot:
    """A bot from a name, the path of a bot file, or any object with `act`. `options` are those of its table."""
    return make_bot(spec, Setup(find_game(game), num_players, options), seed, deterministic)


def register_game(game: Game) -> None:
    """Add a game from outside the package, so that its name works wherever a game is named."""
    add_game(game)
