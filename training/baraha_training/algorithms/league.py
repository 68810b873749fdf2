"""PPO with a league of exploiters, after the main exploiters of AlphaStar (Vinyals et al. 2019).

Self-play never visits the positions that its own policy avoids, so it learns no answer to a player who steers there.
Here the budget is cut into equal stages. Every stage but the first begins by training an exploiter: a network that
learns to beat the policy from one seat. It is then frozen, and joins the opponents for the rest of the run.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from scipy.special import softmax
from torch import Tensor, nn

from baraha import BarahaError
from baraha.bots.bot import Bot
from baraha.bots.seating import Player
from baraha.engine.chance import derive_seed
from baraha.engine.setup import Setup
from baraha_training import Task, Update
from baraha_training.algorithms.opponents import LEARNER, Opponents
from baraha_training.algorithms.ppo import PPO, PPOSettings
from baraha_training.devices import check_memory
from baraha_training.networks.bot import TorchBot

_TARGET = "the league's policy"
_HANDS_REMEMBERED = 1000  # An exploiter's reward is a mean over about this many of its latest hands.


class LeagueSettings(PPOSettings):
    #: How many exploiters are trained, at even intervals.
    exploiters: int = Field(8, ge=1, le=1000)
    #: The table sizes at which they are trained and play, taken in turn. If empty, all of the run's.
    exploiter_players: list[int] = Field(default_factory=list)
    #: The fraction of each stage that trains its exploiter. Those steps count towards the budget.
    exploiter_budget: float = Field(0.25, gt=0, lt=1)
    #: Each update draws one exploiter. It takes a seat at this fraction of the `self` tables of its size.
    exploiter_tables: float = Field(0.15, gt=0, le=1)
    #: An exploiter whose recent reward is this much above another's is drawn e times as often.
    exploiter_temperature: PositiveFloat = 0.03
    #: An exploiter's initial learning rate. It falls linearly to 0.
    exploiter_learning_rate: PositiveFloat = 4e-3
    #: An exploiter's initial entropy bonus. It falls linearly to 0, since a best response need not mix its moves.
    exploiter_entropy: NonNegativeFloat = 0.015


@dataclass
class Exploiter:
    """A frozen exploiter, and its recent mean `reward` against the learner at tables of its `size`."""

    size: int
    weights: dict[str, Tensor]
    reward: float


class OpponentsWithExploiters(Opponents):
    """The usual opponents, except that an exploiter takes one seat at some of the `self` tables.

    Attributes:
        exploiters: By the stage that trained them.
    """

    def __init__(self, setups: Sequence[Setup], settings: LeagueSettings, task: Task, network: nn.Module) -> None:
        """`network` is to hold the weights of each exploiter that is drawn."""
        first, span = settings.first_opponents, settings.opponents_span
        super().__init__(setups, settings.opponents, settings.pool_size, task.objects, first, span)
        self.exploiters: dict[int, Exploiter] = {}
        self._settings = settings
        self._ranks = task.ranks
        self._bot = TorchBot("exploiter", setups[0], network)
        self._number = self.next_number()
        self._drawn: Exploiter | None = None

    def remember(self, policy: nn.Module, progress: float, seed: int) -> None:
        """Also draw this update's exploiter. Those that still win are drawn most, since they have the most to teach."""
        super().remember(policy, progress, seed)
        # One choice is no exploiter at all, which scores 0 as the learner would in that seat. So the learner does not
        # go on to profit from an exploiter that it has already answered, which would open new faults.
        choices = [None, *self.exploiters.values()]
        rewards = np.array([0.0 if exploiter is None else exploiter.reward for exploiter in choices])
        probabilities = softmax(rewards / self._settings.exploiter_temperature)
        drawn = np.random.default_rng(derive_seed(seed, "exploiter")).choice(len(choices), p=probabilities)
        self._drawn = choices[drawn]
        if self._drawn is not None:
            self._bot.module.load_state_dict(self._drawn.weights)

    def lineup(self, sizes: np.ndarray, seed: int) -> np.ndarray:
        lineup = super().lineup(sizes, seed)
        if self._drawn is None:
            return lineup
        generator = np.random.default_rng(derive_seed(seed, "exploiter's seats"))
        is_self_play = (sizes == self._drawn.size) & (lineup[:, : self._drawn.size] == LEARNER).all(axis=1)
        tables = np.flatnonzero(is_self_play & (generator.random(len(sizes)) < self._settings.exploiter_tables))
        lineup[tables, generator.integers(sizes[tables])] = self._number
        return lineup

    def players(self, learner: Bot | Player) -> list[Bot | Player]:
        return [*super().players(learner), self._bot]

    def outcomes(self, rewards: np.ndarray, lineup: np.ndarray) -> np.ndarray:
        """Against an exploiter, the learner's seats are a team: each gets their mean reward, less the whole table's.

        Paid for itself alone, a seat gladly wins at another's cost, and that is what exploiters feed on. Taking off the
        table's mean makes a hand that everyone loses count as a draw, so the team will not give in to a threat of one.
        """
        if self._drawn is None:
            return rewards
        is_exploiter = lineup == self._number
        self._follow_reward(self._drawn, rewards[is_exploiter])

        tables, size = is_exploiter.any(axis=1), self._drawn.size
        table_total = rewards[tables, :size].sum(axis=1)
        team_total = table_total - rewards[is_exploiter]
        outcomes = rewards.copy()
        outcomes[tables] = (team_total / (size - 1) - table_total / size)[:, None]
        return outcomes

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"exploiters": {stage: vars(each) for stage, each in self.exploiters.items()}}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.exploiters = {stage: Exploiter(**fields) for stage, fields in state["exploiters"].items()}

    def _follow_reward(self, exploiter: Exploiter, rewards: np.ndarray) -> None:
        """Take its rewards in this update's hands, on every process, into a moving average."""
        total, hands = self._ranks.sum(torch.tensor([rewards.sum(), len(rewards)], dtype=torch.float64)).tolist()
        exploiter.reward = (_HANDS_REMEMBERED * exploiter.reward + total) / (_HANDS_REMEMBERED + hands)


