"""Collecting experience: whole hands, with each seat credited for its own decisions."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from baraha.bots.bot import Player, Refuse, sample
from baraha.bots.seating import Seating
from baraha.engine.chance import derive_seed, table_keys
from baraha.engine.compiling import kernel
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions, Tables
from baraha.errors import BarahaError
from baraha_training.algorithms.opponents import Opponents
from baraha_training.devices import Threads
from baraha_training.networks.bot import evaluate

_FEWEST_HANDS = 8  # of each table size
_FEWEST_DECISIONS_A_THREAD = 2048


class _Columns(NamedTuple):
    observation: Tensor  # int8 [N, D]
    mask: Tensor  # int8 [N, A]
    action: Tensor  # int64 [N]
    probabilities: Tensor  # [N, A], of the policy that played
    value: Tensor  # [N], as that policy judged it
    outcome: Tensor  # [N], the seat's reward for the hand
    target: Tensor  # [N], the lambda-return along the seat's own decisions


class Experience(_Columns):
    """N decisions in which a seat had a choice. Read its fields by name.

    Attributes:
        observation: int8 [N, D], what the seat saw.
        mask: int8 [N, A], its legal actions.
        action: int64 [N], the one that it took.
        probabilities: [N, A], of the policy that played.
        value: [N], as that policy judged the position.
        outcome: [N], the seat's reward for the hand.
        target: [N], the lambda-return along the seat's own decisions.
    """

    # The other fields are kept for the whole batch, and a minibatch's rows are picked out only if they are read.
    _others: Mapping[str, Tensor] = {}
    _rows: Tensor | None = None

    @property
    def log_probability(self) -> Tensor:
        """[N], of the action taken."""
        return self.probabilities.gather(1, self.action[:, None])[:, 0].log()

    @property
    def seat(self) -> Tensor:
        """int64 [N]."""
        return self._other("seat")

    @property
    def hand(self) -> Tensor:
        """int64 [N], the number of the hand within this update."""
        return self._other("hand")

    @property
    def step(self) -> Tensor:
        """int64 [N], how many choices the seat had made before in that hand."""
        return self._other("step")

    @property
    def state(self) -> Tensor | None:
        """int8 [N, S], the table with every card shown. None unless the algorithm sets `needs_state`."""
        return self._other("state") if "state" in self._others else None

    def minibatches(self, size: int, whole_hands: bool = False) -> Iterator["Experience"]:
        """All of it, shuffled, in parts of about `size`.

        With `whole_hands`, all of a seat's decisions in a hand stay in one part, together and in order.
        """
        for rows in self._shuffled(max(1, round(len(self.action) / size)), whole_hands):
            yield self._take(rows)

    def _shuffled(self, parts: int, whole_hands: bool, generator: torch.Generator | None = None) -> Sequence[Tensor]:
        if not whole_hands:
            return torch.randperm(len(self.action), generator=generator).tensor_split(parts)
        player = (self.hand * 16 + self.seat).cpu().unique(return_inverse=True)[1]
        shuffled = torch.randperm(int(player.max()) + 1, generator=generator)[player]
        step = self.step.cpu()
        order = (shuffled * (step.max() + 1) + step).argsort()
        even = torch.arange(1, parts) * len(order) // parts
        return [rows for rows in order.tensor_split(even - step[order[even]]) if len(rows)]

    def _take(self, rows: Tensor) -> "Experience":
        rows = rows.to(self.action.device)
        taken = Experience(*(column.index_select(0, rows) for column in self))
        taken._others, taken._rows = self._others, rows if self._rows is None else self._rows[rows]
        return taken

    def _replace(self, **columns: Any) -> Self:
        replaced = super()._replace(**columns)
        replaced._others, replaced._rows = self._others, self._rows
        return replaced

    def _other(self, name: str) -> Tensor:
        return self._others[name] if self._rows is None else self._others[name].index_select(0, self._rows)


class Collector:
    """Every hand is played to its end, so none is cut short or carried over to the next update."""

    def __init__(
        self, setups: Sequence[Setup], opponents: Opponents, device: torch.device, threads: Threads, states: bool
    ) -> None:
        self._setups, self._opponents, self._device, self._threads, self._states = (
            setups,
            opponents,
            device,
            threads,
            states,
        )
        self._decisions_a_hand = 0.0  # not known until some have been played

    def collect(self, policy: nn.Module, decisions: int, gae_lambda: float, seed: int) -> Experience:
        """About that many decisions. The same seed, policy and number of threads give the same experience."""
        if not self._decisions_a_hand:
            self._play(policy, _FEWEST_HANDS, derive_seed(seed, "trial"), 1)
        each_size = max(_FEWEST_HANDS, round(decisions / self._decisions_a_hand / len(self._setups)))
        threads = max(1, min(self._threads.count, decisions // _FEWEST_DECISIONS_A_THREAD, each_size))
        recorders = self._play(policy, each_size, seed, threads)
        ends = np.cumsum([recorder.count for recorder in recorders])
        if not ends[-1]:
            hands = each_size * len(self._setups)
            raise BarahaError(f"the learner had no choice to make in {hands} hands; use a larger batch")

        like = next(recorder.rounds[0] for recorder in recorders if recorder.count)
        columns = {name: np.empty((ends[-1], *each.shape[1:]), each.dtype) for name, each in like.items()}
        columns |= {name: np.empty(ends[-1], np.float32) for name in ("outcome", "target")}
        columns["step"] = np.empty(ends[-1], np.int64)

        def fill(index: int) -> None:
            own = {name: each[ends[index] - recorders[index].count : ends[index]] for name, each in columns.items()}
            recorders[index].write(own, gae_lambda, first_hand=sum(len(each.tables) for each in recorders[:index]))

        self._threads.map(fill, range(threads))
        tensors = {name: torch.from_numpy(each).to(self._device) for name, each in columns.items()}
        experience = Experience(*(tensors.pop(name) for name in Experience._fields))
        experience._others = tensors
        return experience

    def _play(self, policy: nn.Module, each_size: int, seed: int, threads: int) -> list["_Recorder"]:
        """Each thread plays its share of the hands at tables of its own."""

        def play(seating: Seating) -> None:
            seating.play()
            seating.forget(seating.tables.rows)

        recorders, seatings = [], []
        for thread in range(threads):
            count, own_seed = len(range(thread, each_size, threads)), derive_seed(seed, thread)
            tables = Tables(self._setups, [count] * len(self._setups), recorded=self._opponents.read_history)
            tables.deal(table_keys(own_seed, tables.rows))
            recorders.append(_Recorder(functools.partial(evaluate, policy), tables, self._states))
            bots = self._opponents.bots(recorders[-1], own_seed, thread)
            seatings.append(Seating(tables, bots, self._opponents.lineup(tables.sizes, own_seed)))
        self._threads.map(play, seatings)
        self._decisions_a_hand = max(1.0, sum(each.count for each in recorders) / each_size / len(self._setups))
        return recorders

    def state_dict(self) -> dict[str, Any]:
        return {"decisions_a_hand": self._decisions_a_hand}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._decisions_a_hand = state["decisions_a_hand"]


class _Recorder(Player):
    """The learner at the tables. Forced moves need no network and teach nothing, so it is not asked for those."""

    def __init__(self, judge: Callable[..., tuple[np.ndarray, ...]], tables: Tables, states: bool) -> None:
        self._judge, self.tables, self._states = judge, tables, states
        self.rounds: list[dict[str, np.ndarray]] = []
        self.count = 0

    def _player(self, tables: Tables, refuse: Refuse) -> Player:
        return self

    def decide(self, decisions: Decisions) -> np.ndarray:
        hand, seat, observation, mask, noise = decisions
        probabilities, value = self._judge(observation, mask)
        if np.isnan(probabilities[:, 0]).any():
            raise BarahaError("training has diverged: the policy gives NaN; try a lower learning_rate")
        action = sample(probabilities, noise)
        kept = {"hand": hand, "seat": seat, "observation": observation, "mask": mask, "action": action}
        self.rounds.append(kept | {"probabilities": probabilities, "value": value})
        if self._states:
            self.rounds[-1]["state"] = self.tables.states(hand)
        self.count += len(action)
        return action

    def write(self, columns: Mapping[str, np.ndarray], gae_lambda: float, first_hand: int) -> None:
        for name in self.rounds[0] if self.rounds else ():
            np.concatenate([each[name] for each in self.rounds], out=columns[name])
        rewards = self.tables.rewards().reshape(-1)
        who = columns["hand"] * self.tables.max_players + columns["seat"]
        columns["outcome"][:] = rewards[who]
        lambda_returns(who, columns["value"], gae_lambda, rewards, columns["target"])
        _count_steps(who, np.zeros(len(rewards), np.int64), columns["step"])
        columns["hand"][:] += first_hand


@kernel
def lambda_returns(
    who: np.ndarray, value: np.ndarray, gae_lambda: float, ahead: np.ndarray, target: np.ndarray
) -> None:
    """Work back through the decisions. `ahead` starts as each seat's reward, and `who` indexes it."""
    for index in range(len(who) - 1, -1, -1):
        target[index] = ahead[who[index]]
        ahead[who[index]] = gae_lambda * target[index] + (1 - gae_lambda) * value[index]


@kernel
def _count_steps(who: np.ndarray, made: np.ndarray, step: np.ndarray) -> None:
    for index in range(len(who)):
        step[index] = made[who[index]]
        made[who[index]] += 1
