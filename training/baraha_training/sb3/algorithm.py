"""`baraha train --algo sb3`: stock MaskablePPO in one seat of each table, among its present and past selves."""

from typing import Any

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from baraha.adapters.learner import LearnerTables
from baraha.bots.seating import CALLER, Seating
from baraha.engine.chance import derive_seed, table_keys
from baraha.engine.tables import Tables
from baraha.errors import BarahaError
from baraha_training.algorithms.algorithm import Algorithm, Task, Update, setups_of
from baraha_training.algorithms.opponents import LEARNER, PAST, SELF, Opponents
from baraha_training.algorithms.settings import AlgorithmSettings
from baraha_training.devices import check_memory
from baraha_training.networks.bot import TorchBot
from baraha_training.sb3.env import TablesVecEnv
from baraha_training.sb3.export import ActorCritic
from baraha_training.sb3.features import ScaledFeatures


class MaskablePPOSettings(AlgorithmSettings):
    #: The size of each of the two layers that the actor and the critic share.
    width: int = Field(128, ge=8, le=4096)
    #: About how many tables are played at once.
    tables: int = Field(1024, ge=2, le=65_536)
    #: How many steps each update takes at each table.
    rollout: int = Field(8, ge=2, le=4096)
    #: How many steps each gradient step learns from.
    minibatch: int = Field(512, ge=16)
    #: The number of passes over each rollout.
    epochs: int = Field(2, ge=1, le=100)
    #: The initial learning rate. It falls linearly to 0 over the budget.
    learning_rate: PositiveFloat = 2e-3
    #: The initial entropy bonus. It falls linearly to 0 over the budget.
    entropy: NonNegativeFloat = 0.02
    #: PPO's clipping range.
    clip: PositiveFloat = 0.2
    #: GAE's lambda.
    gae_lambda: float = Field(0.8, ge=0, le=1)
    #: A weight for each kind of opponent: `self`, `past`, `mixed` or any bot.
    opponents: dict[str, NonNegativeFloat] = Field(default_factory=lambda: {PAST: 1.0})
    #: How many earlier copies of the policy are kept for `past`.
    pool_size: int = Field(10, ge=1, le=1000)


class _UnfinishedHands(TablesVecEnv):
    """Goes on with the hands at its tables when it is reset, since a long hand spans several updates."""

    def reset(self) -> np.ndarray:
        return self._view()[0]


class MaskablePPOSelfPlay(Algorithm):
    Settings = MaskablePPOSettings
    settings: MaskablePPOSettings

    def __init__(self, task: Task, settings: MaskablePPOSettings) -> None:
        super().__init__(task, settings)
        self._setups = setups_of(task)
        counts = [max(1, settings.tables // len(self._setups))] * len(self._setups)
        decisions, game = sum(counts) * settings.rollout, task.game
        size = 2 * (game.observation.size + 4 * game.num_actions + 32) * decisions
        check_memory(size, f"a rollout of {decisions:,} decisions", "lower tables or rollout")
        self.opponents = Opponents(self._setups, settings.opponents, settings.pool_size, task.objects)
        if self.opponents.read_history:
            raise BarahaError("sb3 carries hands from one update to the next, so its opponents cannot read a history")
        self._tables = Tables(self._setups, counts)
        self._tables.deal(table_keys(derive_seed(task.seed, "tables"), self._tables.rows))
        learner = LearnerTables(Seating(self._tables, [], CALLER))
        parts = max(1, round(decisions / settings.minibatch))
        self.model = MaskablePPO(
            "MlpPolicy",
            _UnfinishedHands(self._setups[0], learner),
            n_steps=settings.rollout,
            batch_size=-(-decisions // parts),  # Equal parts, as a last one of a single row has no deviation.
            n_epochs=settings.epochs,
            gamma=1.0,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip,
            policy_kwargs={
                "features_extractor_class": ScaledFeatures,
                "features_extractor_kwargs": {"widths": [settings.width] * 2},
                "net_arch": [],
            },
            device=task.device,
        )
        self.model.set_logger(Logger(None, []))
        self.policy = ActorCritic(self.model.policy)
        self.policy.graph_is_fixed = True  # type: ignore[assignment]

    def update(self, number: int, progress: float) -> Update:
        model, settings, seed = self.model, self.settings, derive_seed(self.task.seed, "update", number)
        self.opponents.remember(self.policy, progress, seed)
        learner = self._seat_opponents(seed)
        model.set_env(_UnfinishedHands(self._setups[0], learner))
        model.lr_schedule = lambda _: settings.learning_rate * (1 - progress)
        model.ent_coef = settings.entropy * (1 - progress)
        decisions = len(self._tables) * settings.rollout
        try:
            model.learn(decisions, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        except ValueError:
            if all(weights.isfinite().all() for weights in self.policy.parameters()):
                raise
            raise BarahaError("training has diverged: the policy gives NaN; try a lower learning_rate") from None
        learner.seating.forget(learner.rows)
        logged = model.logger.name_to_value
        metrics = {
            name: float(logged[f"train/{name}"]) for name in ("approx_kl", "clip_fraction", "explained_variance")
        }
        metrics |= {"value_error": float(logged["train/value_loss"]), "entropy": -float(logged["train/entropy_loss"])}
        choices = int((model.rollout_buffer.action_masks.sum(axis=-1) > 1).sum())
        return Update(max(1, choices), metrics)

    def state_dict(self) -> dict[str, Any]:
        return {
            "policy": self.model.policy.state_dict(),
            "optimizer": self.model.policy.optimizer.state_dict(),
            "opponents": self.opponents.state_dict(),
            "tables": {name: torch.from_numpy(field) for name, field in self._tables.fields().items()},
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.policy.load_state_dict(state["policy"])
        self.model.policy.optimizer.load_state_dict(state["optimizer"])
        self.opponents.load_state_dict(state["opponents"])
        self._tables.load_fields({name: np.asarray(field) for name, field in state["tables"].items()})

    def _seat_opponents(self, seed: int) -> LearnerTables:
        """The unfinished hands, with opponents drawn afresh. The learner is in seat 0, so seats are places."""
        tables, sizes = self._tables, self._tables.sizes
        tables.load_fields({})  # Choices that are not yet played are made again, as they are after a resume.
        tables.vary_chance(seed % 2**32)
        lineup = self.opponents.lineup(sizes, seed)
        # Turn each table until the first of the policy's own seats is seat 0. A copy of it plays the rest of those.
        places = (np.arange(tables.max_players) + (lineup == LEARNER).argmax(axis=1)[:, None]) % sizes[:, None]
        lineup = np.take_along_axis(lineup, places, axis=1)
        lineup[:, 0] = CALLER
        bots = self.opponents.players(TorchBot(SELF, self._setups[0], self.policy))
        learner = LearnerTables(Seating(tables, bots, lineup), seat=0)
        learner.take_up()
        return learner
