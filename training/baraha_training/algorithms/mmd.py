"""Magnetic mirror descent (Sokota et al. 2023), in self-play with a uniform magnet.

Each update looks, in every position, for the policy that maximises equation 10 of the paper:

    E[advantage] - temperature * KL(policy, magnet) - KL(policy, last policy) / step_size
"""

from typing import Any, ClassVar

from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from baraha_training.algorithms.collection import Experience
from baraha_training.algorithms.exploration import Exploring, ExploringSettings
from baraha_training.algorithms.self_play import TunedSettings


class MMDSettings(ExploringSettings):
    # The paper's alpha, in units of reward. It goes in a straight line from the first to the second.
    temperature: NonNegativeFloat = 0.03
    final_temperature: NonNegativeFloat = 0.002
    # The paper's eta.
    step_size: PositiveFloat = 20.0
    # As for PPO.
    floor: NonNegativeFloat = 0.0002
    value_weight: NonNegativeFloat = 1.0

    if_few_cards: ClassVar[dict[str, Any]] = {
        "temperature": 0.02,
        "final_temperature": 0.0,
        "floor": 0.001,
        "exploration": 0.4,
        "averaging": 0.15,
    }
    if_simultaneous: ClassVar[dict[str, Any]] = TunedSettings.if_simultaneous | {
        "temperature": 0.05,
        "final_temperature": 0.012,
        "floor": 0.001,
        "value_weight": 0.5,
        "averaging": 0.5,
    }


class MMD(Exploring):
    Settings = MMDSettings
    settings: MMDSettings
    thread_safe = True

    def loss(self, batch: Experience, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        settings = self.settings
        batch, weight = self._on_policy(batch, progress)
        logits, value = self.predict(batch)
        policy, log_policy = logits.softmax(1), logits.log_softmax(1)

        # Advantages keep their scale, so that a fixed point is the quantal response equilibrium at the temperature.
        ratio = (log_policy.gather(1, batch.action[:, None])[:, 0] - batch.log_probability).exp()
        gain = ratio * (batch.target - batch.value)

        # Both divergences are exact sums over the actions. Illegal ones have probability 0, and add nothing.
        entropy = -(policy * log_policy).sum(1)
        from_magnet = batch.mask.sum(1).log() - entropy
        from_last = (policy * (log_policy - batch.probabilities.clamp(min=1e-30).log())).sum(1)

        temperature = settings.temperature + (settings.final_temperature - settings.temperature) * progress
        objective = gain - temperature * from_magnet - from_last / settings.step_size
        value_error = (value - batch.target).square()

        rarity = -(log_policy * batch.mask).sum(1) / batch.mask.sum(1)
        loss = -objective + settings.floor * (1 - 0.9 * progress) * rarity + settings.value_weight * value_error
        return self._weighted(weight, loss, entropy=entropy, value_error=value_error, divergence=from_last)
