"""`beginner` and `casual`: the champion, slipping now and then to a lesser move."""

from pathlib import Path
from typing import Self

import numpy as np

from baraha.bots.baselines import BaselineBot
from baraha.bots.bot import PolicyBot, State
from baraha.bots.context import Context
from baraha.bots.network import NetworkBot
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions

# How often each slips, where it has a choice.
SLIPS = {"beginner": 0.45, "casual": 0.15}
_SHARES = np.array([0, 2, 1], np.float32)  # of a slip, by the champion's order of preference


class LevelBot(PolicyBot):
    def __init__(self, name: str, champion: NetworkBot, seed: int, deterministic: bool) -> None:
        super().__init__(name, champion.setup, seed, deterministic)
        self._champion, self.state_dtype = champion, champion.state_dtype

    def policy(self, decisions: Decisions, state: State, context: Context) -> tuple[np.ndarray, State]:
        best, next_state = self._champion.policy(decisions, state, context)
        return self._with_slips(best, decisions.observation, decisions.mask), next_state

    def _with_slips(self, best: np.ndarray, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        # In 1-2-3 Pass a second choice breaks up a set and stalls the round. A novice's fault is to stare at the cards.
        if self.game.simultaneous:
            looking = BaselineBot("greedy", self.setup).probabilities(observations, masks)
            return best + SLIPS[self.name] * (looking - best)
        slips = np.zeros(masks.shape, np.float32)
        order = np.where(masks, -best, 1).argsort(axis=1, kind="stable")[:, : len(_SHARES)]
        np.put_along_axis(slips, order, _SHARES, axis=1)
        total = (slips := slips * (masks != 0)).sum(axis=1, keepdims=True)
        return np.where(total > 0, best + SLIPS[self.name] * (slips / total.clip(min=1) - best), best)

    def at(self, setup: Setup, deterministic: bool | None = None) -> Self:
        moved = super().at(setup, deterministic)
        moved._champion = self._champion.at(setup)
        return moved

    def describe_policy(self) -> str:
        return f"{self.name}, slipping {SLIPS[self.name]:g} from ({self._champion.identity})"

    @property
    def files(self) -> list[Path]:
        return self._champion.files
