"""The loop that the built-in algorithms share: play whole hands, then take gradient steps on a loss."""

import functools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from baraha.engine.chance import derive_seed
from baraha.engine.setup import Setup
from baraha.files import user_path
from baraha_training.algorithms.algorithm import Algorithm, Task, Update, setups_of
from baraha_training.algorithms.averaging import WeightAverage
from baraha_training.algorithms.collection import NO_EXPLORATION, Behaviour, Collector, Exploration
from baraha_training.algorithms.experience import Experience, Rows, shuffled_parts
from baraha_training.algorithms.opponents import Opponents
from baraha_training.algorithms.optimization import gradient_step, make_optimizer, mean_metrics
from baraha_training.algorithms.settings import AlgorithmSettings, SelfPlaySettings
from baraha_training.devices import check_update_memory
from baraha_training.networks import make_network
from baraha_training.networks.critic import StateCritic
from baraha_training.networks.network import memory_size_of, use_bfloat16
from baraha_training.networks.running import over_hands

R = TypeVar("R", bound=Rows)
Loss = tuple[Tensor, dict[str, Tensor]]  # What to minimise, and scalars to log by name.
# The methods in which a subclass could keep state of its own.
_STATEFUL_METHODS = (
    *("__init__", "begin", "update", "collect", "prepare", "optimize"),
    *("state_dict", "load_state_dict", "stateful_parts"),
)


