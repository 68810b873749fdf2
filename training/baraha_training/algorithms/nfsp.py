"""Neural fictitious self-play (Heinrich and Silver 2016). docs/guides/algorithms.md lists the departures.

One network learns a best response by Q-learning, from a memory of recent play. Another learns the average of all the
best responses so far, from a reservoir of their moves, and becomes the bot. In each hand a seat plays one or the other.
"""

import functools
from dataclasses import dataclass
from typing import Any, Literal

import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn

from baraha import BarahaError
from baraha.engine.chance import derive_seed
from baraha_training import Experience, Rows, SelfPlay, SelfPlaySettings, Task, Update
from baraha_training.algorithms.greedy import EpsilonGreedy, action_values
from baraha_training.algorithms.memories import Replay, Reservoir
from baraha_training.devices import check_memory

AVERAGE, RESPONSE = 0, 1  # The two policies, as `Experience.member` numbers them.


class NFSPSettings(SelfPlaySettings):
    #: The fraction of hands in which a seat plays its best response (the paper's eta).
    anticipation: float = Field(0.1, gt=0, le=1)
    #: How often the best response draws an action uniformly, at the start.
    epsilon: float = Field(0.06, ge=0, le=1)
    #: Epsilon moves linearly to this value.
    final_epsilon: float = Field(0.001, ge=0, le=1)
    #: Actions whose values are about this close share the best response's choice.
    tie: float = Field(0.005, ge=1e-4)
    #: How many decisions the best response's replay buffer holds.
    replay: int = Field(100_000, ge=1, le=10**9)
    #: How many decisions the average policy's reservoir holds.
    reservoir: int = Field(400_000, ge=1, le=10**9)
    #: The weight of the average network's value error. Only look-ahead reads that value, from the bot file.
    value_weight: NonNegativeFloat = 0.1
    #: Fixed, because Q-learning looks one decision ahead.
    gae_lambda: float = Field(0.0, ge=0, le=0)
    #: Fixed, because Q-learning uses the seat's own action values.
    critic: Literal["own"] = "own"


@dataclass(frozen=True, kw_only=True, eq=False)
class Moves(Rows):
    observation: Tensor  # int8 [N, D]
    mask: Tensor  # int8 [N, A]
    action: Tensor  # int64 [N]


@dataclass(frozen=True, kw_only=True, eq=False)
class Transitions(Moves):
    """Moves, each with the same seat's next decision or else the reward of its hand."""

    next_observation: Tensor  # int8 [N, D]
    next_mask: Tensor  # int8 [N, A]
    is_last: Tensor  # bool [N]
    outcome: Tensor  # [N]


@dataclass(frozen=True, kw_only=True, eq=False)
class MovesWithTargets(Moves):
    target: Tensor  # [N], what the move's action value should be.


class NFSP(SelfPlay):
    Settings = NFSPSettings
    settings: NFSPSettings
    thread_safe = True  # Every process keeps the same memories, filled from the hands of all.

    def __init__(self, task: Task, settings: Any) -> None:
        super().__init__(task, settings)
        if getattr(self.network, "memory_size", 0):
            raise BarahaError("nfsp learns from single decisions in its memories, so its network cannot be recurrent")
        row_bytes = task.game.observation.size + task.game.num_actions + 16
        rows = 2 * settings.replay + settings.reservoir
        check_memory(3 * row_bytes * rows, "nfsp's memories", "lower replay or reservoir")
        self.response = EpsilonGreedy(self.make_network(), settings.tie)
        self.response_optimizer = self.make_optimizer(self.response)
        self.replay = Replay(Transitions, settings.replay, task.device)
        self.reservoir = Reservoir(Moves, settings.reservoir, task.device)

    def update(self, number: int, progress: float) -> Update:
        settings, ranks = self.settings, self.task.ranks
        epsilon = settings.epsilon + (settings.final_epsilon - settings.epsilon) * progress
        response = EpsilonGreedy(self.response.network, settings.tie, epsilon)
        behaviour = {self.network: 1 - settings.anticipation, response: settings.anticipation}
        played = self.collect(behaviour, number, progress)
        self.remember(played, torch.Generator().manual_seed(derive_seed(self.task.seed, "reservoir", number)))
        generator = torch.Generator().manual_seed(derive_seed(self.task.seed, "memories", number, ranks.rank))

        # Q-learning. The network as it is now gives all of this update's targets, and so serves as the target network.
        drawn = self.replay.draw(len(played), generator)
        next_value = self.evaluate(drawn, lambda batch: self.response(batch.next_observation, batch.next_mask)[1])
        target = torch.where(drawn.is_last, drawn.outcome, next_value)
        lessons = MovesWithTargets(observation=drawn.observation, mask=drawn.mask, action=drawn.action, target=target)
        metrics = self.optimize(lessons, self.response_loss, self.response_optimizer, number, progress)

        # Supervised learning of the average policy.
        if self.reservoir.offered:
            loss = functools.partial(self._average_loss, progress=progress, generator=generator)
            metrics |= self.optimize(played, loss, self.optimizer, number, progress)
        if self.weight_average is not None:
            self.weight_average.follow(self.network, progress)
        return Update(self.collector.decisions, metrics | {"reward": self.collector.mean_reward})

    def response_loss(self, batch: MovesWithTargets) -> tuple[Tensor, dict[str, Tensor]]:
        """(Q(observation, action) - target)^2."""
        values = action_values(*self.response.network(batch.observation, batch.mask))
        value_error = (values.gather(1, batch.action[:, None])[:, 0] - batch.target).square().mean()
        return value_error, {"value_error": value_error}

    def loss(self, batch: Experience, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        """The error of the average network's value, over the decisions of the seats that played the average policy."""
        value = self.predict(batch)[1]
        error = ((value - batch.outcome).square() * (batch.member == AVERAGE)).mean()
        return self.settings.value_weight * error, {"average_value_error": error}

    def remember(self, played: Experience, generator: torch.Generator) -> None:
        """Put every process's decisions in the replay memory, and offer the best response's to the reservoir."""
        moves = Moves(observation=played.observation, mask=played.mask, action=played.action)
        following = played.next_rows()
        transitions = Transitions(
            **moves.columns(),
            next_observation=played.observation[following],
            next_mask=played.mask[following],
            is_last=following < 0,
            outcome=played.outcome,
        )
        gather = self.task.ranks.gather
        self.replay.add(transitions.map(gather))
        self.reservoir.offer(moves.take((played.member == RESPONSE).nonzero()[:, 0]).map(gather), generator)

    def stateful_parts(self) -> dict[str, Any]:
        return super().stateful_parts() | {
            "response": self.response,
            "response_optimizer": self.response_optimizer,
            "replay": self.replay,
            "reservoir": self.reservoir,
        }

    def _average_loss(
        self, batch: Experience, progress: float, generator: torch.Generator
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The cross-entropy on moves from the reservoir, and `loss` on as many decisions of this update."""
        moves = self.reservoir.draw(len(batch), generator)
        logits = self.network(moves.observation, moves.mask)[0]
        imitation_error = nn.functional.cross_entropy(logits, moves.action)
        value_loss, metrics = self.loss(batch, progress)
        return imitation_error + value_loss, metrics | {"imitation_error": imitation_error}
