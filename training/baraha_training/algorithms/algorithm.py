"""What a learning algorithm provides. The run around it does the budget, checkpoints, logs and export."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import torch
from torch import nn

from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha_training.algorithms.settings import AlgorithmSettings
from baraha_training.parallel.ranks import Ranks


@dataclass(frozen=True)
class Task:
    """What to train on. `baraha.batch(task.game, num_players=size, **task.options)` gives tables of one size.

    Attributes:
        game: The game.
        players: The table sizes. One that is named twice is to be played twice as often.
        options: The game's options.
        seed: The run's seed.
        device: Where the networks are to run.
        threads: How many CPU threads this process may use.
        ranks: The processes that share each update. There is only one, unless a `SelfPlay` is `thread_safe`. Use it
            only inside `update`: before that the others may not have joined.
    """

    game: Game
    players: tuple[int, ...]
    options: Mapping[str, Any]
    seed: int
    device: torch.device
    threads: int = 1
    ranks: Ranks = field(default_factory=Ranks)
    objects: Mapping[str, Any] = field(
        default_factory=dict
    )  # Those that the caller gave, by their names in the settings.


def setups_of(task: Task) -> list[Setup]:
    """A setup for each entry of `task.players`."""
    by_size = {players: Setup(task.game, players, task.options) for players in set(task.players)}
    return [by_size[players] for players in task.players]


class Update(NamedTuple):
    """What one call of `Algorithm.update` did: how many `decisions` it learned from, and `metrics` to log by name."""

    decisions: int
    metrics: dict[str, float]


class Algorithm(ABC):
    """A learning algorithm. Subclass it and define `policy`, `update`, `state_dict` and `load_state_dict`.

    Most methods that learn from self-play need only a loss: see `SelfPlay`.

    Attributes:
        Settings: A Pydantic model of its settings, each with a default.
        settings: This run's values of them.
        task: What to train on.
        policy: What becomes the bot file. It maps observations int8 [B, D] and masks int8 [B, A] to logits [B, A] and
            values [B]. As for `export_policy`, it may take only float32 observations, or return only logits.
    """

    Settings: ClassVar[type[AlgorithmSettings]] = AlgorithmSettings
    policy: nn.Module

    def __init__(self, task: Task, settings: Any) -> None:
        self.task = task
        self.settings = settings

    def begin(self) -> None:  # noqa: B027 (optional)
        """Called once for a new run, and not for a resumed one: the place to read files that may later be gone."""

    @abstractmethod
    def update(self, number: int, progress: float) -> Update:
        """Collect some play and learn from it. `number` counts updates, and `progress` is the budget's share spent.

        The global generators of torch and NumPy are seeded before each call, from the run's seed, `number` and
        this process's rank. So what is drawn from them resumes exactly, and differs between processes.
        """

    @abstractmethod
    def state_dict(self) -> dict[str, Any]:
        """All that a resumed run needs, as tensors, numbers and strings in dicts and lists."""

    @abstractmethod
    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore what `state_dict` returned."""
