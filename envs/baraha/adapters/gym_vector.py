"""Gymnasium's vector form, on the batch engine. By default a finished table is dealt again in the next step."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from baraha.adapters.learner_tables import LearnerTables
from baraha.adapters.many_tables import ManyTables
from baraha.adapters.one_table import RENDER_MODES
from baraha.adapters.spaces import ActionSpace, box
from baraha.engine.checks import one_of
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import find_game

Infos = dict[str, Any]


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
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        setup = Setup(find_game(game), num_players, options)
        super().__init__(setup, LearnerTables.among(setup, num_envs, opponents, seat, on_illegal), render_mode)
        modes = [mode.value for mode in AutoresetMode]
        named = autoreset_mode.value if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        self.autoreset_mode = AutoresetMode(one_of("autoreset_mode", named, modes))
        self.metadata = {"autoreset_mode": self.autoreset_mode, "render_modes": list(RENDER_MODES), "render_fps": 2}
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
        endings = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            finished = done.nonzero()[0]
            endings = self._endings(done, forfeited) if len(finished) else {}
        if self.autoreset_mode != AutoresetMode.DISABLED:
            self._learner.deal_next(finished)
        observations, infos = self._view(forfeited)
        return observations, reward, done, np.zeros_like(done), infos | endings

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
        return observations, self._infos(masks, forfeited, np.ones(self.num_envs, np.bool_))

    def _endings(self, done: np.ndarray, forfeited: np.ndarray) -> Infos:
        """The last view of the hands that are about to be dealt over."""
        observations, masks = self._learner.show()
        last = np.full(self.num_envs, None, object)
        for row in done.nonzero()[0]:
            last[row] = observations[row]
        return _marked({"final_obs": last, "final_info": self._infos(masks, forfeited.copy(), done)}, done)

    def _infos(self, masks: np.ndarray, forfeited: np.ndarray, present: np.ndarray) -> Infos:
        return _marked({"action_mask": masks, "seat": self._learner.seats.copy(), "illegal_action": forfeited}, present)


def _marked(infos: Infos, present: np.ndarray) -> Infos:
    """Gymnasium marks, under "_key", which tables have each key."""
    return infos | {f"_{key}": present.copy() for key in infos}
