"""Proximal policy optimisation (Schulman et al. 2017) with action masks, in self-play.

`SelfPlay.update` plays a batch of whole hands, works out their lambda-returns, and takes a gradient step on `loss` for
each minibatch. To add a term to the loss, subclass `PPO`. To change more, copy this file: it uses only public names.
"""

from typing import Any, ClassVar

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor

from baraha_training import Experience, Exploration, SelfPlay, SelfPlaySettings


class PPOSettings(SelfPlaySettings):
    #: The ratio of new to old probability is clipped to between 1 - clip and 1 + clip.
    clip: PositiveFloat = 0.2
    #: Normalise advantages for each table size separately. Otherwise a large table, whose rewards are smaller, learns
    #: more slowly than a small one, and is affected more by the entropy bonus.
    normalize_by_size: bool = False
    #: The weight of the squared value error.
    value_weight: NonNegativeFloat = 3.0
    #: The entropy bonus at the start.
    entropy: NonNegativeFloat = 0.05
    #: The entropy bonus at the end.
    final_entropy: NonNegativeFloat = 0.0
    #: The fraction of the budget over which the bonus moves linearly from the first value to the second.
    entropy_span: float = Field(1.0, gt=0, le=1)
    #: The weight of a log barrier, which keeps every legal action's probability away from 0. Entropy cannot do that,
    #: because its gradient vanishes there.
    floor: NonNegativeFloat = 0.002
    #: The barrier's weight falls linearly to this fraction of `floor`.
    final_floor_share: NonNegativeFloat = 0.1
    #: How often an action is drawn uniformly while collecting. It falls linearly to 0. It suits short hands, because
    #: its importance weights multiply along a hand.
    exploration: float = Field(0.0, ge=0, lt=1)
    #: The weight of a decision that follows another seat's move which only exploration would make.
    exploration_weight: float = Field(0.1, ge=0, le=1)

    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "few_cards": {"entropy": 0.1, "floor": 0.003, "exploration": 0.4, "averaging": 0.15},
        "simultaneous": {
            "learning_rate": 5e-3,
            "entropy": 0.06,
            "final_entropy": 0.025,
            "entropy_span": 0.6,
            "value_weight": 1.0,
            "averaging": 0.4,
        },
    }


class PPO(SelfPlay):
    """The default algorithm. Subclass it to change `loss` or `decision_losses`, and pass it to `train` as `algo`."""

    Settings: ClassVar[type[PPOSettings]] = PPOSettings
    settings: PPOSettings
    thread_safe = True

    def exploration(self, progress: float) -> Exploration:
        return Exploration(self.settings.exploration * (1 - progress), self.settings.exploration_weight)

    def loss(self, batch: Experience, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        logits, value = self.predict(batch)
        losses, metrics = self.decision_losses(batch, logits, value, progress)
        return batch.weighted_mean(losses), {name: batch.weighted_mean(rows.detach()) for name, rows in metrics.items()}

    def decision_losses(
        self, batch: Experience, logits: Tensor, value: Tensor, progress: float
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss [N] of each decision, and metrics [N] to log, given the network's logits [N, A] and values [N]::

            - min(r * A, clip(r) * A)  +  value_weight * (V - target)^2  -  bonus * entropy  +  floor * barrier

        where r is the ratio of the action's new probability to its old one, and A is the normalised advantage.
        """
        settings = self.settings
        log_policy = logits.log_softmax(1)

        # The clipped surrogate objective.
        advantage = _normalized(batch.advantage, batch.players if settings.normalize_by_size else None)
        log_ratio = batch.of_action(log_policy) - batch.old_log_probability
        ratio = log_ratio.exp()
        clipped_ratio = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        policy_loss = -torch.minimum(ratio * advantage, clipped_ratio * advantage)

        value_error = (value - batch.target).square()

        # Two regularisers keep the policy mixed, which a game with hidden cards needs.
        entropy = -(logits.softmax(1) * log_policy).sum(1)
        entropy_progress = min(1, progress / settings.entropy_span)
        bonus = settings.entropy + (settings.final_entropy - settings.entropy) * entropy_progress
        barrier = -(log_policy * batch.mask).sum(1) / batch.mask.sum(1)
        floor = settings.floor * (1 + (settings.final_floor_share - 1) * progress)

        loss = policy_loss + settings.value_weight * value_error - bonus * entropy + floor * barrier
        return loss, {
            "policy_loss": policy_loss,
            "value_error": value_error,
            "entropy": entropy,
            "approx_kl": ratio - 1 - log_ratio,
            "clip_fraction": ratio != clipped_ratio,
        }


def _normalized(values: Tensor, group: Tensor | None) -> Tensor:
    """Values [N] with a mean of 0 and a standard deviation of 1: in all, or within each `group`, int64 [N]."""
    if group is None:
        return (values - values.mean()) / (values.std(correction=0) + 1e-8)
    in_group = (group[:, None] == group.unique()).float()  # [N, groups]
    averaging = in_group / in_group.sum(0)
    centred = values - in_group @ (values @ averaging)
    return centred / (in_group @ (centred.square() @ averaging).sqrt() + 1e-8)
