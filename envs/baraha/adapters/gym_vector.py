"""Gymnasium's vector form, on the batch engine. A finished table is dealt again in the next step."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from baraha.adapters.learner_tables import LearnerTables
from baraha.adapters.many_tables import ManyTables
from baraha.adapters.one_table import RENDER_MODES
from baraha.adapters.spaces import ActionSpace, box
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import find_game

Infos = dict[str, np.ndarray]


class GymVector(ManyTables, VectorEnv):
    def __init__(
        self,
        game: str | Game,
        num_envs: int = 1,
        num_players: int | None = None,
        *,
        opponents: Any = "greedy",
        seat: int | None = None,
        render_mode: str | None = None,
        on_illegal: str = "forfeit",
        **options: Any,
    ) -> None:
        setup = Setup(find_game(game), num_players, options)
        super().__init__(setup, LearnerTables.among(setup, num_envs, opponents, seat, on_illegal), render_mode)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": list(RENDER_MODES), "render_fps": 2}
        self.single_observation_space = box(setup.game.observation)
        self.single_action_space = ActionSpace(setup.game.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Mapping[str, Any] | None = None) -> tuple[np.ndarray, Infos]:
        """`deck` and `dealer` in `options` fix every table's deal, and `reset_mask` picks the tables to deal."""
        self._learner.reset(seed, options, self._rows_to_reset(options))
        if isinstance(seed, int | np.integer):
            VectorEnv.reset(self, seed=int(seed))
        return self._view(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Infos]:
        finished = self._learner.paid.nonzero()[0]
        reward, done, forfeited = self._learner.step(actions)
        self._learner.deal_next(finished)
        observations, infos = self._view(forfeited)
        return observations, reward, done, np.zeros_like(done), infos

    def render(self) -> tuple[Any, ...] | None:
        frames = self._frames(range(self.num_envs))
        return tuple(frames) if self.render_mode in ("ansi", "rgb_array") else None

    def _rows_to_reset(self, options: Any) -> np.ndarray | None:
        if not isinstance(options, Mapping) or options.get("reset_mask") is None:
            return None
        chosen = np.asarray(options["reset_mask"])
        if chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
            raise BarahaError(f"reset_mask must be {self.num_envs} booleans, not {chosen.dtype} {list(chosen.shape)}")
        return chosen.nonzero()[0]

    def _view(self, forfeited: np.ndarray) -> tuple[np.ndarray, Infos]:
        observations, masks = self._learner.show()
        self._show_to_human()
        infos = {"action_mask": masks, "seat": self._learner.seats.copy(), "illegal_action": forfeited}
        # Gymnasium marks, under "_key", which tables have each key.
        return observations, infos | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in infos}
