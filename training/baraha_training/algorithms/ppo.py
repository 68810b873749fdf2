"""Proximal policy optimisation (Schulman et al. 2017) with action masks, in self-play."""

from typing import Any, ClassVar

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor

from baraha_training.algorithms.collection import Experience
from baraha_training.algorithms.exploration import Exploring, ExploringSettings
from baraha_training.algorithms.self_play import TunedSettings


class PPOSettings(ExploringSettings):
    clip: PositiveFloat = 0.2
    # The bonus goes in a straight line from the first to the second. Hidden cards call for far more than is usual.
    entropy: NonNegativeFloat = 0.05
    final_entropy: NonNegativeFloat = 0.0
    # The share of the budget that this takes. Below 1, the policy has time to sharpen while it still takes large steps.
    entropy_span: float = Field(1.0, gt=0, le=1)
    # The weight of the legal actions' mean -log probability, which keeps a dropped action within reach of being tried
    # again. It falls in a straight line to a tenth.
    floor: NonNegativeFloat = 0.002
    value_weight: NonNegativeFloat = 3.0

    if_few_cards: ClassVar[dict[str, Any]] = {"entropy": 0.1, "floor": 0.003, "exploration": 0.4, "averaging": 0.15}
    if_simultaneous: ClassVar[dict[str, Any]] = TunedSettings.if_simultaneous | {
        "entropy": 0.07,
        "final_entropy": 0.025,
        "floor": 0.003,
        "value_weight": 1.0,
        "averaging": 0.6,
    }


class PPO(Exploring):
    """The default algorithm. Subclass it to change its `loss`, or pass it to `train` as `algo`."""

    Settings = PPOSettings
    settings: PPOSettings
    thread_safe = True

    def loss(self, batch: Experience, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        settings = self.settings
        batch, weight = self._on_policy(batch, progress)
        logits, value = self.predict(batch)
        log_policy = logits.log_softmax(1)

        advantage = batch.target - batch.value
        advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)
        log_ratio = log_policy.gather(1, batch.action[:, None])[:, 0] - batch.log_probability
        ratio = log_ratio.exp()
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - settings.clip, 1 + settings.clip) * advantage)

        entropy = -(logits.softmax(1) * log_policy).sum(1)
        bonus = settings.entropy + (settings.final_entropy - settings.entropy) * min(
            1, progress / settings.entropy_span
        )
        value_error = (value - batch.target).square()

        rarity = -(log_policy * batch.mask).sum(1) / batch.mask.sum(1)
        loss = (
            -gain
            - bonus * entropy
            + settings.floor * (1 - 0.9 * progress) * rarity
            + settings.value_weight * value_error
        )
        return self._weighted(weight, loss, entropy=entropy, value_error=value_error, divergence=ratio - 1 - log_ratio)
