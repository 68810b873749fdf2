"""The functions that `import baraha` offers."""

from typing import Any

from baraha.adapters.batch import Batch
from baraha.adapters.gymnasium import GymTable, register_ids
from baraha.adapters.pettingzoo import AECTable, ParallelTable
from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.engine.game import Game
from baraha.games import VARIANTS, add_game, game_ids, make_setup
from baraha.text.env import TextTable
from baraha.text.question import DEFAULT_RETRIES


def env(
    game: str | Game,
    num_players: int | None = None,
    *,
    render_mode: str | None = None,
    on_illegal: str = "forfeit",
    **options: Any,
) -> AECTable:
    """One table as a PettingZoo AEC environment. An episode is one hand.

    Args:
        game: "1234", "123pass", a small game such as "1234-small" or "123pass-small",
            `module:attribute` or a `Game`.
        num_players: Seats at the table: four by default, two with a short deck's name and three with a short round's.
        render_mode: "ansi", "human" or "rgb_array".
        on_illegal: For a masked action, "forfeit" ends the hand with -1 for the offender, and "raise" raises.
        options: The game's options, such as `attention=False` or `ranks="A 2 3"`.

    Returns:
        An environment whose observations are dicts of `observation` int8 [D] and `action_mask` int8 [A].
    """
    return AECTable(make_setup(game, num_players, options), render_mode, on_illegal)


def parallel_env(
    game: str | Game,
    num_players: int | None = None,
    *,
    render_mode: str | None = None,
    on_illegal: str = "forfeit",
    **options: Any,
) -> ParallelTable:
    """One table as a PettingZoo Parallel environment, with the arguments and observations of `env`.

    Seats that can only wait may be left out of a step.
    """
    return ParallelTable(make_setup(game, num_players, options), render_mode, on_illegal)


def text_env(
    game: str | Game,
    num_players: int | None = None,
    *,
    retries: int = DEFAULT_RETRIES,
    render_mode: str | None = None,
    **options: Any,
) -> TextTable:
    """One table as a PettingZoo AEC environment of strings, for language models. An episode is one hand.

    Args:
        retries: How many more replies an agent may give after an unreadable or illegal one. It then forfeits, which
            ends the hand with -1 for it and 0 for the others.
        game, num_players, render_mode, options: As for `env`.

    Returns:
        An environment whose observations are whole prompts, and whose actions are replies that end with a move. Forced
        moves are played without asking. Each info has `legal_moves`, `refusal` and `illegal_action`.
    """
    return TextTable(make_setup(game, num_players, options), render_mode, retries)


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

    Args:
        opponents: One bot, as `load_bot` takes it, or a list of them in turn order after the learner.
        seat: The learner's seat. None draws one for each hand.
        game, num_players, render_mode, on_illegal, options: As for `env`.

    Returns:
        An environment whose observations are int8 [D]. The mask [A] is `info["action_mask"]`, and `action_masks()`.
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
    autoreset: bool = True,
    **options: Any,
) -> Batch:
    """T tables stepped together in arrays. At each, K seats act at once: one in a game of turns, otherwise all.

    Args:
        num_tables: The number of tables, T.
        seed: Decides the deals and `sample()`.
        threads: How many threads step the tables. Results do not depend on it.
        copy: With False each step overwrites the arrays of the one before, which is quicker.
        final_observation: Whether steps have each seat's last view of a hand that ended.
        autoreset: Whether a finished table is dealt again at once. With False it ignores its actions, and keeps its
            `done` and its `reward`, until `reset()`.
        game, num_players, on_illegal, options: As for `env`.

    Returns:
        A batch whose `reset()` and `step(actions [T, K])` give `observation` int8 [T, K, D], `action_mask` int8
        [T, K, A], `seat` [T, K], `reward` [T, num_players] and `done` [T].
        For search, `take` copies its tables and `redealt` draws their hidden cards afresh.
    """
    setup = make_setup(game, num_players, options)
    return Batch(setup, num_tables, seed, threads, copy, on_illegal, final_observation, autoreset)


def load_bot(
    spec: Any,
    game: str | Game,
    num_players: int | None = None,
    *,
    seed: int | None = None,
    deterministic: bool | None = None,
    **options: Any,
) -> Bot:
    """Load a bot, to call it yourself.

    Args:
        spec: A name such as "champion", the path of a bot file, a `mixture`, or any object with `act`.
        seed: Decides its random choices.
        deterministic: Take the likeliest action, in place of sampling. By default a bot samples, unless `spec` is a
            bot that was loaded as deterministic. A loaded `spec` is left unchanged. A deterministic mixture still draws
            its member, and a deterministic `search` draws its deals from the observation. An object is refused if it
            has no `probabilities`, or has `reset`.
        game, num_players, options: The table that it will play at, as for `env`.

    Returns:
        A bot with `act(observation)`, `act_batch(observations [B, D], masks [B, A])` and, if it can give them,
        `probabilities(observations, masks)` as float32 [B, A]. One with memory has `reset()`, to call before each hand.
    """
    return make_bot(spec, make_setup(game, num_players, options), seed, deterministic)


def register_game(game: Game) -> None:
    """Add a game from outside the package, so that its name works wherever a game is named."""
    add_game(game)
    register_ids(game)


for _game_id in [*game_ids(), *(f"{name}-v0" for name in VARIANTS)]:
    register_ids(_game_id)
