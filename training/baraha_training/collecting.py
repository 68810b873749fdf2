"""`collect`: experience for a training loop of your own."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from baraha.arguments import real_number, seed_or_random, true_or_false, whole_number
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.engine.tables import Tables
from baraha.errors import BarahaError, WrongTypeError, quoted
from baraha_training.algorithms.collection import Collector, Exploration
from baraha_training.algorithms.experience import Experience
from baraha_training.algorithms.opponents import Opponents
from baraha_training.algorithms.settings import SelfPlaySettings
from baraha_training.devices import check_update_memory
from baraha_training.networks.network import memory_size_of
from baraha_training.networks.running import device_of, evaluate, playing
from baraha_training.parallel.ranks import Ranks
from baraha_training.run.recipe import make_recipe
from baraha_training.settings import checked


def collect(
    game: str | Game,
    policy: nn.Module,
    decisions: int = 16_384,
    *,
    players: int | str | Sequence[int] | None = None,
    opponents: Any = "self",
    gae_lambda: float = 0.7,
    seed: int | None = None,
    options: Mapping[str, Any] | None = None,
    exploration: float = 0.0,
    state: bool = False,
) -> Experience:
    """Play whole hands with a torch module, and return its decisions with their returns. It needs no run or folder.

    Args:
        game: A game's name, such as "1234", or a `Game`.
        policy: It maps observations int8 [B, D] and masks int8 [B, A] to logits [B, A] and values [B], or has any
            other form that `export_policy` takes. Illegal actions are masked here; mask them in your loss too. It
            runs in evaluation mode, with no gradient.
        decisions: About how many to collect. Forced moves are played, but not counted or recorded.
        players: Table sizes, such as 4, "2-5" or [3, 5].
        opponents: "self" puts the policy in every seat. Any bot, or another torch module, leaves it one seat. A dict
            gives each kind of table a weight, as in {"self": 3, "greedy": 1}.
        gae_lambda: The lambda of `target`: 1 uses only the hand's reward, and 0 only the seat's next value.
        seed: Decides the deals and every choice, so give each call in a loop its own. None draws one.
        options: The game's options.
        exploration: The probability of a uniform choice in place of the policy's. `target` and `weight` correct for it.
        state: Whether to record the table with every card shown.

    Returns:
        An `Experience`, on the policy's device.
    """
    if not isinstance(policy, nn.Module):
        raise WrongTypeError(f"a policy is a torch module, not {quoted(policy)}")
    decisions = whole_number("decisions", decisions, 1, 2**22)
    gae_lambda = real_number("gae_lambda", gae_lambda, 0, 1)
    exploration = real_number("exploration", exploration, 0, 1)
    recipe = make_recipe(game=game, players=players, options=options, settings={"opponents": opponents})
    setups = recipe.setups()
    weights = checked(SelfPlaySettings, recipe.settings, "collect").opponents
    seated = Opponents(setups, weights, 1, recipe.objects)
    if seated.has_past:
        raise BarahaError("collect keeps no past selves; give a copy of an earlier policy as an opponent instead")
    check_update_memory(setups[0].game, policy, decisions, 0)
    _try_out(policy, setups[0])

    collector = Collector(setups, seated, device_of(policy), true_or_false("state", state), Ranks())
    with torch.inference_mode(False):
        return collector.collect(policy, decisions, gae_lambda, seed_or_random(seed), Exploration(exploration))


def _try_out(policy: nn.Module, setup: Setup) -> None:
    """Refuse a policy that does not fit the game, and say what would."""
    size, actions = setup.game.observation.size, setup.game.num_actions
    tables = Tables([setup], [2])
    tables.deal(tables.rows)
    memory = np.zeros((2, memory_size_of(policy)), np.float32)
    try:
        with playing(policy):
            output = evaluate(policy, *tables.look(tables.rows, tables.movers), memory)
        if output.value.shape != (2,):
            raise ValueError(f"it gave {output.value.size} values for 2 rows")
    except Exception as error:  # A policy is anybody's code.
        shapes = f"int8 observations [B, {size}] and masks to logits [B, {actions}] and values [B]"
        raise BarahaError(f"the policy must map {shapes}: {type(error).__name__}: {error}") from error
