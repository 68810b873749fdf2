"""The loop that the built-in algorithms share: play whole hands, then take gradient steps on a loss."""

import contextlib
import functools
import inspect
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Literal

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.swa_utils import AveragedModel

from baraha.arguments import read_number
from baraha.bots.bot_file import open_bot_file
from baraha.engine.chance import derive_seed
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.files import user_path
from baraha_training.algorithms.algorithm import Algorithm, Task, Update, setups_of
from baraha_training.algorithms.collection import Behaviour, Collector, Experience
from baraha_training.algorithms.muon import Muon
from baraha_training.algorithms.opponents import Opponents
from baraha_training.bot_files import load_weights
from baraha_training.devices import Threads, check_memory
from baraha_training.networks import make_network, networks_for
from baraha_training.networks.critic import StateCritic
from baraha_training.networks.network import Network, memory_size_of, use_bfloat16
from baraha_training.networks.recurrent import RecurrentNetwork
from baraha_training.settings import Checked

Loss = Callable[[Experience], tuple[Tensor, dict[str, Tensor]]]
# A smaller share of a minibatch spends more time in Python, where threads take turns, than in arithmetic.
_FEWEST_ROWS_A_THREAD = 256
_WEIGHT_DECAY = 0.05
_FEW_CARDS = 13
_ADAM: dict[str, Any] = {"optimizer": "adam", "learning_rate": 2e-3}
_WIDEST_FOR_MUON = 128  # Its steps' time grows with the cube of the width, and at 256 is more than all the rest.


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
    # A bot file whose weights to start from. Its network and width become the defaults.
    start_from: str = ""
    # With "state", values and targets come from a critic that sees every card. The policy never does.
    critic: Literal["own", "state"] = "own"
    optimizer: Literal["adam", "muon"] = "adam"
    # The bot has the mean of the weights over this last share of the budget, since self-play circles a mixed strategy.
    averaging: float = Field(0.0, ge=0, le=1)


class TunedSettings(SelfPlaySettings):
    """What the built-in algorithms start from. Their network is the best that fits the game."""

    # Other defaults for a game of turns with so few cards that its equilibrium is within reach.
    if_few_cards: ClassVar[dict[str, Any]] = {}
    # And for a game in which all seats act at once, where any habit is soon read and answered.
    if_simultaneous: ClassVar[dict[str, Any]] = {"learning_rate": 3e-3, "trace": 0.8}

    width: int = Field(64, ge=8, le=4096)
    batch: int = Field(16_384, ge=16, le=2**22)
    learning_rate: PositiveFloat = 0.01
    trace: float = Field(0.7, ge=0, le=1)
    optimizer: Literal["adam", "muon"] = "muon"


