"""Regularised Nash dynamics, as in DeepNash (Perolat et al. 2022). docs/algorithms.md lists the departures.

Each seat pays for how far it strays from a regularising policy, and is paid for how far the others do. Replicator
dynamics (NeuRD) converge in that game. Their fixed point then becomes the next regularising policy.
"""

import copy
from typing import Any, ClassVar

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor

from baraha_training.algorithms.algorithm import Task
from baraha_training.algorithms.collection import Experience
from baraha_training.algorithms.self_play import SelfPlay, TunedSettings


class RNaDSettings(TunedSettings):
    # The paper's eta: what straying costs, in units of reward.
    regularisation: NonNegativeFloat = 0.1
    # How many regularising policies there are, one after another over the budget.
    iterations: int = Field(20, ge=1, le=100_000)
    # The paper's beta: no logit is pushed further than this from the mean of the legal ones.
    logit_limit: PositiveFloat = 5.0
    # The most that one sample may push a logit.
    clip: PositiveFloat = 10_000.0
    value_weight: NonNegativeFloat = 1.0


class RNaD(SelfPlay):
    Settings: ClassVar[type[TunedSettings]] = RNaDSettings
    settings: RNaDSettings
    thread_safe = True

    def __init__(self, task: Task, settings: Any) -> None:
        super().__init__(task, settings)
        self.regularisers = torch.nn.ModuleList([copy.deepcopy(self.network) for _ in range(2)])  # older, newer
        self.regularisers.register_buffer("iteration", torch.tensor(-1))

    def prepare(self, experience: Experience, progress: float) -> Experience:
        settings, (older, newer) = self.settings, self.regularisers
        iteration, within = divmod(progress * settings.iterations, 1)
        reached = self.regularisers.get_buffer("iteration")
        if (last := int(reached)) != iteration:
            older.load_state_dict((newer if last >= 0 else self.network).state_dict())
            newer.load_state_dict(self.network.state_dict())
            reached.fill_(iteration)

        # The change from one to the next is spread over the first half of an iteration.
        shares = [(older, 1 - 2 * within), (newer, min(1, 2 * within))]
        anchor = self._for_all(
            experience,
            lambda batch: sum(
                share * self.predict(batch, each)[0].log_softmax(1) for each, share in shares if share > 0
            ),
        )
        anchor *= experience.mask
        divergence = (
            torch.xlogy(experience.probabilities, experience.probabilities) - experience.probabilities * anchor
        ).sum(1)
        cost = settings.regularisation * divergence
        return experience._with_targets(settings.trace, cost)._with(anchor=anchor, cost=cost)

    def loss(self, batch: Experience, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        settings, legal = self.settings, batch.mask.float()
        logits, value = self.predict(batch)
        centred = legal * (logits - (logits * legal).sum(1, keepdim=True) / legal.sum(1, keepdim=True))

        with torch.no_grad():
            policy, log_policy = logits.softmax(1), logits.log_softmax(1) * legal
            # Every action's value, less the position's. Only the one taken has a sample, weighted to be unbiased.
            surprise = (batch.target - batch.value) / batch.log_probability.exp()
            gaps = -settings.regularisation * (log_policy - batch._other("anchor"))
            gaps.scatter_add_(1, batch.action[:, None], surprise[:, None])
            advantage = (gaps - (policy * gaps).sum(1, keepdim=True)).clamp(-settings.clip, settings.clip)
            force = advantage * (centred * advantage.sign() < settings.logit_limit)

        value_error = (value - batch._value_target).square().mean()
        loss = -(centred * force).sum(1).mean() + settings.value_weight * value_error
        return loss, {"entropy": -(policy * log_policy).sum(1).mean(), "value_error": value_error}

    def _stateful_parts(self) -> dict[str, Any]:
        return super()._stateful_parts() | {"regularisers": self.regularisers}
