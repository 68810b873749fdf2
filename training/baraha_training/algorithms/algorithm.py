"""What a learning algorithm provides. The run around it does the budget, checkpoints, logs and export."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import torch
from torch import nn

from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha_training.settings_file import Checked


@dataclass(frozen=True)
class Task:
    """What to train on. `baraha.batch(task.game, num_players=size, **task.options)` gives tables of one size."""

    game: Game
    players: tuple[int, ...]  # the table sizes; one that is named twice is to be played twice as often
    options: Mapping[str, Any]  # the game's
    seed: int
    device: torch.device


def setups_of(task: Task) -> list[Setup]:
    return [Setup(task.game, players, task.options) for players in task.players]


class Update(NamedTuple):
    decisions: int  # how many it learned from
    metrics: dict[str, float]


class Algorithm(ABC):
    # A model of its settings, each with a default.
    Settings: ClassVar[type[Checked]] = Checked
    # Maps observations int8 [B, D] and masks int8 [B, A] to logits [B, A] and values [B]. It becomes the bot file.
    policy: nn.Module

    def __init__(self, task: Task, settings: Any) -> None:
        self.task = task
        self.settings = settings

    def begin(self) -> None:  # noqa: B027 (optional)
        """Called for a new run, but not before `load_state_dict`: the place to read files that may later be gone."""

    @abstractmethod
    def update(self, number: int, progress: float) -> Update:
        """Collect some play and learn from it. `progress` is the share of the budget already spent.

        Torch's global generator is seeded from `number` before each call, so what is drawn from it resumes exactly.
        """

    @abstractmethod
    def state_dict(self) -> dict[str, Any]:
        """All that a resumed run needs, as tensors and plain values."""

    @abstractmethod
    def load_state_dict(self, state: dict[str, Any]) -> None: ...
