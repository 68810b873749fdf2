"""Neural fictitious self-play (Heinrich and Silver 2016). docs/algorithms.md lists the departures.

One network learns a best response by Q-learning, from a memory of recent play. Another learns the average of all the
best responses so far, from a reservoir of their moves, and becomes the bot. In each hand a seat plays one or the other.
"""

from typing import Any, ClassVar, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from baraha.engine.chance import derive_seed
from baraha.errors import BarahaError
from baraha_training.algorithms.algorithm import Task, Update
from baraha_training.algorithms.collection import Experience
from baraha_training.algorithms.dmc import Greedy, action_values
from baraha_training.algorithms.self_play import SelfPlay, TunedSettings
from baraha_training.devices import check_memory
from baraha_training.networks.network import memory_size_of

Rows = dict[str, Tensor]


class NFSPSettings(TunedSettings):
    # The paper's eta: the share of hands in which a seat plays its best response.
    anticipation: float = Field(0.1, gt=0, le=1)
    # How often the best response draws an action uniformly. It goes in a straight line from the first to the second.
    epsilon: float = Field(0.06, ge=0, le=1)
    final_epsilon: float = Field(0.001, ge=0, le=1)
    # How many decisions each memory holds.
    replay: int = Field(100_000, ge=1, le=10**9)
    reservoir: int = Field(400_000, ge=1, le=10**9)
    # Q-learning looks one decision ahead, with the seat's own values.
    trace: float = Field(0.0, ge=0, le=0)
    critic: Literal["own"] = "own"

    if_simultaneous: ClassVar[dict[str, Any]] = TunedSettings.if_simultaneous | {"trace": 0.0}


class NFSP(SelfPlay):
    Settings: ClassVar[type[TunedSettings]] = NFSPSettings
    settings: NFSPSettings
    thread_safe = True

    def __init__(self, task: Task, settings: Any) -> None:
        super().__init__(task, settings)
        if memory_size_of(self.network):
            raise BarahaError("nfsp learns from single decisions in its memories, so its network cannot be recurrent")
        row = task.game.observation.size + task.game.num_actions + 16
        check_memory(
            3 * row * (2 * settings.replay + settings.reservoir), "nfsp's memories", "lower replay or reservoir"
        )
        self.response = Greedy(self._make_network())
        self.response_optimizer = self._make_optimizer(self.response)
        self.replay: Rows = {}
        self.reservoir: Rows = {}
        self.offered = 0  # to the reservoir

    def update(self, number: int, progress: float) -> Update:
        settings, seed = self.settings, derive_seed(self.task.seed, "update", number)
        chance = torch.Generator().manual_seed(seed)
        response = Greedy(
            self.response.network, settings.epsilon + (settings.final_epsilon - settings.epsilon) * progress
        )
        played = self._collect(
            {self.network: 1 - settings.anticipation, response: settings.anticipation}, progress, seed
        )
        self._remember(played, chance)

        # The network as it is now gives this update's targets, and so serves as the target network.
        drawn = _draw(self.replay, len(played.action), chance)
        following = _as_experience(drawn | {"observation": drawn["next_observation"], "mask": drawn["next_mask"]})
        best = self._for_all(following, lambda batch: self.response(batch.observation, batch.mask)[1])
        drawn["target"] = torch.where(drawn["is_last"], drawn["outcome"], best)
        figures = self._descend(_as_experience(drawn), self._response_loss, self.response_optimizer, progress, seed)
        if self.offered:
            moves = _as_experience(_draw(self.reservoir, len(played.action), chance))
            figures |= self._descend(moves, lambda batch: self.loss(batch, progress), self.optimizer, progress, seed)
        self._average(progress)
        return Update(len(played.action), figures | {"reward": self.collector.reward})

    def loss(self, batch: Experience, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        logits, value = self.network(batch.observation, batch.mask)
        imitation_error = nn.functional.cross_entropy(logits, batch.action)
        # The value is only for the bot file, where look-ahead reads it.
        return imitation_error + 0.1 * (value - batch.outcome).square().mean(), {"imitation_error": imitation_error}

    def _response_loss(self, batch: Experience) -> tuple[Tensor, dict[str, Tensor]]:
        taken = action_values(*self.predict(batch, self.response.network)).gather(1, batch.action[:, None])[:, 0]
        value_error = (taken - batch.target).square().mean()
        return value_error, {"value_error": value_error}

    def _remember(self, played: Experience, chance: torch.Generator) -> None:
        rows = {name: getattr(played, name) for name in ("observation", "mask", "action", "outcome")}
        after = played._following()
        moves = rows | {
            "next_observation": played.observation[after],
            "next_mask": played.mask[after],
            "is_last": after < 0,
        }
        self.replay = {
            name: _joined(self.replay, name, each)[-self.settings.replay :].clone() for name, each in moves.items()
        }

        # Reservoir sampling (Vitter 1985): the n-th move offered draws one of n places, which may not exist.
        own, room = played._other("member").nonzero()[:, 0], self.settings.reservoir
        fitting, rest = own.tensor_split([max(0, room - self.offered)])
        offered = self.offered + len(fitting) + torch.arange(1, len(rest) + 1)
        places = (torch.rand(len(rest), dtype=torch.float64, generator=chance) * offered).long()
        latest = dict(zip(places[places < room].tolist(), rest.cpu()[places < room].tolist(), strict=True))
        for name, each in rows.items():
            if len(fitting) or name not in self.reservoir:
                self.reservoir[name] = _joined(self.reservoir, name, each[fitting])
            self.reservoir[name][list(latest)] = each[list(latest.values())]
        self.offered += len(own)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"replay": self.replay, "reservoir": self.reservoir, "offered": self.offered}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.replay, self.reservoir = (
            {name: each.to(self.task.device) for name, each in state[memory].items()}
            for memory in ("replay", "reservoir")
        )
        self.offered = state["offered"]

    def _stateful_parts(self) -> dict[str, Any]:
        return super()._stateful_parts() | {"response": self.response, "response_optimizer": self.response_optimizer}


def _joined(memory: Rows, name: str, rows: Tensor) -> Tensor:
    return torch.cat([memory[name], rows]) if name in memory else rows


def _draw(memory: Rows, count: int, chance: torch.Generator) -> Rows:
    rows = torch.randint(len(memory["action"]), (count,), generator=chance).to(memory["action"].device)
    return {name: each.index_select(0, rows) for name, each in memory.items()}


def _as_experience(rows: Rows) -> Experience:
    """Columns that the memory lacks hold the outcome, and are not read."""
    return Experience(*(rows.get(name, rows["outcome"]) for name in Experience._fields))
