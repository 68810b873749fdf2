"""What every vector environment offers, whichever library's interface it wears."""

import copy
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from baraha.adapters.learner_tables import LearnerTables
from baraha.adapters.one_table import OneTable
from baraha.engine.describing import Describing
from baraha.engine.setup import Setup


class ManyTables(Describing):
    def __init__(self, setup: Setup, learner: LearnerTables, render_mode: str | None) -> None:
        self._viewer = OneTable(setup, render_mode, "raise")
        self.render_mode = self._viewer.render_mode
        self.num_envs = len(learner.rows)
        self._setup = setup
        self._learner = learner

    def action_masks(self) -> np.ndarray:
        """The learner's legal actions at each table, as int8 [N, A]."""
        return self._learner.masks()

    def state(self) -> np.ndarray:
        """The full-information view of each table, for centralised critics."""
        return self._learner.states()

    def copy(self) -> Self:
        """An independent copy that goes on exactly as this one would, later deals included."""
        return copy.deepcopy(self)

    def _frames(self, rows: Iterable[int]) -> list[Any]:
        frames = []
        for row in rows:
            self._viewer._hand = self._learner.hand_at(row)
            frames.append(self._viewer.render())
        return frames

    def _show_to_human(self) -> None:
        if self.render_mode == "human":
            self._frames(range(self.num_envs))
