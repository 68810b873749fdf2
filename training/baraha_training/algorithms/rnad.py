"""Regularised Nash dynamics, as in DeepNash (Perolat et al. 2022). docs/guides/algorithms.md lists the departures.

Each seat pays for its KL divergence from a regularising policy, and is paid for that of the others. Replicator
dynamics (NeuRD) converge in that game. Their fixed point then becomes the next regularising policy.
"""

import copy
from dataclasses import dataclass
from typing import Any

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from baraha_training import Experience, SelfPlay, SelfPlaySettings, Task


class RNaDSettings(SelfPlaySettings):
    #: The cost of one nat of KL divergence from the regularising policy, in units of reward (the paper's eta).
    regularisation: NonNegativeFloat = 0.1
    #: How many regularising policies there are, one after another over the budget.
    iterations: int = Field(20, ge=1, le=100_000)
    #: No logit is pushed further than this from the mean of the legal ones (the paper's beta).
    logit_limit: PositiveFloat = 5.0
    #: The most that one sample may push a logit.
    clip: PositiveFloat = 10_000.0
    #: The weight of the squared value error.
    value_weight: NonNegativeFloat = 1.0


@dataclass(frozen=True, kw_only=True, eq=False)
class RegularisedExperience(Experience):
    log_regulariser: Tensor  # [N, A], the regularising policy's log probabilities, with 0 for illegal actions.


class RNaD(SelfPlay):
    Settings = RNaDSettings
    settings: RNaDSettings
    thread_safe = True

    def __init__(self, task: Task, settings: Any) -> None:
        super().__init__(task, settings)
        # The last regularising policy and the present one. Its number is a buffer, so that it is saved.
        self.regularisers = nn.ModuleList([copy.deepcopy(self.network) for _ in range(2)]).eval()
        self.regularisers.register_buffer("iteration", torch.tensor(-1))

    def prepare(self, experience: Experience, progress: float) -> RegularisedExperience:
        """Charge each decision its divergence from the regularising policy, and work out the returns again."""
        iteration, within = divmod(progress * self.settings.iterations, 1)
        self._begin_iteration(int(iteration))

        # The change from one regularising policy to the next is spread over the first half of an iteration.
        new_share = min(1.0, 2 * within)
        log_regulariser = torch.zeros_like(experience.probabilities)
        for regulariser, share in zip(self.regularisers, (1 - new_share, new_share), strict=True):
            if share > 0:
                log_regulariser += share * self._log_policy(regulariser, experience) * experience.mask

        policy = experience.probabilities
        kl = (torch.xlogy(policy, policy) - policy * log_regulariser).sum(1)
        charged = experience.replace(cost=self.settings.regularisation * kl).with_returns(self.settings.gae_lambda)
        return RegularisedExperience(**charged.columns(), log_regulariser=log_regulariser)

    def loss(self, batch: Experience, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        """NeuRD: each legal action's logit moves by that action's advantage, whatever its probability."""
        assert isinstance(batch, RegularisedExperience)
        settings = self.settings
        legal = batch.mask.float()
        logits, value = self.predict(batch)
        centred_logits = legal * (logits - (logits * legal).sum(1, keepdim=True) / legal.sum(1, keepdim=True))

        with torch.no_grad():
            policy = logits.softmax(1)
            log_policy = logits.log_softmax(1) * legal
            # Every action's value, less the position's. Only the one taken has a sample, weighted to be unbiased.
            action_values = -settings.regularisation * (log_policy - batch.log_regulariser)
            sampled_advantage = batch.advantage / batch.of_action(batch.probabilities)
            action_values.scatter_add_(1, batch.action[:, None], sampled_advantage[:, None])
            advantages = action_values - (policy * action_values).sum(1, keepdim=True)
            advantages = advantages.clamp(-settings.clip, settings.clip)
            force = advantages * (centred_logits * advantages.sign() < settings.logit_limit)

        policy_loss = -(centred_logits * force).sum(1).mean()
        # A return leaves out the decision's own cost, and a position's value includes it.
        value_error = (value - (batch.target - batch.cost)).square().mean()
        entropy = -(policy * log_policy).sum(1).mean()
        return policy_loss + settings.value_weight * value_error, {"entropy": entropy, "value_error": value_error}

    def stateful_parts(self) -> dict[str, Any]:
        return super().stateful_parts() | {"regularisers": self.regularisers}

    def _begin_iteration(self, iteration: int) -> None:
        """On reaching a new iteration, the network becomes the regularising policy."""
        reached = self.regularisers.get_buffer("iteration")
        if reached != iteration:
            last, present = self.regularisers
            last.load_state_dict((present if reached >= 0 else self.network).state_dict())
            present.load_state_dict(self.network.state_dict())
            reached.fill_(iteration)

    def _log_policy(self, network: nn.Module, experience: Experience) -> Tensor:
        return self.evaluate(experience, lambda batch: self.predict(batch, network)[0].log_softmax(1))
