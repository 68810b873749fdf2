"""Collecting experience: whole hands on the batch engine, with each seat credited for its own decisions."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from baraha.bots.choosing import choose
from baraha.bots.player import play_out
from baraha.engine.chance import derive_seed, table_keys
from baraha.engine.compiling import kernel
from baraha.engine.setup import Setup
from baraha.engine.tables import Tables
from baraha.errors import BarahaError
from baraha_training.network_bot import evaluate
from baraha_training.opponents import Opponents

_FEWEST_HANDS = 8  # of each table size


class Experience(NamedTuple):
    """N decisions in which a seat had a choice."""

    observation: Tensor  # int8 [N, D]
    mask: Tensor  # int8 [N, A]
    action: Tensor  # int64 [N]
    probabilities: Tensor  # [N, A], of the policy that played
    value: Tensor  # [N], as that policy judged it
    outcome: Tensor  # [N], the seat's reward for the hand
    target: Tensor  # [N], the lambda-return along the seat's own decisions

    @property
    def log_probability(self) -> Tensor:
        """Of the action taken."""
        return self.probabilities.gather(1, self.action[:, None])[:, 0].log()

    def minibatches(self, size: int) -> Iterator["Experience"]:
        """All of it, shuffled, in equal parts of about `size`."""
        order = torch.randperm(len(self.action)).to(self.action.device)
        for rows in order.tensor_split(max(1, round(len(order) / size))):
            yield Experience(*(column.index_select(0, rows) for column in self))


class Collector:
    """Every hand is played to its end, so none is cut short or carried over to the next update."""

    def __init__(self, setups: Sequence[Setup], opponents: Opponents, device: torch.device) -> None:
        self._setups = setups
        self._opponents = opponents
        self._device = device
        self._decisions_a_hand = 0.0  # not known until some have been played

    def collect(self, policy: nn.Module, decisions: int, trace: float, seed: int) -> Experience:
        """About that many decisions. The same seed and policy give the same experience."""
        if not self._decisions_a_hand:
            self._play(policy, _FEWEST_HANDS, derive_seed(seed, "trial"))
        each_size = max(_FEWEST_HANDS, round(decisions / self._decisions_a_hand / len(self._setups)))
        tables, moves = self._play(policy, each_size, seed)
        if not moves:
            raise BarahaError(f"the learner had no choice to make in {len(tables)} hands; use a larger batch")

        who, *columns, value = map(np.concatenate, zip(*moves, strict=True))
        rewards = tables.rewards().reshape(-1)
        target = np.empty_like(value)
        lambda_returns(who, value, trace, rewards.copy(), target)
        return Experience(
            *(torch.from_numpy(each).to(self._device) for each in (*columns, value, rewards[who], target))
        )

    def _play(self, policy: nn.Module, each_size: int, seed: int) -> tuple[Tables, list[tuple[np.ndarray, ...]]]:
        tables = Tables(self._setups, [each_size] * len(self._setups))
        tables.deal(table_keys(seed, np.arange(len(tables))))
        held, others = self._opponents.seat(tables.records["players"], derive_seed(seed, "seats"))
        learner = _Learner(policy, held, derive_seed(seed, "actions"))
        play_out(tables, [learner, *others])
        self._decisions_a_hand = max(1.0, sum(len(who) for who, *_ in learner.moves) / len(tables))
        return tables, learner.moves

    def state_dict(self) -> dict[str, Any]:
        return {"decisions_a_hand": self._decisions_a_hand}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._decisions_a_hand = state["decisions_a_hand"]


@kernel
def lambda_returns(who: np.ndarray, value: np.ndarray, trace: float, ahead: np.ndarray, target: np.ndarray) -> None:
    """Work back through the decisions. `ahead` starts as each seat's reward, and `who` indexes it."""
    for index in range(len(who) - 1, -1, -1):
        target[index] = ahead[who[index]]
        ahead[who[index]] = trace * target[index] + (1 - trace) * value[index]


class _Learner:
    """A player that keeps its decisions. Forced moves need no network and teach nothing, so it skips those."""

    def __init__(self, policy: nn.Module, held: np.ndarray, seed: int) -> None:
        self._policy = policy
        self._held = held
        self._stream = np.array([seed], np.uint64)
        self.moves: list[tuple[np.ndarray, ...]] = []

    def move(self, tables: Tables) -> int:
        decisions = tables.ask(self._held)
        actions = decisions.mask.argmax(axis=1)
        free = np.flatnonzero(decisions.mask.sum(axis=1, dtype=np.uint8) > 1)
        if len(free):
            observation, mask = decisions.observation[free], decisions.mask[free]
            probabilities, value = evaluate(self._policy, observation, mask)
            if np.isnan(probabilities[:, 0]).any():
                raise BarahaError("training has diverged: the policy gives NaN; try a lower learning_rate")
            chosen = np.empty(len(free), np.int64)
            choose(probabilities, False, self._stream, chosen)
            actions[free] = chosen
            who = decisions.row[free] * tables.max_players + decisions.seat[free]
            self.moves.append((who, observation, mask, chosen, probabilities, value))
        tables.answer(decisions, actions)
        return len(actions)
