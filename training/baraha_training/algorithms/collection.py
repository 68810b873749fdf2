"""Collecting experience: whole hands, with each seat credited for its own decisions."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from baraha.bots.sampling import sample
from baraha.bots.seating import Player, Seating
from baraha.engine.chance import derive_seed, table_keys
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions, Tables
from baraha.errors import BarahaError
from baraha_training.algorithms.experience import Experience
from baraha_training.algorithms.opponents import LEARNER, Opponents
from baraha_training.algorithms.returns import importance_weights
from baraha_training.networks.network import memory_size_of
from baraha_training.networks.running import evaluate, playing, to_device
from baraha_training.parallel.ranks import Ranks

# One policy, or several with their probabilities, of which each seat draws one for each hand.
Behaviour = nn.Module | Mapping[nn.Module, float]
_FEWEST_HANDS = 8  # Of each table size.
_DECISIONS_A_TRIAL_HAND = 500  # A first batch is sized from a trial, with one hand for each so many decisions.


class Exploration(NamedTuple):
    """Uniform exploration. Without it, a policy gradient forgets how to answer the moves that it has stopped making.

    The bot will not explore, so returns and weights are corrected by importance sampling. Otherwise the policy would
    leave its bluffs to the exploration, and expect blunders from the others.

    Attributes:
        epsilon: The probability that a legal action is drawn uniformly, and not from the policy.
        least_weight: What a decision counts for after another seat's move that only exploration makes. At 0 the
            correction is exact, and no answer to such a move is learned.
    """

    epsilon: float
    least_weight: float = 0.1


NO_EXPLORATION = Exploration(0.0)


class Collector:
    """Plays batches of hands. Every hand is played to its end, so none is cut short or carried over to the next batch.

    Attributes:
        decisions: How many the last batch had, over all processes.
        mean_reward: That of the learner's seats in it.
    """

    def __init__(
        self, setups: Sequence[Setup], opponents: Opponents, device: torch.device, states: bool, ranks: Ranks
    ) -> None:
        self.decisions = 0
        self.mean_reward = 0.0
        self._setups = setups
        self._opponents = opponents
        self._device = device
        self._states = states
        self._ranks = ranks
        self._decisions_a_hand = 0.0  # Not known until some have been played.

    def collect(
        self,
        behaviour: Behaviour,
        decisions: int,
        gae_lambda: float,
        seed: int,
        exploration: Exploration = NO_EXPLORATION,
    ) -> Experience:
        """This process's share of about that many decisions. The same seed and policy give the same experience."""
        seed = derive_seed(seed, self._ranks.rank)
        share = decisions / self._ranks.size / len(self._setups)  # For each table size.
        if not self._decisions_a_hand:
            self._play(behaviour, exploration, share / _DECISIONS_A_TRIAL_HAND, derive_seed(seed, "trial"))
        recorder, outcomes = self._play(behaviour, exploration, share / self._decisions_a_hand, seed)
        if not recorder.count:
            raise BarahaError(f"the learner had no choice to make in {len(recorder.tables)} hands; use a larger batch")
        experience = recorder.experience(outcomes).with_returns(gae_lambda)
        return experience.map(lambda column: to_device(column, self._device))

    def state_dict(self) -> dict[str, Any]:
        return {"decisions_a_hand": self._decisions_a_hand}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._decisions_a_hand = state["decisions_a_hand"]

    def _play(
        self, behaviour: Behaviour, exploration: Exploration, hands: float, seed: int
    ) -> tuple["_Recorder", np.ndarray]:
        """Play about that many hands at each table size, all at once. Also return each seat's outcome [T, seats]."""
        counts = [max(_FEWEST_HANDS, round(hands))] * len(self._setups)
        tables = Tables(self._setups, counts, recorded=self._opponents.read_history)
        tables.deal(table_keys(seed, tables.rows))
        policies = behaviour if isinstance(behaviour, Mapping) else {behaviour: 1.0}
        recorder = _Recorder(policies, exploration, tables, self._states, seed)
        seating = Seating(tables, self._opponents.players(recorder), self._opponents.lineup(tables.sizes, seed))
        with playing(*policies):
            seating.play_whole_hands()

        learners = (seating.holders == LEARNER) & (np.arange(tables.max_players) < tables.sizes[:, None])
        rewards = tables.rewards()
        totals = torch.tensor(
            [recorder.count, len(tables), rewards[learners].sum(), learners.sum()], dtype=torch.float64
        )
        decisions, all_hands, reward, seats = self._ranks.sum(totals).tolist()
        self.decisions = int(decisions)
        self.mean_reward = reward / seats
        self._decisions_a_hand = max(1.0, decisions / all_hands)
        return recorder, self._opponents.outcomes(rewards, seating.holders)


