"""The loop that the built-in algorithms share: play whole hands, then take gradient steps on a loss."""

import functools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn
from torch.optim import Optimizer

from baraha.engine.chance import derive_seed
from baraha.files import user_path
from baraha_training.algorithms.algorithm import Algorithm, Task, Update, setups_of
from baraha_training.algorithms.collection import Collector, Experience
from baraha_training.algorithms.opponents import Opponents
from baraha_training.devices import Threads, check_memory
from baraha_training.export import load_weights
from baraha_training.networks import make_network
from baraha_training.networks.network import Layers
from baraha_training.settings import Checked

Loss = Callable[[Experience], tuple[Tensor, dict[str, Tensor]]]
# A smaller share of a minibatch spends more time in Python, where threads take turns, than in arithmetic.
_FEWEST_ROWS_A_THREAD = 256


class SelfPlaySettings(Checked):
    """The settings of `SelfPlay`, as a Pydantic model. Subclass it to add your own, each with a default."""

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
    # GAE's lambda, also accepted as `gae_lambda`: 1 waits for the hand's reward, and less trusts the seat's next value.
    trace: float = Field(0.8, ge=0, le=1)
    # How often each kind of table is played: "self", "past", "mixed" or any bot.
    opponents: dict[str, NonNegativeFloat] = Field(default_factory=lambda: {"self": 1.0})
    pool_size: int = Field(10, ge=1, le=1000)
    # A bot file of the same network and width, whose weights to start from.
    start_from: str = ""


class SelfPlay(Algorithm):
    """An algorithm that plays whole hands, and then takes steps of Adam on them. Subclasses give `loss`.

    Attributes:
        network: Maps observations int8 [B, D] and masks int8 [B, A] to logits [B, A] and values [B].
        needs_state: Set it to get `Experience.state`, for a critic that sees every card.
        whole_hands: Set it to get each seat's decisions of a hand together and in order, for a recurrent policy.
        thread_safe: Set it if `loss` and the policies change nothing and draw nothing at random. Each thread then
            plays its own hands, and `loss` gets one share of a minibatch on each.
    """

    Settings: ClassVar[type[Checked]] = SelfPlaySettings
    needs_state = False
    whole_hands = False
    thread_safe = False

    def __init__(self, task: Task, settings: Any) -> None:
        super().__init__(task, settings)
        self.network = make_network(settings.network, task.game, settings.width).to(task.device)
        for module in self.network.modules():
            if isinstance(module, Layers):
                module.halved = settings.precision == "bfloat16"
                module.sparse = self.thread_safe and not module.halved
        self.policy: nn.Module = self.network
        self.optimizer = torch.optim.Adam(self.network.parameters(), settings.learning_rate, eps=1e-5, fused=True)
        setups = setups_of(task)
        game = task.game
        size = 2 * (game.observation.size + 5 * game.num_actions + 48) * settings.batch
        size += (
            16
            * sum(each.out_features for each in self.network.modules() if isinstance(each, nn.Linear))
            * min(settings.batch, settings.minibatch)
        )
        check_memory(size, "an update", "lower batch, minibatch or width")
        self._threads = Threads(task.threads if self.thread_safe and task.device.type == "cpu" else 1)
        self.opponents = Opponents(setups, settings.opponents, settings.pool_size, task.objects)
        self.collector = Collector(setups, self.opponents, task.device, self._threads, self.needs_state)

    @abstractmethod
    def loss(self, batch: Experience, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        """What to minimise on a minibatch, and scalars to log by name. `progress` is the share of the budget spent."""

    def behaviour(self, progress: float) -> nn.Module:
        """The policy that collects experience."""
        return self.policy

    def begin(self) -> None:
        if self.settings.start_from:
            load_weights(self.policy, user_path(self.settings.start_from))

    def update(self, number: int, progress: float) -> Update:
        settings, seed = self.settings, derive_seed(self.task.seed, "update", number)
        if self._threads.count > 1:
            torch.set_num_threads(1)
        self.opponents.remember(self.policy, progress, seed)
        experience = self.collector.collect(self.behaviour(progress), settings.batch, settings.trace, seed)
        for group in self.optimizer.param_groups:
            group["lr"] = settings.learning_rate * (1 - progress)
        figures = self._descend(experience, lambda batch: self.loss(batch, progress), self.optimizer, seed)
        return Update(len(experience.action), figures)

    def _descend(self, experience: Experience, loss_of: Loss, optimizer: Optimizer, seed: int) -> dict[str, float]:
        """Take a step for each minibatch of each epoch, and return the means of the figures logged."""
        settings, weights = self.settings, [each for group in optimizer.param_groups for each in group["params"]]
        weights = [each for each in weights if each.requires_grad]
        steps = max(1, round(len(experience.action) / settings.minibatch))
        shares = max(1, min(self._threads.count, len(experience.action) // steps // _FEWEST_ROWS_A_THREAD))
        generator = torch.Generator().manual_seed(seed)

        def gradient(rows: Tensor) -> tuple[Sequence[Tensor | None], dict[str, Tensor]]:
            loss, logged = loss_of(experience._take(rows))
            if shares == 1:  # This also reaches weights that a subclass steps by itself.
                loss.backward()
                return [each.grad for each in weights], logged
            return torch.autograd.grad(loss / shares, weights, materialize_grads=True), logged

        figures = []
        for _ in range(settings.epochs):
            parts = experience._shuffled(steps * shares, self.whole_hands, generator)
            for first in range(0, len(parts), shares):
                optimizer.zero_grad()
                gradients, logged = zip(*self._threads.map(gradient, parts[first : first + shares]), strict=True)
                for each, *summands in zip(weights, *gradients, strict=True):
                    each.grad = functools.reduce(torch.add, summands)
                nn.utils.clip_grad_norm_(
                    self.network.parameters() if optimizer is self.optimizer else weights, settings.max_gradient_norm
                )
                optimizer.step()
                figures += [{name: value.detach() for name, value in each.items()} for each in logged]
        return {name: float(torch.stack([each[name] for each in figures]).mean()) for name in figures[0]}

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._stateful_parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._stateful_parts().items():
            part.load_state_dict(state[name])

    def _stateful_parts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("network", "optimizer", "opponents", "collector")}
