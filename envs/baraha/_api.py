"""The functions that `import baraha` offers."""

from typing import Any

from baraha.adapters.aec import AECTable
from baraha.adapters.gym_table import GymTable
from baraha.adapters.parallel import ParallelTable
from baraha.adapters.registration import register_ids
from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.engine.batch import Batch
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.games import add_game, find_game, game_ids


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


def gym_env(
    game: str | Game,
    num_players: int | None = None,
    *,
    opponents: Any = "greedy",
    seat: int | None = None,
    render_mode: str | None = None,
    on_illegal: str = "forfeit",
    **options: Any,
) -> GymTable:
    """One learner among bots, as a Gymnasium environment.

    `opponents` is one bot spec, or a list of them in turn order after the learner. `seat=None` draws a seat each hand.
    """
    return GymTable(
        game, num_players, opponents=opponents, seat=seat, render_mode=render_mode, on_illegal=on_illegal, **options
    )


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
    register_ids(game)


for _game_id in game_ids():
    register_ids(_game_id)
