"""Uniform exploration. Without it a policy gradient forgets how to answer the moves that it has dropped.

The bot does not explore, so what is learned is corrected by importance sampling. Otherwise it would leave its bluffs to
the exploration, and expect blunders from the others.
"""

import numpy as np
import torch
from numpy import ndarray as Array
from pydantic import Field
from torch import Tensor, nn

from baraha.engine.compiling import kernel
from baraha_training.algorithms.collection import Experience
from baraha_training.algorithms.self_play import SelfPlay, TunedSettings
from baraha_training.networks.network import masked, memory_size_of

# What a decision counts for after another seat's move that only exploration makes. At 0 no answer would be learned.
_TREMBLE = 0.1


class ExploringSettings(TunedSettings):
    # How often training draws an action uniformly. It falls in a straight line to 0.
    exploration: float = Field(0.0, ge=0, lt=1)


class Exploring(SelfPlay):
    """The `probabilities` of its experience are those of the mixture that played. The targets are the policy's own."""

    settings: ExploringSettings

    def behaviour(self, progress: float) -> nn.Module:
        policy, epsilon = super().behaviour(progress), self._epsilon(progress)
        return _Mixture(policy, epsilon) if epsilon > 0 else policy

    def prepare(self, experience: Experience, progress: float) -> Experience:
        if not self._epsilon(progress):
            return experience
        ratio = self._on_policy(experience, progress)[1]
        columns = (experience.hand, experience.seat, ratio, experience.value, experience.outcome)
        hand, seat, ratios, value, outcome = (each.cpu().contiguous().numpy() for each in columns)
        seats, (reach, target) = (hand.max() + 1, seat.max() + 1), np.empty((2, len(hand)), np.float32)
        _others_reach(hand, seat, _TREMBLE + (1 - _TREMBLE) * ratios, np.ones(seats, np.float32), reach)
        ahead = np.zeros(seats, np.float32)
        ahead[hand, seat] = outcome
        _corrected_returns(hand, seat, ratios, value, self.settings.trace, ahead, np.ones_like(ahead), target)
        reaches, targets = (torch.from_numpy(each).to(ratio.device) for each in (reach, target))
        return experience._replace(target=targets)._with(reach=reaches)

    def _on_policy(self, batch: Experience, progress: float) -> tuple[Experience, Tensor]:
        """The batch with the policy's own probabilities, and each decision's importance weight."""
        if not (epsilon := self._epsilon(progress)):
            return batch, torch.ones_like(batch.value)
        uniform = batch.mask / batch.mask.sum(1, keepdim=True)
        # The subtraction leaves no digits below 1e-7.
        own = batch._replace(probabilities=((batch.probabilities - epsilon * uniform) / (1 - epsilon)).clamp(min=1e-7))
        ratio = (own.log_probability - batch.log_probability).exp()
        return own, ratio * batch._other("reach") if "reach" in batch._others else ratio

    @staticmethod
    def _weighted(weight: Tensor, loss: Tensor, **logged: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """What `loss` returns, from figures for each decision."""
        return (weight * loss).mean(), {name: (weight * each.detach()).mean() for name, each in logged.items()}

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


@kernel
def _others_reach(hand: Array, seat: Array, ratio: Array, product: Array, reach: Array) -> None:
    """For each decision, the product of the ratios of the other seats' earlier decisions in its hand."""
    for index in range(len(hand)):
        products = product[hand[index]]
        reach[index] = products[seat[index]]
        for other in range(len(products)):
            products[other] *= 1 if other == seat[index] else ratio[index]


@kernel
def _corrected_returns(
    hand: Array, seat: Array, ratio: Array, value: Array, gae_lambda: float, ahead: Array, since: Array, target: Array
) -> None:
    """Lambda-returns in which what follows a move counts by its ratio. `ahead[hand, seat]` starts as the reward."""
    for index in range(len(hand) - 1, -1, -1):
        returns, products, mover = ahead[hand[index]], since[hand[index]], seat[index]
        advantage = products[mover] * (returns[mover] - value[index])
        target[index] = value[index] + advantage
        returns[mover] = value[index] + gae_lambda * ratio[index] * advantage
        for other in range(len(products)):
            products[other] = 1 if other == mover else products[other] * ratio[index]
