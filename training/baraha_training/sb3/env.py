"""One learner among bots at many tables, as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from baraha.adapters.base import RENDER_MODES
from baraha.adapters.learner import LearnerTables, ManyTables
from baraha.adapters.spaces import Discrete, box
from baraha.arguments import one_of, seed_or_random
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import make_setup

# What decides the tables as they are made. Setting one later would change nothing.
_FIXED = ("game", "num_players", "num_envs", "opponents", "seat", "on_illegal", "observation_space", "action_space")


class TablesVecEnv(ManyTables, VecEnv):
    """A finished table is dealt again in the same step, and its info holds the `terminal_observation`."""

    def __init__(self, setup: Setup, learner: LearnerTables, render_mode: str | None = None) -> None:
        ManyTables.__init__(self, setup, learner, render_mode)
        VecEnv.__init__(self, self.num_envs, box(setup, setup.game.observation), Discrete(setup.game.num_actions))
        self.metadata["render_fps"] = 2
        self._actions: Any = None

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Takes effect at the next reset. The one seed decides every table."""
        self._seeds = [seed_or_random(seed)] * self.num_envs
        return self._seeds

    def reset(self) -> np.ndarray:
        self._learner.reset(self._seeds[0], list(self._options))
        self._reset_seeds()
        self._reset_options()
        observations, self.reset_infos = self._view()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        learner = self._learner
        rewards, done, forfeited = learner.step(self._actions)
        finished = done.nonzero()[0]
        seats = learner.seats[finished]
        endings = learner.tables.look(finished, seats)[0]
        learner.deal_next(finished)
        observations, infos = self._view()
        for row, ending, illegal in zip(finished.tolist(), endings, forfeited[finished].tolist(), strict=True):
            info = infos[row]
            info["terminal_observation"], info["illegal_action"], info["TimeLimit.truncated"] = ending, illegal, False
        return observations, rewards, done, infos

    def get_images(self) -> list[Any]:
        return self._frames(range(self.num_envs)) if self.render_mode == "rgb_array" else [None] * self.num_envs

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The tables share their attributes."""
        return [getattr(self, attr_name)] * len(self._rows(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._rows(indices))) != self.num_envs:
            raise BarahaError(f"the tables share their attributes, so {attr_name!r} cannot be set on only some")
        if attr_name in (*_FIXED, *self._setup.stored_options):
            raise BarahaError(f"{attr_name} cannot change once the tables are made; give it to a new vec_env")
        if attr_name == "render_mode" and value is not None:
            one_of(attr_name, value, RENDER_MODES)
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        rows = self._rows(indices)
        if method_name == "render":
            return self._frames(rows)
        if method_name in ("action_masks", "state"):
            values = getattr(self, method_name)(*args, **kwargs)
            return list(values if indices is None else values[list(rows)])
        if method_name.startswith(("describe_", "split_", "parse_")):
            return [getattr(self, method_name)(*args, **kwargs) for _ in rows]
        raise AttributeError(f"the tables are one batch, and {method_name!r} cannot be called on each")

    def env_is_wrapped(self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(self._rows(indices))

    def _rows(self, indices: VecEnvIndices) -> Sequence[int]:
        return range(self.num_envs) if indices is None else list(self._get_indices(indices))

    def _view(self) -> tuple[np.ndarray, list[dict[str, Any]]]:
        observations, masks = self._learner.show()
        self._show_to_human()
        return observations, [{"action_mask": mask} for mask in masks]


def vec_env(
    game: str | Game,
    num_envs: int = 256,
    num_players: int | None = None,
    *,
    opponents: Any = "greedy",
    seat: int | None = None,
    seed: int | None = None,
    render_mode: str | None = None,
    on_illegal: str = "forfeit",
    **options: Any,
) -> TablesVecEnv:
    """`baraha.gym_env` at `num_envs` tables, as a Stable-Baselines3 `VecEnv` with action masks.

    Observations are int8 [N, D], and `action_masks()` gives int8 [N, A]. `seed` decides the deals and the opponents'
    choices at every table. The other arguments are those of `baraha.gym_env`.
    """
    setup = make_setup(game, num_players, options)
    env = TablesVecEnv(setup, LearnerTables.among(setup, num_envs, opponents, seat, on_illegal), render_mode)
    env.seed(seed)
    return env
