"""From a MaskablePPO model to a bot file."""

import os
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.preprocessing import preprocess_obs
from torch import Tensor, nn

from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, WrongTypeError
from baraha.games import find_game, game_ids
from baraha.user_files import user_path
from baraha_training.export import describe_bot, write_bot_file
from baraha_training.recipe import Recipe
from baraha_training.settings_file import checked
from baraha_training.versions import versions

# What only further training needs. Schedules are pickled code, which another version of Python may not read.
_NOT_LOADED = {"learning_rate": 0.0, "lr_schedule": None, "clip_range": 0.2, "clip_range_vf": None, "n_steps": 2}


class ActorCritic(nn.Module):
    """A MaskablePPO policy's layers as an `Algorithm.policy`, without its distributions, which do not trace."""

    def __init__(self, policy: MaskableActorCriticPolicy) -> None:
        super().__init__()
        self._space = policy.observation_space
        self.features = policy.pi_features_extractor
        self.critic_features = None if policy.share_features_extractor else policy.vf_features_extractor
        self.hidden, self.actor, self.critic = policy.mlp_extractor, policy.action_net, policy.value_net

    def forward(self, observation: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        seen: Any = observation
        if isinstance(self._space, spaces.Dict):
            both = {"observation": observation, "action_mask": mask}
            seen = {key: both[key] for key in self._space}
        seen = preprocess_obs(seen, self._space)
        features = self.features(seen)
        critic_features = features if self.critic_features is None else self.critic_features(seen)
        logits = self.actor(self.hidden.forward_actor(features))
        return logits, self.critic(self.hidden.forward_critic(critic_features))[:, 0]


def export_bot(
    model: MaskablePPO,
    path: str | os.PathLike[str],
    game: str | Game | None = None,
    num_players: int | Sequence[int] | None = None,
    **options: Any,
) -> None:
    """Write a model as a bot file. The game is told from its spaces.

    The table sizes and options are only recorded. Without them, those of the model's environment are.
    """
    _write(model, user_path(path), game, num_players, options)


def _write(model: MaskablePPO, path: Path, game: str | Game | None, players: Any, options: Mapping[str, Any]) -> None:
    if not isinstance(model, MaskablePPO):
        raise WrongTypeError(f"only a MaskablePPO model can be exported, not this {type(model).__name__}")
    if model.get_vec_normalize_env() is not None:
        raise BarahaError("a bot file gets raw observations, so train with ScaledFeatures in place of VecNormalize")
    found = _game_of(model, game)
    sizes = players if isinstance(players, list | tuple | range) and len(players) else [players]
    setups = [Setup(found, size, options) for size in sizes]
    if players is None and not options:
        setups = _trained_at(model) or setups
    made = {
        "algo": "sb3",
        "seed": None if model.seed is None else int(model.seed),
        "decisions": int(model.num_timesteps),
        "versions": {**versions(), "sb3_contrib": version("sb3_contrib")},
    }
    write_bot_file(ActorCritic(model.policy), setups[0], describe_bot(setups, made), path)


def export_zip(source: Path, out: Path, game: str | None, players: str | None, options: Mapping[str, Any]) -> None:
    """Export a saved model. This runs pickle, so the file must be trusted."""
    sizes = checked(Recipe, {"game": game or "", "players": players}, "export").players
    if str(Path.cwd()) not in sys.path:  # A model names its own classes by module, and those may be beside it.
        sys.path.append(str(Path.cwd()))
    try:
        model = MaskablePPO.load(source, device="cpu", custom_objects=_NOT_LOADED)
    except Exception as error:  # Unpickling can raise anything.
        raise BarahaError(f"cannot load {source} as a MaskablePPO model: {type(error).__name__}: {error}") from error
    _write(model, out, game, sizes, options)


def _trained_at(model: MaskablePPO) -> list[Setup]:
    """The tables of the model's environment, if it has one of ours."""
    env = model.get_env()
    if env is None or getattr(env.unwrapped, "closed", False) or not env.has_attr("_setup"):
        return []
    return env.get_attr("_setup")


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