class SelfPlay(Algorithm):
    """An algorithm that plays whole hands, and then takes gradient steps on them. Subclasses give `loss`.

    Attributes:
        network: What is trained. It maps observations int8 [B, D] and masks int8 [B, A] to masked logits [B, A] and
            values [B].
        optimizer: The network's optimizer.
        weight_average: What keeps the mean of the network's weights, for the setting `averaging`.
        policy: What becomes the bot: `network`, or with the setting `averaging` a copy that holds its mean weights.
        needs_state: Set it to get `Experience.state`, for a critic that sees every card.
        whole_hands: Set it to get each seat's decisions of a hand together and in order, for a recurrent policy.
        thread_safe: Set it to train on every core. Each process then has a copy of the algorithm, plays its share of
            the hands, and gets its share of each minibatch, and the gradients are averaged. Any state of your own
            must stay equal on every process. So base it on what `optimize` returns, which is a mean over all of them,
            or combine measurements with `self.task.ranks.sum`. A subclass inherits this flag unless it overrides
            `__init__`, `begin`, `update`, `collect`, `prepare`, `optimize` or the methods that save its state.
    """

    Settings: ClassVar[type[AlgorithmSettings]] = SelfPlaySettings
    needs_state = False
    whole_hands = False
    thread_safe = False

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        nearest = next(base for base in cls.__mro__ if vars(base).keys() & {"thread_safe", *_STATEFUL_METHODS})
        cls.thread_safe = vars(nearest).get("thread_safe", False)

    def __init__(self, task: Task, settings: Any) -> None:
        super().__init__(task, settings)
        self.network = self.make_network()
        check_update_memory(task.game, self.network, settings.batch, settings.minibatch)
        self.weight_average = WeightAverage(self.network, settings.averaging) if settings.averaging else None
        self.policy = self.weight_average.module if self.weight_average else self.network

        trained = nn.ModuleList([self.network])
        self.state_critic = None
        if settings.critic == "state":
            self.state_critic = self._on_device(StateCritic(task.game, settings.width))
            trained.append(self.state_critic)
        self.optimizer = self.make_optimizer(trained)

        setups = setups_of(task)
        self.opponents = self._make_opponents(setups)
        states = self.needs_state or self.state_critic is not None
        self.collector = Collector(setups, self.opponents, task.device, states, task.ranks)

    def update(self, number: int, progress: float) -> Update:
        """Collect a batch with its returns, and take a gradient step on the loss of each minibatch."""
        experience = self.collect(self.behaviour(progress), number, progress)
        if self.state_critic is not None:
            informed_value = self.evaluate(experience, self._state_value)
            experience = experience.replace(value=informed_value).with_returns(self.settings.gae_lambda)
        experience = self.prepare(experience, progress)

        loss = functools.partial(self._loss_with_critic, progress=progress)
        metrics = self.optimize(experience, loss, self.optimizer, number, progress)
        if self.weight_average is not None:
            self.weight_average.follow(self.network, progress)

        metrics["explained_variance"] = _explained_variance(experience)
        metrics["reward"] = self.collector.mean_reward
        return Update(self.collector.decisions, metrics)

    # What a subclass gives or changes

    @abstractmethod
    def loss(self, batch: Experience, progress: float) -> Loss:
        """What to minimise on a minibatch, and scalars to log by name. `progress` is the share of the budget spent."""

    def behaviour(self, progress: float) -> nn.Module:
        """The policy that collects experience."""
        return self.policy if self.weight_average is None else self.network

    def exploration(self, progress: float) -> Exploration:
        """How often collecting takes a uniform action instead. A loss must then use `Experience.weight`."""
        return NO_EXPLORATION

    def prepare(self, experience: Experience, progress: float) -> Experience:
        """Change a whole batch before learning: `replace` its targets, or return a subclass with more fields."""
        return experience

    def set_learning_rate(self, optimizer: Optimizer, progress: float) -> None:
        """Called before each update's steps. In every group, the rate falls linearly from the setting to 0."""
        for group in optimizer.param_groups:
            group["lr"] = self.settings.learning_rate * (1 - progress)

    def stateful_parts(self) -> dict[str, Any]:
        """All that a checkpoint holds, by name: anything with `state_dict` and `load_state_dict`.

        After each update, the torch modules among them are copied from rank 0 to the other processes. To save a plain
        number, it is simpler to extend `state_dict` and `load_state_dict`.
        """
        parts = {
            "network": self.network,
            "optimizer": self.optimizer,
            "opponents": self.opponents,
            "collector": self.collector,
            "state_critic": self.state_critic,
            "mean": self.weight_average,
        }
        return {name: part for name, part in parts.items() if part is not None}

    # What a subclass uses

    def make_network(self) -> nn.Module:
        """A new network, as the settings describe it."""
        name, task = self.settings.network, self.task
        return self._on_device(make_network(task.objects.get(name, name), task.game, self.settings.width))

    def make_optimizer(self, network: nn.Module) -> Optimizer:
        """A new optimizer for a network, as the settings describe it."""
        return make_optimizer(network, self.settings)

    def collect(self, behaviour: Behaviour, number: int, progress: float) -> Experience:
        """This process's share of the batch of update `number`.

        `behaviour` is a policy, or a dict of policies and their probabilities, of which each seat draws one a hand.
        """
        settings, seed = self.settings, derive_seed(self.task.seed, "update", number)
        self.opponents.remember(self.policy, progress, seed)
        return self.collector.collect(behaviour, settings.batch, settings.gae_lambda, seed, self.exploration(progress))

    def predict(self, batch: Experience, network: nn.Module | None = None) -> tuple[Tensor, Tensor]:
        """The network's masked logits [N, A] and values [N] for a minibatch. This serves a recurrent one too."""
        network = self.network if network is None else network
        if memory_size_of(network):
            return over_hands(network, batch.observation, batch.mask, batch.step)
        return network(batch.observation, batch.mask)

    def evaluate(self, data: R, function: Callable[[R], Tensor]) -> Tensor:
        """`function` of every row, in the rows' order. It runs a minibatch at a time, with no gradient."""
        count = -(-len(data) // self.settings.minibatch)
        parts = [rows for rows in shuffled_parts(data, count, self._keeps_hands_whole, torch.Generator()) if len(rows)]
        with torch.no_grad():
            results = torch.cat([function(data.take(rows)) for rows in parts])
        return results.index_select(0, torch.cat(parts).argsort().to(results.device))

    def optimize(
        self, data: R, loss: Callable[[R], Loss], optimizer: Optimizer, number: int, progress: float
    ) -> dict[str, float]:
        """Take a gradient step for each minibatch of each epoch, and return the means of what `loss` logged.

        The gradients and the means are over all processes.
        """
        settings, ranks = self.settings, self.task.ranks
        self.set_learning_rate(optimizer, progress)
        # Whole hands give each process a different number of rows, but all must take the same number of steps.
        steps = max(1, round(int(ranks.sum(torch.tensor([len(data)]))) / settings.minibatch))
        generator = torch.Generator().manual_seed(derive_seed(self.task.seed, "minibatches", number, ranks.rank))

        logged = []
        for _ in range(settings.epochs):
            for rows in shuffled_parts(data, steps, self._keeps_hands_whole, generator):
                optimizer.zero_grad()
                if len(rows):
                    value, metrics = loss(data.take(rows))
                    value.backward()
                    logged.append(metrics)
                gradient_step(optimizer, settings.max_gradient_norm, ranks)
        return mean_metrics(logged, ranks)

    # Starting and resuming

    def begin(self) -> None:
        if self.settings.start_from:
            from baraha_training.bot_files import load_weights  # ONNX is slow to import, and few runs need it here.

            load_weights(self.policy, user_path(self.settings.start_from))
            if self.weight_average is not None:
                self.network.load_state_dict(self.weight_average.module.state_dict())

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self.stateful_parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self.stateful_parts().items():
            part.load_state_dict(state[name])

    @property
    def _keeps_hands_whole(self) -> bool:
        return self.whole_hands or memory_size_of(self.network) > 0

    def _make_opponents(self, setups: Sequence[Setup]) -> Opponents:
        settings = self.settings
        first, span = settings.first_opponents, settings.opponents_span
        return Opponents(setups, settings.opponents, settings.pool_size, self.task.objects, first, span)

    def _on_device(self, network: nn.Module) -> nn.Module:
        if self.settings.precision == "bfloat16":
            use_bfloat16(network)
        return network.to(self.task.device)

    def _state_value(self, batch: Experience) -> Tensor:
        """The state critic learns only what the hidden cards add to the policy's own value."""
        assert self.state_critic is not None
        return batch.old_value + self.state_critic(batch.observation, batch.state, batch.seat, batch.players)

    def _loss_with_critic(self, batch: Experience, progress: float) -> Loss:
        loss, metrics = self.loss(batch, progress)
        if self.state_critic is None:
            return loss, metrics
        critic_error = (self._state_value(batch) - (batch.target - batch.cost)).square().mean()
        return loss + critic_error, metrics | {"critic_error": critic_error}


def _explained_variance(experience: Experience) -> float:
    """1 - Var(target - value) / Var(target): 1 for perfect values, and 0 for ones no better than a constant."""
    return float(1 - experience.advantage.var(correction=0) / (experience.target.var(correction=0) + 1e-8))
