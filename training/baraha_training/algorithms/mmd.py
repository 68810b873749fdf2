"""Magnetic mirror descent (Sokota et al. 2023), in self-play with a uniform magnet.

Each update looks, in every position, for the policy that maximises equation 10 of the paper:

    E[advantage] - temperature * KL(policy, magnet) - KL(policy, old policy) / step_size
"""

from typing import Any, ClassVar

from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor

from baraha_training import Experience, Exploration, SelfPlay, SelfPlaySettings


class MMDSettings(SelfPlaySettings):
    #: The pull towards the uniform policy at the start, in units of reward (the paper's alpha).
    temperature: NonNegativeFloat = 0.03
    #: The temperature moves linearly to this value.
    final_temperature: NonNegativeFloat = 0.002
    #: How far an update may move from the last policy (the paper's eta).
    step_size: PositiveFloat = 20.0
    #: As in `ppo`.
    value_weight: NonNegativeFloat = 1.0
    #: As in `ppo`.
    floor: NonNegativeFloat = 0.0002
    #: As in `ppo`.
    final_floor_share: NonNegativeFloat = 0.1
    #: As in `ppo`.
    exploration: float = Field(0.0, ge=0, lt=1)
    #: As in `ppo`.
    exploration_weight: float = Field(0.1, ge=0, le=1)

    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "few_cards": {
            "temperature": 0.02,
            "final_temperature": 0.0,
            "floor": 0.001,
            "exploration": 0.4,
            "averaging": 0.15,
        },
        "simultaneous": {
            "temperature": 0.05,
            "final_temperature": 0.012,
            "floor": 0.001,
            "value_weight": 0.5,
            "averaging": 0.5,
        },
    }


class MMD(SelfPlay):
    Settings = MMDSettings
    settings: MMDSettings
    thread_safe = True

    def exploration(self, progress: float) -> Exploration:
        return Exploration(self.settings.exploration * (1 - progress), self.settings.exploration_weight)

    def loss(self, batch: Experience, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        settings = self.settings
        logits, value = self.predict(batch)
        policy = logits.softmax(1)
        log_policy = logits.log_softmax(1)

        # Advantages keep their scale, so that a fixed point is the quantal response equilibrium at the temperature.
        ratio = (batch.of_action(log_policy) - batch.old_log_probability).exp()
        expected_advantage = ratio * batch.advantage

        # Both divergences are exact sums over the actions. Illegal ones have probability 0, and add nothing.
        legal_actions = batch.mask.sum(1)
        entropy = -(policy * log_policy).sum(1)
        kl_to_magnet = legal_actions.log() - entropy
        kl_to_old = (policy * (log_policy - batch.old_probabilities.clamp(min=1e-30).log())).sum(1)

        temperature = settings.temperature + (settings.final_temperature - settings.temperature) * progress
        objective = expected_advantage - temperature * kl_to_magnet - kl_to_old / settings.step_size

        value_error = (value - batch.target).square()
        barrier = -(log_policy * batch.mask).sum(1) / legal_actions
        floor = settings.floor * (1 + (settings.final_floor_share - 1) * progress)

        loss = -objective + settings.value_weight * value_error + floor * barrier
        metrics = {"value_error": value_error, "entropy": entropy, "approx_kl": kl_to_old}
        return batch.weighted_mean(loss), {name: batch.weighted_mean(rows.detach()) for name, rows in metrics.items()}
