"""The loop that the built-in algorithms share: play whole hands, then take gradient steps on a loss."""

from abc import abstractmethod
from typing import Any, ClassVar, Literal

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from baraha.engine.chance import derive_seed
from baraha.user_files import user_path
from baraha_training.algorithms.algorithm import Algorithm, Task, Update, setups_of
from baraha_training.collection import Collector, Experience
from baraha_training.devices import has_quick_bfloat16
from baraha_training.export import load_weights
from baraha_training.networks import make_network
from baraha_training.networks.network import Layers
from baraha_training.opponents import Opponents
from baraha_training.settings_file import Checked


class SelfPlaySettings(Checked):
    network: str = "auto"
    width: int = Field(256, ge=8, le=4096)
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    # Each update plays about this many decisions, as whole hands.
    batch: int = Field(32_768, ge=16, le=2**22)
    minibatch: int = Field(2048, ge=16)
    epochs: int = Field(1, ge=1, le=100)
    # Falls in a straight line to 0 over the budget.
    learning_rate: PositiveFloat = 2e-3
    max_gradient_norm: PositiveFloat = 0.5
    # Lambda of the returns: 1 waits for the hand's reward, and less trusts the value of the seat's next decision.
    trace: float = Field(0.8, ge=0, le=1)
    # How often each kind of table is played: "self", "past", "mixed" or any bot.
    opponents: dict[str, NonNegativeFloat] = Field(default_factory=lambda: {"self": 1.0})
    pool_size: int = Field(10, ge=1, le=1000)
    # A bot file of the same network and width, whose weights to start from.
    start_from: str = ""


class SelfPlay(Algorithm):
    """Subclasses give `loss`."""

    Settings: ClassVar[type[Checked]] = SelfPlaySettings

    def __init__(self, task: Task, settings: Any) -> None:
        super().__init__(task, settings)
        self.network = make_network(settings.network, task.game, settings.width).to(task.device)
        halved = has_quick_bfloat16(task.device) if settings.precision == "auto" else settings.precision == "bfloat16"
        for module in self.network.modules():
            if isinstance(module, Layers):
                module.halved = halved
        self.policy: nn.Module = self.network
        self.optimizer = torch.optim.Adam(self.network.parameters(), settings.learning_rate, eps=1e-5, fused=True)
        setups = setups_of(task)
        self.opponents = Opponents(setups, settings.opponents, settings.pool_size)
        self.collector = Collector(setups, self.opponents, task.device)

    @abstractmethod
    def loss(self, batch: Experience, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        """What to minimise on a minibatch, and figures to log."""

    def behaviour(self, progress: float) -> nn.Module:
        """The policy that collects experience."""
        return self.policy

    def begin(self) -> None:
        if self.settings.start_from:
            load_weights(self.policy, user_path(self.settings.start_from))

    def update(self, number: int, progress: float) -> Update:
        settings = self.settings
        self.opponents.remember(self.policy, progress)
        seed = derive_seed(self.task.seed, "update", number)
        experience = self.collector.collect(self.behaviour(progress), settings.batch, settings.trace, seed)
        for group in self.optimizer.param_groups:
            group["lr"] = settings.learning_rate * (1 - progress)
        figures = []
        for _ in range(settings.epochs):
            for batch in experience.minibatches(settings.minibatch):
                loss, logged = self.loss(batch, progress)
                self.optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(self.network.parameters(), settings.max_gradient_norm, foreach=True)
                self.optimizer.step()
                figures.append({name: value.detach() for name, value in logged.items()})
        means = {name: float(torch.stack([each[name] for each in figures]).mean()) for name in figures[0]}
        return Update(len(experience.action), means)

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._stateful_parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._stateful_parts().items():
            part.load_state_dict(state[name])

    def _stateful_parts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("network", "optimizer", "opponents", "collector")}
