"""`baraha train --algo sb3`: stock MaskablePPO in one seat of each table, among its present and past selves."""

from typing import Any

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from baraha.adapters.learner_tables import LearnerTables
from baraha.engine.chance import derive_seed
from baraha.errors import BarahaError
from baraha_training.algorithms.algorithm import Algorithm, Task, Update, setups_of
from baraha_training.network_bot import NetworkBot
from baraha_training.opponents import PAST, SELF, Opponents
from baraha_training.sb3.env import TablesVecEnv
from baraha_training.sb3.export import ActorCritic
from baraha_training.sb3.features import ScaledFeatures
from baraha_training.settings_file import Checked


class MaskablePPOSettings(Checked):
    width: int = Field(128, ge=8, le=4096)
    # Each update takes `rollout` steps at each of about this many tables.
    tables: int = Field(1024, ge=2, le=65_536)
    rollout: int = Field(8, ge=2, le=4096)
    minibatch: int = Field(512, ge=16)
    epochs: int = Field(2, ge=1, le=100)
    # These two fall in a straight line to 0 over the budget.
    learning_rate: PositiveFloat = 2e-3
    entropy: NonNegativeFloat = 0.02
    clip: PositiveFloat = 0.2
    trace: float = Field(0.8, ge=0, le=1)
    # How often each kind of table is played: "self", "past", "mixed" or any bot.
    opponents: dict[str, NonNegativeFloat] = Field(default_factory=lambda: {PAST: 1.0})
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
        self._counts = [max(1, settings.tables // len(self._setups))] * len(self._setups)
        self._opponents = Opponents(self._setups, settings.opponents, settings.pool_size)
        learner = LearnerTables(self._setups, self._counts, {})
        learner.reset(derive_seed(task.seed, "tables"))
        self._records = learner.tables.records
        decisions = len(self._records) * settings.rollout
        parts = max(1, round(decisions / settings.minibatch))
        self.model = MaskablePPO(
            "MlpPolicy",
            _UnfinishedHands(self._setups[0], learner),
            n_steps=settings.rollout,
            batch_size=-(-decisions // parts),  # Equal parts, as a last one of a single row has no deviation.
            n_epochs=settings.epochs,
            gamma=1.0,
            gae_lambda=settings.trace,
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

    def update(self, number: int, progress: float) -> Update:
        model, settings, seed = self.model, self.settings, derive_seed(self.task.seed, "update", number)
        self._opponents.remember(self.policy, progress)
        learner = self._seat_opponents(seed)
        model.set_env(_UnfinishedHands(self._setups[0], learner))
        model.lr_schedule = lambda _: settings.learning_rate * (1 - progress)
        model.ent_coef = settings.entropy * (1 - progress)
        decisions = len(self._records) * settings.rollout
        np.random.seed(seed % 2**32)  # SB3 shuffles with NumPy's global generator.
        try:
            model.learn(decisions, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        except ValueError:
            if all(weights.isfinite().all() for weights in self.policy.parameters()):
                raise
            raise BarahaError("training has diverged: the policy gives NaN; try a lower learning_rate") from None
        self._records = learner.tables.records
        logged = model.logger.name_to_value
        names = {"value_error": "train/value_loss", "divergence": "train/approx_kl"}
        figures = {name: float(logged[key]) for name, key in names.items()}
        choices = int((model.rollout_buffer.action_masks.sum(axis=-1) > 1).sum())
        return Update(max(1, choices), {"entropy": -float(logged["train/entropy_loss"]), **figures})

    def state_dict(self) -> dict[str, Any]:
        return {
            "policy": self.model.policy.state_dict(),
            "optimizer": self.model.policy.optimizer.state_dict(),
            "opponents": self._opponents.state_dict(),
            "tables": torch.from_numpy(self._records.view(np.uint8).copy()),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.policy.load_state_dict(state["policy"])
        self.model.policy.optimizer.load_state_dict(state["optimizer"])
        self._opponents.load_state_dict(state["opponents"])
        torch.from_numpy(self._records.view(np.uint8)).copy_(state["tables"])

    def _seat_opponents(self, seed: int) -> LearnerTables:
        """The unfinished hands, with opponents drawn afresh. The learner is in seat 0, so seats are places."""
        sizes = self._records["players"].astype(np.int64)
        own, others = self._opponents.seat(sizes, derive_seed(seed, "seats"))
        held = {NetworkBot(SELF, self.task.game, self.policy, seed): own} | {each.bot: each.held for each in others}
        # Turn each table until the first of the policy's own seats is seat 0. A copy of it plays the rest of those.
        turn = np.log2(own & -own).astype(np.int64)
        others_only = (1 << sizes) - 2
        places = {bot: (seats >> turn | seats << (sizes - turn)) & others_only for bot, seats in held.items()}
        learner = LearnerTables(self._setups, self._counts, places, seat=0)
        learner.take_up(self._records)
        return learner