class SelfPlay(Algorithm):
    """An algorithm that plays whole hands, and then takes gradient steps on them. Subclasses give `loss`.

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
        self.network = self._make_network()
        self._mean: Any = AveragedModel(self.network) if settings.averaging else None
        self.policy: nn.Module = self._mean.module if self._mean else self.network
        self._critic = self._placed(StateCritic(task.game, settings.width)) if settings.critic == "state" else None
        self.optimizer = self._make_optimizer(nn.ModuleList(filter(None, [self.network, self._critic])))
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
        self.collector = Collector(
            setups, self.opponents, task.device, self._threads, self.needs_state or bool(self._critic)
        )

    @classmethod
    def _defaults(cls, setups: Sequence[Setup], given: Mapping[str, Any]) -> dict[str, Any]:
        game = setups[0].game
        defaults: dict[str, Any] = {}
        if issubclass(cls.Settings, TunedSettings):
            defaults = {"network": networks_for(game)[0]}
            if game.simultaneous:
                defaults |= cls.Settings.if_simultaneous
            elif cls.Settings.if_few_cards and len(setups[0].faces) <= _FEW_CARDS:
                if defaults["network"] == "odds":  # Its odds are those of the full deck.
                    defaults["network"] = "plays"
                defaults |= cls.Settings.if_few_cards
            if "optimizer" not in given and (read_number(str(given.get("width"))) or 0) > _WIDEST_FOR_MUON:
                defaults |= _ADAM
        if not cls.__module__.startswith("baraha_training."):  # A subclass may take `policy` to be `network`.
            defaults.pop("averaging", None)
        for kind in cls.Settings.__mro__:
            if not kind.__module__.startswith("baraha_training."):  # A subclass's own defaults stand.
                defaults = {
                    name: value for name, value in defaults.items() if name not in inspect.get_annotations(kind)
                }
        if start := given.get("start_from"):
            with contextlib.suppress(BarahaError, KeyError, TypeError):  # `begin` says what is wrong with the file.
                made = open_bot_file(user_path(str(start))).info.made["settings"]
                defaults |= {name: made[name] for name in ("network", "width")}
        return defaults

    @classmethod
    def _from_version_1(cls, settings: dict[str, Any], setups: Sequence[Setup]) -> dict[str, Any]:
        off = {"optimizer": "adam", "floor": 0.0, "critic": "own", "averaging": 0.0, "exploration": 0.0}
        return {name: value for name, value in off.items() if name in cls.Settings.model_fields} | settings

    @abstractmethod
    def loss(self, batch: Experience, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        """What to minimise on a minibatch, and scalars to log by name. `progress` is the share of the budget spent."""

    def behaviour(self, progress: float) -> nn.Module:
        """The policy that collects experience."""
        return self.network if self._mean else self.policy

    def prepare(self, experience: Experience, progress: float) -> Experience:
        """A whole batch as it is to be learned from: the place to change its targets."""
        return experience

    def predict(self, batch: Experience, network: nn.Module | None = None) -> tuple[Tensor, Tensor]:
        """The network's logits [N, A] and values [N] for a minibatch. This serves a recurrent one too."""
        network = network or self.network
        if isinstance(network, RecurrentNetwork):
            return network.over_hands(batch.observation, batch.mask, batch.step)
        return network(batch.observation, batch.mask)

    def begin(self) -> None:
        if self.settings.start_from:
            load_weights(self.policy, user_path(self.settings.start_from))
            if self._mean:
                self.network.load_state_dict(self._mean.module.state_dict())

    def update(self, number: int, progress: float) -> Update:
        seed = derive_seed(self.task.seed, "update", number)
        experience = self._collect(self.behaviour(progress), progress, seed)
        if self._critic:
            experience = experience._with(own_value=experience.value)
            experience = experience._replace(value=self._for_all(experience, self._state_value))
            experience = experience._with_targets(self.settings.trace)

        def loss_of(batch: Experience) -> tuple[Tensor, dict[str, Tensor]]:
            loss, logged = self.loss(batch, progress)
            if not self._critic:
                return loss, logged
            critic_error = (self._state_value(batch) - batch._value_target).square().mean()
            return loss + critic_error, logged | {"critic_error": critic_error}

        figures = self._descend(self.prepare(experience, progress), loss_of, self.optimizer, progress, seed)
        self._average(progress)
        return Update(len(experience.action), figures | {"reward": self.collector.reward})

    def _average(self, progress: float) -> None:
        if self._mean:
            if progress < 1 - self.settings.averaging:
                self._mean.n_averaged.zero_()
            self._mean.update_parameters(self.network)

    def _make_network(self) -> Network:
        return self._placed(make_network(self.settings.network, self.task.game, self.settings.width))

    def _placed(self, network: Network) -> Network:
        if self.settings.precision == "bfloat16":
            use_bfloat16(network)
        return network.to(self.task.device)

    def _make_optimizer(self, network: nn.Module) -> Optimizer:
        if self.settings.optimizer == "muon":
            return Muon(network, self.settings.learning_rate, _WEIGHT_DECAY)
        return torch.optim.Adam(network.parameters(), self.settings.learning_rate, eps=1e-5, fused=True)

    def _collect(self, behaviour: Behaviour, progress: float, seed: int) -> Experience:
        if self._threads.count > 1:
            torch.set_num_threads(1)
        self.opponents.remember(self.policy, progress, seed)
        return self.collector.collect(behaviour, self.settings.batch, self.settings.trace, seed)

    def _state_value(self, batch: Experience) -> Tensor:
        assert self._critic is not None
        return batch._other("own_value") + self._critic(
            batch.observation, batch.state, batch.seat, batch._other("players")
        )

    def _parts(self, experience: Experience, count: int, generator: torch.Generator) -> Sequence[Tensor]:
        return experience._shuffled(count, self.whole_hands or memory_size_of(self.network) > 0, generator)

    def _for_all(self, experience: Experience, figure: Callable[[Experience], Any]) -> Tensor:
        """A figure for each decision, with no gradient."""
        parts = self._parts(experience, -(-len(experience.action) // self.settings.minibatch), torch.Generator())
        found = self._threads.map(torch.no_grad()(lambda rows: figure(experience._take(rows))), parts)
        return torch.cat(found).index_select(0, torch.cat([*parts]).argsort().to(found[0].device))

    def _descend(
        self, experience: Experience, loss_of: Loss, optimizer: Optimizer, progress: float, seed: int
    ) -> dict[str, float]:
        """Take a step for each minibatch of each epoch, and return the means of the figures logged."""
        for group in optimizer.param_groups:
            group["lr"] = self.settings.learning_rate * (1 - progress)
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
            parts = self._parts(experience, steps * shares, generator)
            for first in range(0, len(parts), shares):
                optimizer.zero_grad()
                gradients, logged = zip(*self._threads.map(gradient, parts[first : first + shares]), strict=True)
                for each, *summands in zip(weights, *gradients, strict=True):
                    each.grad = functools.reduce(torch.add, summands)
                nn.utils.clip_grad_norm_(weights, settings.max_gradient_norm)
                optimizer.step()
                figures += [{name: value.detach() for name, value in each.items()} for each in logged]
        return {name: float(torch.stack([each[name] for each in figures]).mean()) for name in figures[0]}

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._stateful_parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._stateful_parts().items():
            part.load_state_dict(state[name])

    def _stateful_parts(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in ("network", "optimizer", "opponents", "collector")}
        return parts | {name: part for name, part in [("state_critic", self._critic), ("mean", self._mean)] if part}