class League(PPO):
    Settings = LeagueSettings
    settings: LeagueSettings
    opponents: OpponentsWithExploiters
    thread_safe = True  # Every process trains each exploiter, and so keeps the same league.

    def __init__(self, task: Task, settings: Any) -> None:
        super().__init__(task, settings)
        self._sizes = settings.exploiter_players or sorted(set(task.players))
        if missing := set(self._sizes) - set(task.players):
            raise BarahaError(f"exploiter_players names {min(missing)}, and the run has no table of that size")
        weight_bytes = sum(weight.nbytes for weight in self.network.state_dict().values())
        check_memory(2 * weight_bytes * settings.exploiters, "the league", "lower exploiters or width")
        self._trainers = {size: self._make_trainer(size) for size in sorted(set(self._sizes))}

    def update(self, number: int, progress: float) -> Update:
        settings = self.settings
        stage, stage_progress = divmod(progress * (settings.exploiters + 1), 1)
        if stage and stage_progress < settings.exploiter_budget:
            return self._train_exploiter(int(stage), number, stage_progress / settings.exploiter_budget)
        return super().update(number, progress)

    def _make_opponents(self, setups: Sequence[Setup]) -> Opponents:
        return OpponentsWithExploiters(setups, self.settings, self.task, self.make_network())

    def stateful_parts(self) -> dict[str, Any]:
        parts = super().stateful_parts()
        for size, trainer in self._trainers.items():
            parts |= {f"exploiter_{size}_{name}": part for name, part in trainer.stateful_parts().items()}
        return parts

    def _make_trainer(self, size: int) -> PPO:
        """PPO in one seat among the policy, which stays as it is for as long as an exploiter trains."""
        task = replace(self.task, players=(size,), objects={**self.task.objects, _TARGET: self.policy})
        best_response = {
            "opponents": {_TARGET: 1.0},
            "first_opponents": {},
            "learning_rate": self.settings.exploiter_learning_rate,
            "entropy": self.settings.exploiter_entropy,
            "final_entropy": 0.0,
            "entropy_span": 1.0,
            "exploration": 0.0,
            "averaging": 0.0,
            "critic": "own",
        }
        return PPO(task, self.settings.model_copy(update=best_response))

    def _train_exploiter(self, stage: int, number: int, progress: float) -> Update:
        """One update of this stage's exploiter. `progress` is the share of its own budget that is spent."""
        size = self._sizes[(stage - 1) % len(self._sizes)]
        trainer = self._trainers[size]
        if stage not in self.opponents.exploiters:
            trainer.network.load_state_dict(self._first_weights(size))
            trainer.optimizer = trainer.make_optimizer(trainer.network)
        decisions, metrics = trainer.update(number, progress)
        weights = copy.deepcopy(trainer.network.state_dict())
        self.opponents.exploiters[stage] = Exploiter(size, weights, metrics["reward"])
        return Update(decisions, {f"exploiter_reward_{size}": metrics["reward"]})

    def _first_weights(self, size: int) -> dict[str, Tensor]:
        """By turns the policy's, to look for a new fault, and the best exploiter's, to follow up a known one."""
        earlier = [exploiter for exploiter in self.opponents.exploiters.values() if exploiter.size == size]
        if len(earlier) % 2:
            return max(earlier, key=lambda exploiter: exploiter.reward).weights
        return self.policy.state_dict()
