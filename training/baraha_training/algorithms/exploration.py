"""Uniform exploration. Without it a policy gradient forgets how to answer the moves that it has dropped."""

from pydantic import Field
from torch import Tensor, nn

from baraha_training.algorithms.self_play import SelfPlay, TunedSettings
from baraha_training.networks.network import masked, memory_size_of


class ExploringSettings(TunedSettings):
    # How often training draws an action uniformly. It falls in a straight line to 0.
    exploration: float = Field(0.0, ge=0, lt=1)


class Exploring(SelfPlay):
    """The `probabilities` of its experience are those of the mixture that played."""

    settings: ExploringSettings

    def behaviour(self, progress: float) -> nn.Module:
        policy, epsilon = super().behaviour(progress), self._epsilon(progress)
        return _Mixture(policy, epsilon) if epsilon > 0 else policy

    def _epsilon(self, progress: float) -> float:
        return self.settings.exploration * (1 - progress)


class _Mixture(nn.Module):
    def __init__(self, network: nn.Module, epsilon: float) -> None:
        super().__init__()
        self.network, self.epsilon, self.memory_size = network, epsilon, memory_size_of(network)

    def forward(self, observation: Tensor, mask: Tensor, *memory: Tensor) -> tuple[Tensor, ...]:
        logits, *others = self.network(observation, mask, *memory)
        policy = (1 - self.epsilon) * logits.softmax(1) + self.epsilon * mask / mask.sum(1, keepdim=True)
        return masked(policy.log(), mask), *others
