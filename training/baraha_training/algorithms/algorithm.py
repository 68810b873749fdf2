"""What a learning algorithm provides. The run around it does the budget, checkpoints, logs and export."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import torch
from torch import nn

from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha_training.settings import Checked


@dataclass(frozen=True)
class Task:
    """What to train on. `baraha.batch(task.game, num_players=size, **task.options)` gives tables of one size."""

    game: Game
    players: tuple[int, ...]  # the table sizes; one that is named twice is to be played twice as often
    options: Mapping[str, Any]  # the game's
    seed: int
    device: torch.device
    threads: int = 1  # how many CPU threads it may use
    objects: Mapping[str, Any] = field(default_factory=dict)  # that the caller gave, by their names in the settings


def setups_of(task: Task) -> list[Setup]:
    by_size = {players: Setup(task.game, players, task.options) for players in set(task.players)}
    return [by_size[players] for players in task.players]


class Update(NamedTuple):
    """What one call of `Algorithm.update` did."""

    decisions: int  # how many it learned from
    metrics: dict[str, float]


class Algorithm(ABC):
    """A learning algorithm. Subclass it and give `policy`, `update`, `state_dict` and `load_state_dict`.

    Most methods that learn from self-play need only a loss: see `SelfPlay`.
    """

    # A model of its settings, each with a default.
    Settings: ClassVar[type[Checked]] = Checked
    # Maps observations int8 [B, D] and masks int8 [B, A] to logits [B, A] and values [B]. It becomes the bot file.
    policy: nn.Module

    def __init__(self, task: Task, settings: Any) -> None:
        self.task = task
        self.settings = settings

    @classmethod
    def _defaults(cls, setups: Sequence[Setup], given: Mapping[str, Any]) -> dict[str, Any]:
        """The settings whose defaults depend on the game, or on those given."""
        return {}

    @classmethod
    def _from_version_1(cls, settings: dict[str, Any], setups: Sequence[Setup]) -> dict[str, Any]:
        """The settings that mean today what these meant in a run of format 1."""
        return settings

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
