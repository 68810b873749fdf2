"""`beginner` and `casual`: the champion, slipping now and then into a novice's move."""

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


class LevelBot(PolicyBot):
    """The game's `with_slips` says what a slip is."""

    def __init__(self, name: str, champion: NetworkBot, seed: int, deterministic: bool) -> None:
        super().__init__(name, champion.setup, seed, deterministic)
        self.state_dtype = champion.state_dtype
        self._champion = champion
        self._greedy = BaselineBot("greedy", champion.setup)

    def policy(self, decisions: Decisions, state: State, context: Context) -> tuple[np.ndarray, State]:
        assert self.game.with_slips is not None  # Every game that has a champion has this.
        champion, next_state = self._champion.policy(decisions, state, context)
        greedy = self._greedy.probabilities(decisions.observation, decisions.mask)
        return self.game.with_slips(champion, greedy, decisions.mask, SLIPS[self.name]), next_state

    def at(self, setup: Setup, deterministic: bool | None = None) -> Self:
        moved = super().at(setup, deterministic)
        moved._champion = self._champion.at(setup)
        moved._greedy = self._greedy.at(setup)
        return moved

    def describe_policy(self) -> str:
        return f"{self.name}, slipping {SLIPS[self.name]:g} from ({self._champion.identity})"

    @property
    def files(self) -> list[Path]:
        return self._champion.files
