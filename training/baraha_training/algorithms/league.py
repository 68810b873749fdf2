"""PPO with a league of exploiters, after the main exploiters of AlphaStar (Vinyals et al. 2019).

Self-play never visits the positions that its own policy avoids, so it learns no answer to a player who steers there.
Here the budget is cut into equal stages. Every stage but the first begins by training an exploiter: a copy of the
policy that learns to beat it from one seat. It is then frozen, and joins the opponents for the rest of the run.
"""

import copy
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import nn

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


class LeagueSettings(PPOSettings):
    #: How many exploiters are trained, at even intervals.
    exploiters: int = Field(8, ge=1, le=1000)
    #: The table sizes at which they are trained and play, taken in turn. If empty, all of the run's.
    exploiter_players: list[int] = Field(default_factory=list)
    #: The fraction of each stage that trains its exploiter. Those steps count towards the budget.
    exploiter_budget: float = Field(0.25, gt=0, lt=1)
    #: Each update draws one exploiter. It takes a seat at this fraction of the `self` tables of its size.
    exploiter_tables: float = Field(0.2, gt=0, le=1)
    #: An exploiter's initial learning rate. It falls linearly to 0.
    exploiter_learning_rate: PositiveFloat = 3e-3
    #: An exploiter's initial entropy bonus. It falls linearly to 0, since a best response need not mix its moves.
    exploiter_entropy: NonNegativeFloat = 0.01


class OpponentsWithExploiters(Opponents):
    """The usual opponents, except that an exploiter takes one seat at some of the `self` tables."""

    def __init__(self, setups: Sequence[Setup], settings: LeagueSettings, task: Task, network: nn.Module) -> None:
        """`network` is to hold the weights of each exploiter that is drawn."""
        first, span = settings.first_opponents, settings.opponents_span
        super().__init__(setups, settings.opponents, settings.pool_size, task.objects, first, span)
        self._share = settings.exploiter_tables
        self._exploiter = TorchBot("exploiter", setups[0], network)
        self._number = self.next_number()
        self._size = 0  # The table size of this update's exploiter, or 0 before there is any.
        self._league: dict[int, dict[str, Any]] = {}  # By stage: its table size and its weights.

    def has_exploiter(self, stage: int) -> bool:
        return stage in self._league

    def keep_exploiter(self, stage: int, size: int, network: nn.Module) -> None:
        self._league[stage] = {"size": size, "weights": copy.deepcopy(network.state_dict())}

    def remember(self, policy: nn.Module, progress: float, seed: int) -> None:
        super().remember(policy, progress, seed)
        if self._league:
            stage = np.random.default_rng(derive_seed(seed, "exploiter")).choice(list(self._league))
            self._size = self._league[stage]["size"]
            self._exploiter.module.load_state_dict(self._league[stage]["weights"])

    def lineup(self, sizes: np.ndarray, seed: int) -> np.ndarray:
        lineup = super().lineup(sizes, seed)
        generator = np.random.default_rng(derive_seed(seed, "exploiter"))
        is_self_play = (sizes == self._size) & (lineup[:, : self._size] == LEARNER).all(axis=1)
        tables = np.flatnonzero(is_self_play & (generator.random(len(sizes)) < self._share))
        lineup[tables, generator.integers(sizes[tables])] = self._number
        return lineup

    def players(self, learner: Bot | Player) -> list[Bot | Player]:
        return [*super().players(learner), self._exploiter]

    def outcomes(self, rewards: np.ndarray, lineup: np.ndarray) -> np.ndarray:
        """Against an exploiter, the learner's seats are a team: each gets their mean reward, less the whole table's.

        Paid for itself alone, a seat gladly wins at another's cost, and that is what exploiters feed on. Taking off the
        table's mean makes a hand that everyone loses count as a draw, so the team will not give in to a threat of one.
        """
        outcomes = rewards.copy()
        tables = np.flatnonzero((lineup == self._number).any(axis=1))
        if len(tables):
            paid, is_team = rewards[tables, : self._size], lineup[tables, : self._size] == LEARNER
            outcomes[tables] = (paid.mean(axis=1, where=is_team) - paid.mean(axis=1))[:, None]
        return outcomes

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"league": self._league}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self._league = state["league"]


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
        task = dataclasses.replace(self.task, players=(size,), objects={**self.task.objects, _TARGET: self.policy})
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
        if not self.opponents.has_exploiter(stage):
            trainer.network.load_state_dict(self.policy.state_dict())
            trainer.optimizer = trainer.make_optimizer(trainer.network)
        decisions, metrics = trainer.update(number, progress)
        self.opponents.keep_exploiter(stage, size, trainer.network)
        return Update(decisions, {f"exploiter_reward_{size}": metrics["reward"]})
