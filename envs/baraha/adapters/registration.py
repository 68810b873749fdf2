"""A game's ids in the registries of Gymnasium and PettingZoo."""

import re

import gymnasium
import pettingzoo

from baraha.engine.game import Game


def register_ids(game: str | Game) -> None:
    """Register `baraha/<id>`. A game from outside comes as itself, so that worker processes need not register it."""
    name, kwargs = f"baraha/{game if isinstance(game, str) else game.id}", {"game": game}
    # Neither registry takes a name with a space or the like, which serves everywhere else.
    if name in gymnasium.registry or not re.fullmatch(r"baraha/[\w.-]+", name):
        return
    gymnasium.register(
        name,
        entry_point="baraha.adapters.gym_table:GymTable",
        vector_entry_point="baraha.adapters.gym_vector:GymVector",
        kwargs=kwargs,
        # The environment checks its own use, and these two wrappers would hide `action_masks()`.
        order_enforce=False,
        disable_env_checker=True,
    )
    if hasattr(pettingzoo, "register"):  # Older versions have no registry.
        pettingzoo.register("aec", name, "baraha:env", kwargs=kwargs)
        pettingzoo.register("parallel", name, "baraha:parallel_env", kwargs=kwargs)
