"""Deep Monte Carlo, as in DouZero (Zha et al. 2021).

Play epsilon-greedily on action values, and move the value of each action taken towards the reward of its hand.
"""

from typing import Any, ClassVar, Literal

from pydantic import Field
from torch import Tensor, nn

from baraha_training.algorithms.algorithm import Task
from baraha_training.algorithms.collection import Experience
from baraha_training.algorithms.self_play import SelfPlay, TunedSettings
from baraha_training.networks.network import masked, memory_size_of

# Actions whose values are about this close share the choice. With a plain argmax, rounding would break ties, and a
# bot file would play differently from one runtime to the next.
_TIE = 0.005


class DMCSettings(TunedSettings):
    # How often a legal action is drawn uniformly. It goes in a straight line from the first to the second.
    epsilon: float = Field(0.1, ge=0, le=1)
    final_epsilon: float = Field(0.01, ge=0, le=1)
    # Monte Carlo returns never lean on a later value.
    trace: float = Field(1.0, ge=1, le=1)
    critic: Literal["own"] = "own"

    if_simultaneous: ClassVar[dict[str, Any]] = TunedSettings.if_simultaneous | {"trace": 1.0}


class Greedy(nn.Module):
    """The policy that takes the action of the highest value, or with chance `epsilon` any legal one."""

    graph_is_fixed = True

    def __init__(self, network: nn.Module, epsilon: float = 0.0) -> None:
        super().__init__()
        self.network = network
        self.epsilon = epsilon
        self.memory_size = memory_size_of(network)

    def forward(self, observation: Tensor, mask: Tensor, *memory: Tensor) -> tuple[Tensor, ...]:
        gaps, value, *remembered = self.network(observation, mask, *memory)
        values = action_values(gaps, value)
        best = values.amax(1)
        logits = (values - best[:, None]) / _TIE
        if self.epsilon:
            logits = ((1 - self.epsilon) * logits.softmax(1) + self.epsilon * mask / mask.sum(1, keepdim=True)).log()
        return masked(logits, mask), best, *remembered


def action_values(gaps: Tensor, value: Tensor) -> Tensor:
    """[B, A], from a network's outputs. Its value is common to a position's actions, so each of them teaches it."""
    return value[:, None] + gaps


class DMC(SelfPlay):
    Settings: ClassVar[type[TunedSettings]] = DMCSettings
    settings: DMCSettings
    thread_safe = True
    policy: Greedy

    def __init__(self, task: Task, settings: Any) -> None:
        super().__init__(task, settings)
        self.policy = Greedy(self._mean.module if self._mean else self.network)

    def behaviour(self, progress: float) -> nn.Module:
        settings = self.settings
        return Greedy(self.network, settings.epsilon + (settings.final_epsilon - settings.epsilon) * progress)

    def loss(self, batch: Experience, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        taken = action_values(*self.predict(batch)).gather(1, batch.action[:, None])[:, 0]
        value_error = (taken - batch.outcome).square().mean()
        return value_error, {"value_error": value_error}