class _Recorder(Player):
    """The learner at the tables. Forced moves need no network and teach nothing, so it is not asked for those."""

    name = "learner"

    def __init__(
        self, policies: Mapping[nn.Module, float], exploration: Exploration, tables: Tables, states: bool, seed: int
    ) -> None:
        self.tables = tables
        self.count = 0
        self._policies = list(policies)
        self._exploration = exploration
        self._states = states
        # For each table and seat: which policy plays there, what it remembers, and how many choices it has made.
        seats = (len(tables), tables.max_players)
        generator = np.random.default_rng(derive_seed(seed, "members"))
        self._members = generator.choice(len(policies), seats, p=list(policies.values()))
        self._memory = np.zeros((*seats, memory_size_of(self._policies[0])), np.float32)
        self._steps = np.zeros(seats, np.int64)
        self._recorded: list[dict[str, np.ndarray]] = []  # Some columns of `Experience`, for each call of a policy.

    def decide(self, decisions: Decisions) -> np.ndarray:
        if len(self._policies) == 1:
            return self._act(self._policies[0], decisions)
        members = self._members[decisions.row, decisions.seat]
        actions = np.empty(len(members), np.int64)
        for member in np.unique(members):
            its_turn = members == member
            actions[its_turn] = self._act(self._policies[member], decisions.only(its_turn))
        return actions

    def experience(self, outcomes: np.ndarray) -> Experience:
        """All that was recorded, on the host, once the hands are over. Its `target` is still only the outcome."""
        columns = {name: np.concatenate([call[name] for call in self._recorded]) for name in self._recorded[0]}
        hand, seat = columns["hand"], columns["seat"]
        columns["outcome"] = outcomes[hand, seat]
        columns["players"] = self.tables.sizes[hand]
        columns["member"] = self._members[hand, seat]
        columns["cost"] = np.zeros(len(hand), np.float32)
        columns["weight"] = np.ones(len(hand), np.float32)
        if self._exploration.epsilon:
            taken = np.arange(len(hand)), columns["action"]
            ratio = columns["old_probabilities"][taken] / columns["probabilities"][taken]
            columns["weight"] = importance_weights(
                hand=hand, seat=seat, ratio=ratio, least=self._exploration.least_weight
            )

        tensors = {name: torch.from_numpy(column) for name, column in columns.items()}
        tensors.setdefault("probabilities", tensors["old_probabilities"])
        return Experience(**tensors, value=tensors["old_value"], target=tensors["outcome"])

    def _act(self, policy: nn.Module, decisions: Decisions) -> np.ndarray:
        seats = decisions.row, decisions.seat
        output = evaluate(policy, decisions.observation, decisions.mask, self._memory[seats])
        if np.isnan(output.probabilities[:, 0]).any():
            raise BarahaError("training has diverged: the policy gives NaN; try a lower learning_rate")
        columns = {
            "hand": decisions.row,
            "seat": decisions.seat,
            "step": self._steps[seats],
            "observation": decisions.observation,
            "mask": decisions.mask,
            "old_probabilities": output.probabilities,
            "old_value": output.value,
        }
        probabilities = output.probabilities
        if epsilon := self._exploration.epsilon:
            uniform = decisions.mask / decisions.mask.sum(1, keepdims=True, dtype=np.float32)
            probabilities = columns["probabilities"] = (1 - epsilon) * probabilities + epsilon * uniform
        if self._states:
            columns["state"] = self.tables.states(decisions.row)
        columns["action"] = sample(probabilities, decisions.noise)

        self._recorded.append(columns)
        self._memory[seats] = output.memory
        self._steps[seats] += 1
        self.count += len(decisions.row)
        return columns["action"]
