"""Collecting experience: whole hands, with each seat credited for its own decisions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy import ndarray as Array
from torch import Tensor, nn

from baraha.bots.sampling import sample
from baraha.bots.seating import Player, Seating
from baraha.engine.chance import derive_seed, table_keys
from baraha.engine.compiling import kernel
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions, Tables
from baraha.errors import BarahaError
from baraha_training.algorithms.opponents import LEARNER, Opponents
from baraha_training.devices import Threads
from baraha_training.networks.bot import evaluate
from baraha_training.networks.network import memory_size_of

# One policy, or several with weights, of which each seat draws one for each hand.
Behaviour = nn.Module | Mapping[nn.Module, float]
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

    @property
    def _value_target(self) -> Tensor:
        """`target`, less any cost of the decision itself."""
        return self.target - self._other("cost") if "cost" in self._others else self.target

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

    def _with(self, **others: Tensor) -> Self:
        extended = self._replace()
        extended._others = {**self._others, **others}
        return extended

    def _with_targets(self, gae_lambda: float, cost: Tensor | None = None) -> Self:
        """With the lambda-returns of its values. A decision's `cost` goes from its seat to the others."""
        cost = torch.zeros_like(self.value) if cost is None else cost
        columns = (self.hand, self.seat, self._other("players"), self.value, cost, self.outcome)
        hand, seat, players, value, costs, outcome = (each.cpu().contiguous().numpy() for each in columns)
        ahead = np.zeros((hand.max() + 1, players.max()), np.float32)
        ahead[hand, seat], target = outcome, np.empty_like(outcome)
        lambda_returns(hand, seat, players, value, costs, gae_lambda, ahead, target)
        return self._replace(target=torch.from_numpy(target).to(cost.device))

    def _following(self) -> Tensor:
        """For each decision, the row of the seat's next in that hand, or -1."""
        order = (self.hand * 16 + self.seat).argsort(stable=True)
        following = torch.full_like(order, -1)
        following[order[:-1]] = torch.where(self.step[order[1:]] > 0, order[1:], -1)
        return following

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
        self.reward = 0.0  # the mean of the learner's seats, in the last hands played

    def collect(self, policy: Behaviour, decisions: int, gae_lambda: float, seed: int) -> Experience:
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
        columns |= {name: np.empty(ends[-1], np.int64) for name in ("step", "players", "member")}

        def fill(index: int) -> None:
            own = {name: each[ends[index] - recorders[index].count : ends[index]] for name, each in columns.items()}
            recorders[index].write(own, first_hand=sum(len(each.tables) for each in recorders[:index]))

        self._threads.map(fill, range(threads))
        tensors = {name: torch.from_numpy(each).to(self._device) for name, each in columns.items()}
        experience = Experience(*(tensors.pop(name) for name in Experience._fields))
        experience._others = tensors
        return experience._with_targets(gae_lambda)

    def _play(self, policy: Behaviour, each_size: int, seed: int, threads: int) -> list["_Recorder"]:
        """Each thread plays its share of the hands at tables of its own."""

        recorders, seatings = [], []
        for thread in range(threads):
            count, own_seed = len(range(thread, each_size, threads)), derive_seed(seed, thread)
            tables = Tables(self._setups, [count] * len(self._setups), recorded=self._opponents.read_history)
            tables.deal(table_keys(own_seed, tables.rows))
            recorders.append(_Recorder(policy, tables, self._states, own_seed))
            bots = self._opponents.bots(recorders[-1], thread)
            seatings.append(Seating(tables, bots, self._opponents.lineup(tables.sizes, own_seed)))
        self._threads.map(Seating.play_whole_hands, seatings)
        self._decisions_a_hand = max(1.0, sum(each.count for each in recorders) / each_size / len(self._setups))
        own = [
            (each.holders == LEARNER) & (np.arange(each.holders.shape[1]) < each.tables.sizes[:, None])
            for each in seatings
        ]
        self.reward = float(
            np.hstack([each.tables.rewards()[seats] for each, seats in zip(seatings, own, strict=True)]).mean()
        )
        return recorders

    def state_dict(self) -> dict[str, Any]:
        return {"decisions_a_hand": self._decisions_a_hand}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._decisions_a_hand = state["decisions_a_hand"]


class _Recorder(Player):
    """The learner at the tables. Forced moves need no network and teach nothing, so it is not asked for those."""

    def __init__(self, behaviour: Behaviour, tables: Tables, states: bool, seed: int) -> None:
        weights = behaviour if isinstance(behaviour, Mapping) else {behaviour: 1.0}
        self._policies, self.tables, self._states = list(weights), tables, states
        seats = (len(tables), tables.max_players)
        self._members = np.random.default_rng(derive_seed(seed, "members")).choice(
            len(weights), seats, p=[*weights.values()]
        )
        self._memory = np.zeros((*seats, memory_size_of(self._policies[0])), np.float32)
        self.rounds: list[dict[str, np.ndarray]] = []
        self.count = 0

    def decide(self, decisions: Decisions) -> np.ndarray:
        if len(self._policies) == 1:
            return self._play(self._policies[0], decisions)
        members, actions = self._members[decisions.row, decisions.seat], np.empty_like(decisions.row)
        for member in np.unique(members):
            actions[members == member] = self._play(self._policies[member], decisions.only(members == member))
        return actions

    def _play(self, policy: nn.Module, decisions: Decisions) -> np.ndarray:
        hand, seat, observation, mask, noise = decisions
        probabilities, value, self._memory[hand, seat] = evaluate(policy, observation, mask, self._memory[hand, seat])
        if np.isnan(probabilities[:, 0]).any():
            raise BarahaError("training has diverged: the policy gives NaN; try a lower learning_rate")
        action = sample(probabilities, noise)
        kept = {"hand": hand, "seat": seat, "observation": observation, "mask": mask, "action": action}
        self.rounds.append(kept | {"probabilities": probabilities, "value": value})
        if self._states:
            self.rounds[-1]["state"] = self.tables.states(hand)
        self.count += len(action)
        return action

    def write(self, columns: Mapping[str, np.ndarray], first_hand: int) -> None:
        for name in self.rounds[0] if self.rounds else ():
            np.concatenate([each[name] for each in self.rounds], out=columns[name])
        who = columns["hand"] * self.tables.max_players + columns["seat"]
        columns["outcome"][:], columns["member"][:] = self.tables.rewards().take(who), self._members.take(who)
        columns["players"][:] = self.tables.sizes[columns["hand"]]
        _count_steps(who, np.zeros(self._members.size, np.int64), columns["step"])
        columns["hand"][:] += first_hand


@kernel
def lambda_returns(
    hand: Array, seat: Array, players: Array, value: Array, cost: Array, gae_lambda: float, ahead: Array, target: Array
) -> None:
    """Work back through the decisions. `ahead[hand, seat]` starts as the seat's reward."""
    for index in range(len(hand) - 1, -1, -1):
        returns = ahead[hand[index]]
        target[index] = returns[seat[index]]
        for other in range(players[index] if cost[index] else 0):
            returns[other] += cost[index] / (players[index] - 1)
        returns[seat[index]] = gae_lambda * (target[index] - cost[index]) + (1 - gae_lambda) * value[index]


@kernel
def _count_steps(who: np.ndarray, made: np.ndarray, step: np.ndarray) -> None:
    for index in range(len(who)):
        step[index] = made[who[index]]
        made[who[index]] += 1
