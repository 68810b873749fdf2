"""From a MaskablePPO model to a bot file."""

import os
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.preprocessing import preprocess_obs
from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize
from torch import Tensor, nn

from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, WrongTypeError, warn
from baraha.files import check_new_files, user_path, write_atomically
from baraha.games import find_game, game_ids
from baraha_training.bot_files import bot_file_bytes, describe_bot
from baraha_training.run.folder import versions
from baraha_training.run.recipe import make_recipe

# What only further training needs. Schedules are pickled code, which another version of Python may not read.
_NOT_LOADED = {"learning_rate": 0.0, "lr_schedule": None, "clip_range": 0.2, "clip_range_vf": None, "n_steps": 2}


class ActorCritic(nn.Module):
    """A MaskablePPO policy's layers as an `Algorithm.policy`, without its distributions, which do not export."""

    def __init__(self, policy: MaskableActorCriticPolicy) -> None:
        super().__init__()
        self._space = policy.observation_space
        self.features = policy.pi_features_extractor
        self.critic_features = None if policy.share_features_extractor else policy.vf_features_extractor
        self.hidden, self.actor, self.critic = policy.mlp_extractor, policy.action_net, policy.value_net

    def forward(self, observation: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        seen: Any = preprocess_obs(_as_seen(self._space, observation, mask), self._space)
        features = self.features(seen)
        critic_features = features if self.critic_features is None else self.critic_features(seen)
        logits = self.actor(self.hidden.forward_actor(features))
        return logits, self.critic(self.hidden.forward_critic(critic_features))[:, 0]


def export_bot(
    model: MaskablePPO,
    path: str | os.PathLike[str],
    game: str | Game | None = None,
    num_players: int | Sequence[int] | None = None,
    *,
    overwrite: bool = False,
    **options: Any,
) -> None:
    """Write a MaskablePPO model as a bot file, having checked that the file gives the model's own probabilities.

    Args:
        model: It must have trained on observations as the environment gives them, flat or in PettingZoo's dict.
        path: The file to write.
        game: By default, the one that the model's spaces fit.
        num_players, options: The tables that it was trained for. By default, those of the model's environment.
        overwrite: Whether to replace a file that is already at `path`.
    """
    path = user_path(path)
    check_new_files(path, overwrite=overwrite)
    write_atomically(path, _bot_file(model, game, num_players, options))


def zip_bot_file(source: Path, game: str | None, players: str | None, options: Mapping[str, Any]) -> bytes:
    """The bot file of a saved model. This runs pickle, so the file must be trusted."""
    if str(Path.cwd()) not in sys.path:  # A model names its own classes by module, and those may be beside it.
        sys.path.append(str(Path.cwd()))
    try:
        model = MaskablePPO.load(source, device="cpu", custom_objects=_NOT_LOADED)
    except Exception as error:  # Unpickling can raise anything.
        raise BarahaError(f"cannot load {source} as a MaskablePPO model: {type(error).__name__}: {error}") from error
    return _bot_file(model, game, players, options)


def _bot_file(model: MaskablePPO, game: str | Game | None, players: Any, options: Mapping[str, Any]) -> bytes:
    if not isinstance(model, MaskablePPO):
        raise WrongTypeError(f"only a MaskablePPO model can be exported, not this {type(model).__name__}")
    found = _game_of(model, game)
    _check_observations(model, found)
    setups = make_recipe(game=game or found, players=players, options=options).setups()
    if players is None and not options and not setups[0].variant:
        setups = _trained_at(model) or setups
    made = {
        "algo": "sb3",
        "seed": None if model.seed is None else int(model.seed),
        "decisions": int(model.num_timesteps),
        "versions": {**versions(), "sb3_contrib": version("sb3_contrib")},
    }

    def own_probabilities(observation: Tensor, mask: Tensor) -> Tensor:
        was_training = model.policy.training
        model.policy.set_training_mode(False)
        seen = _as_seen(model.observation_space, observation.to(model.device), mask.to(model.device))
        distribution: Any = model.policy.get_distribution(seen, mask.numpy()).distribution
        model.policy.set_training_mode(was_training)
        return distribution.probs

    return bot_file_bytes(ActorCritic(model.policy), setups, describe_bot(setups, made), own_probabilities)


def _as_seen(space: spaces.Space[Any], observation: Tensor, mask: Tensor) -> Any:
    both = {"observation": observation, "action_mask": mask}
    return {key: both[key] for key in space} if isinstance(space, spaces.Dict) else observation


def _check_observations(model: MaskablePPO, game: Game) -> None:
    """A bot file gets observations as the game gives them, so the model must have been trained on those."""
    advice = "and a bot file gets raw observations; train with ScaledFeatures in place of the wrapper"
    env = model.get_env()
    while isinstance(env, VecEnvWrapper):
        if isinstance(env, VecNormalize) and env.norm_obs:
            raise BarahaError(f"the model trained under VecNormalize, {advice}")
        env = env.venv
    space: Any = model.observation_space
    last: Any = model._last_obs  # A saved model holds the last observations of its training.
    if isinstance(space, spaces.Dict):
        space, last = space["observation"], last and last["observation"]
    if not isinstance(space, spaces.Box) or (space.low > 0).any() or (space.high < game.observation.high).any():
        raise BarahaError(f"the model's observation space is not that of {game.name}, {advice}")
    if last is None:
        if model.num_timesteps:
            warn("the model holds none of its observations, so it cannot be told whether a wrapper changed them")
    elif not ((last == np.round(last)) & (last >= 0) & (last <= space.high)).all():
        raise BarahaError(f"the model trained on changed observations, such as VecNormalize gives, {advice}")


def _trained_at(model: MaskablePPO) -> list[Setup]:
    """The tables of the model's environment, if it has one of ours."""
    env = model.get_env()
    if env is None or getattr(env.unwrapped, "closed", False) or not env.has_attr("table_setup"):
        return []
    return env.get_attr("table_setup")


def _game_of(model: MaskablePPO, named: str | Game | None) -> Game:
    seen = model.observation_space
    if isinstance(seen, spaces.Dict) and set(seen) <= {"observation", "action_mask"}:
        seen = seen.spaces.get("observation", seen)
    games = [find_game(each) for each in (game_ids() if named is None else [named])]
    shapes = (seen.shape, getattr(model.action_space, "n", None))
    fitting = [game for game in games if shapes == ((game.observation.size,), game.num_actions)]
    if len(fitting) > 1:
        raise BarahaError(f"the model fits {' and '.join(game.id for game in fitting)}; name its game")
    if not fitting:
        needs = "; ".join(f"{game.name} has ({game.observation.size},) and {game.num_actions}" for game in games)
        raise BarahaError(f"the model has observations of shape {shapes[0]} and actions {model.action_space}: {needs}")
    return fitting[0]
