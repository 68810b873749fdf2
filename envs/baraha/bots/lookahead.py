"""`BOT+search`: a network that looks ahead, from one observation alone.

It deals the hidden cards at random, and favours the deals in which the others' last moves were likely. Each action is
played out on the same deals, for a few turns and then to the network's value. The policy's choice stands unless the
play-outs show a gain beyond their own error, so a mixed strategy stays mixed.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy import ndarray as Array

from baraha.arguments import whole_number
from baraha.bots.bot import Bot
from baraha.bots.network import NetworkBot, Output
from baraha.bots.sampling import has_choice, one_hot, sample
from baraha.bots.search import MAX_BUDGET, branch_on_actions, check_fit, deal_worlds, number_within
from baraha.bots.seating import CALLER, Seating
from baraha.engine.chance import STRIDE, hash_rows, scramble
from baraha.engine.setup import Setup
from baraha.engine.tables import NO_ACTION, Tables
from baraha.errors import BarahaError

DEFAULT_BUDGET = 1200
_PLAYOUTS_AT_A_TIME = 32_768
_ROUNDS = 4  # Each gets an equal share of the budget.
_HORIZON = 2  # A play-out ends on the network's value after this many of the seat's own choices.
_ENDGAME_PROBES = 8  # short play-outs that tell whether the hand is near its end
_NEGLIGIBLE_PROBABILITY = 0.02
_OVERSAMPLING = 2  # deals that are weighed for each one that is played out
_LIKELIHOOD_FLOOR = 0.03  # added to each move's probability, since the others may not play as the network does


class Estimate(NamedTuple):
    """What look-ahead finds for one action. Errors are standard errors of the play-outs, without the network's own.

    Attributes:
        action: The action's number.
        probability: The probability that the bot takes it.
        reward: Its expected reward, with the network playing every seat.
        error: The error of `reward`.
        loss: How much less it earns than the bot's likeliest action, on the same deals.
        loss_error: The error of `loss`.
    """

    action: int
    probability: float
    reward: float
    error: float
    loss: float
    loss_error: float


class LookaheadBot(NetworkBot):
    """A network with look-ahead.

    Args:
        budget: About the most play-outs for a decision.
        model: How the other seats are taken to play, if not as `base`.
        step_size: A gain of `1 / step_size` moves up to half of the probability to an action.
        endgame_only: Look ahead only where play-outs tend to reach the end of the hand. Otherwise the rest of the
            hand gets a quarter of the budget.
    """

    is_slow = True

    def __init__(
        self,
        name: str,
        base: NetworkBot,
        seed: int,
        budget: int,
        deterministic: bool = False,
        *,
        model: Bot | None = None,
        step_size: float = 4,
        endgame_only: bool = False,
    ) -> None:
        if base.game.search is None:
            raise BarahaError(f"{base.game.name} cannot sample its hidden cards, so no bot can look ahead in it")
        super().__init__(name, base.setup, seed, deterministic, base.memory_size)
        self.budget = whole_number("the budget of search", budget, 1, MAX_BUDGET)
        self.base = base
        self._model = model or base
        self._step_size = step_size
        self._endgame_only = endgame_only

    def estimates(self, observation: Mapping[str, Array]) -> list[Estimate]:
        """Each legal action for one PettingZoo observation, with its mean reward and error. The likeliest is first."""
        decisions = self.read_observation(observation)
        observations, masks = decisions.observation, decisions.mask
        check_fit(self.setup, observations, masks)
        output = self.base.forward(observations, masks, self._direct_state(decisions))
        legal = np.flatnonzero(masks)
        keys = hash_rows(observations)

        # Compare the L legal actions on the same deals.
        num_deals = np.array([max(8, self.budget // max(3, len(legal)))])
        returns = self._sample_returns(observations, output, masks != 0, num_deals, keys)[0, legal]  # [L, deals]
        policy = output.probabilities[:, legal]
        gain, gain_error = _mean_and_error(returns - returns[policy.argmax()])
        probabilities = self._improve(policy, gain[None], gain_error[None])[0]
        best = probabilities.argmax()
        if self.deterministic:
            probabilities = one_hot(best, len(legal))
        loss, loss_error = _mean_and_error(returns[best] - returns)
        loss_error[best] = 0

        # A network's value may come from other opponents, so the level is set by hands that are played to the end.
        only_best = np.arange(masks.shape[1])[None] == legal[best]
        num_deals = np.array([self.budget // (3 * self.setup.seats_at_once) + 8])
        whole_hands = self._sample_returns(observations, output, only_best, num_deals, scramble(keys), np.inf)
        best_reward, best_error = _mean_and_error(whole_hands[only_best])

        columns = (legal, probabilities, best_reward - loss, np.hypot(best_error, loss_error), loss, loss_error)
        estimates = [Estimate(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
        return sorted(estimates, key=lambda estimate: (estimate.action != legal[best], estimate.loss))

    def evaluate(self, observations: Array, masks: Array, memory: Array) -> Output:
        output = self.base.forward(observations, masks, memory)
        free = np.flatnonzero(has_choice(masks))
        # The deals come from the observation, so that the bot is a fixed policy, whatever else is in the batch.
        keys = hash_rows(observations[free])
        # Equal decisions therefore get equal answers, and each is searched once.
        identities = hash_rows(keys[:, None], masks[free], memory[free])
        _, distinct, index_in_distinct = np.unique(identities, return_index=True, return_inverse=True)

        improved = output.probabilities[free[distinct]]
        at_a_time = max(1, _PLAYOUTS_AT_A_TIME // self.budget)
        for first in range(0, len(distinct), at_a_time):
            part = slice(first, first + at_a_time)
            rows = free[distinct[part]]
            check_fit(self.setup, observations[rows], masks[rows])
            part_output = Output(*(column[rows] for column in output))
            improved[part] = self._search(observations[rows], masks[rows] != 0, part_output, keys[distinct[part]])
        output.probabilities[free] = improved[index_in_distinct]
        return output

    def _search(self, observations: Array, legal: Array, output: Output, keys: Array) -> Array:
        """The improved policy [B, A]. After each round it drops the actions that can no longer change the result."""
        policy = output.probabilities
        likeliest = (np.arange(len(legal)), policy.argmax(axis=1))  # an index of each decision's likeliest action
        # Early in a hand a play-out ends on the network's own value, and can show only a large mistake.
        early_rounds = 0 if self._endgame_only else 1
        num_rounds = np.where(self._is_endgame(observations, output, keys), _ROUNDS, early_rounds)
        searched = legal & (num_rounds > 0)[:, None]

        candidates = legal.copy()
        advantages = []  # for each round, [B, A, deals]: an action's return less the likeliest action's
        gain = np.zeros(legal.shape)
        error = np.zeros(legal.shape)
        for round_number in range(_ROUNDS):
            num_candidates = candidates.sum(axis=1) * (round_number < num_rounds)
            if num_candidates.max() <= 1:
                break
            deals_in_budget = self.budget // (_ROUNDS * num_candidates.clip(min=1))
            num_deals = np.where(num_candidates > 1, np.maximum(2, deals_in_budget), 0)
            keys = scramble(keys)
            returns = self._sample_returns(observations, output, candidates, num_deals, keys)
            advantages.append(returns - returns[likeliest][:, None])
            all_advantages = np.concatenate([advantage[searched] for advantage in advantages], axis=1)
            gain[searched], error[searched] = _mean_and_error(all_advantages)

            # More play-outs of an action matter only if it may get some probability, and that is still in doubt.
            uncertainty = self._step_size * error
            candidates &= policy + self._step_size * gain + uncertainty > _NEGLIGIBLE_PROBABILITY
            candidates &= uncertainty > _NEGLIGIBLE_PROBABILITY
            candidates[likeliest] = True
        return self._improve(policy, np.where(legal, gain, -1e9), error)

    def _improve(self, policy: Array, gain: Array, error: Array) -> Array:
        """One step of projected gradient ascent, by the part of each gain that exceeds its error. All are [B, A].

        new policy = nearest distribution to (policy + step_size * sign(gain) * max(0, |gain| - error))
        """
        moved = policy + self._step_size * np.sign(gain) * (abs(gain) - error).clip(min=0)
        # The nearest distribution is found by lowering all entries alike, and stopping each at 0.
        descending = -np.sort(-moved)
        lowering = (descending.cumsum(axis=1) - 1) / np.arange(1, policy.shape[1] + 1)
        return (moved - lowering.max(axis=1, keepdims=True)).clip(min=0).astype(np.float32)

    def _is_endgame(self, observations: Array, output: Output, keys: Array) -> Array:
        """bool [B]: whether at least half of a few short play-outs reach the end of the hand."""
        tables = deal_worlds(self.setup, observations, np.full(len(observations), _ENDGAME_PROBES), keys)
        actions = output.probabilities.argmax(axis=1).repeat(_ENDGAME_PROBES)
        memory = output.memory.repeat(_ENDGAME_PROBES, axis=0)
        _, ended = self._play_out(tables, actions, memory, _HORIZON + 1)
        return ended.reshape(-1, _ENDGAME_PROBES).mean(axis=1) >= 0.5

    def _sample_returns(
        self,
        observations: Array,
        output: Output,
        actions: Array,
        num_deals: Array,
        keys: Array,
        horizon: float = _HORIZON,
    ) -> Array:
        """[B, A, deals]: what each action that `actions` [B, A] marks earns on each of its decision's deals, or NaN."""
        if not output.value.any():  # A network whose value is always 0 has none, so its hands are played to the end.
            horizon = np.inf
        worlds = self._likely_worlds(observations, num_deals, keys)
        tables, decision, action, deal = branch_on_actions(worlds, actions, num_deals)
        returns = np.full((*actions.shape, num_deals.max()), np.nan, np.float32)
        returns[decision, action, deal], _ = self._play_out(tables, action, output.memory[decision], horizon)
        return returns

    def _likely_worlds(self, observations: Array, num_deals: Array, keys: Array) -> Tables:
        """`num_deals[i]` tables for each observation, drawn in proportion to the likelihood of the others' moves."""
        can_take_back = self.game.search is not None and self.game.search.take_back is not None
        # A bot with a memory, as a mixture is, has no probabilities for an observation alone.
        if not (can_take_back and self._model.has_probabilities and not self._model.has_memory):
            return deal_worlds(self.setup, observations, num_deals, keys)

        proposals = deal_worlds(self.setup, observations, _OVERSAMPLING * num_deals, keys)
        proposed_for, _ = number_within(_OVERSAMPLING * num_deals)
        likelihood = self._likelihood(proposals.take(proposals.rows))
        weights = likelihood / np.bincount(proposed_for, likelihood)[proposed_for]

        # Systematic resampling. Each decision's weights add up to 1, so in the cumulative sum the proposals of the
        # nth decision that has any lie between n and n + 1.
        decision, deal = number_within(num_deals)
        offset = np.cumsum(num_deals > 0) - 1
        positions = offset[decision] + (deal + 0.5) / num_deals[decision]
        worlds = proposals.take(np.searchsorted(np.cumsum(weights), positions))
        worlds.reshuffle(scramble(keys[decision] - STRIDE * deal.astype(np.uint64)))  # Repeats get different stocks.
        return worlds

    def _likelihood(self, tables: Tables) -> Array:
        """[T]: how likely the others' moves since the seat's last turn are at each table. This undoes those moves."""
        likelihood = np.ones(len(tables))
        while True:
            actions = tables.take_back()
            if (actions == NO_ACTION).all():
                return likelihood
            rows = np.flatnonzero((actions != NO_ACTION) & (tables.movers != 0))
            observations, masks = tables.look(rows, tables.movers[rows])
            probabilities = masks.astype(np.float32)
            free = has_choice(masks)
            probabilities[free] = self._model.probabilities(observations[free], masks[free])
            likelihood[rows] *= probabilities[np.arange(len(rows)), actions[rows]] + _LIKELIHOOD_FLOOR

    def _play_out(self, tables: Tables, actions: Array, memory: Array, horizon: float) -> tuple[Array, Array]:
        """Seat 0 takes these actions, and then plays as the network does until it has `horizon` more choices.

        Returns two arrays [T]: its reward, or else the network's value at that choice; and whether the hand ended.
        """
        seating = Seating(tables, [self._model], [CALLER, *[0] * (tables.max_players - 1)])
        values = np.zeros(len(tables), np.float32)
        num_choices = np.zeros(len(tables), int)
        rows = tables.rows
        while len(rows):
            tables.answer(rows, np.zeros_like(rows), actions)
            seating.play()

            rows, _, observations, masks, noise = tables.ask(seating.holders, CALLER)
            free = has_choice(masks)
            output = self.base.forward(observations[free], masks[free], memory[rows[free]])
            actions = masks.argmax(axis=1)
            actions[free] = sample(output.probabilities, noise[free])
            values[rows[free]] = output.value
            memory[rows[free]] = output.memory

            num_choices[rows] += free
            goes_on = num_choices[rows] < horizon
            tables.forfeit(rows[~goes_on], 1)  # This only stops those tables. Their rewards are not used.
            rows, actions = rows[goes_on], actions[goes_on]
        ended = num_choices < horizon
        return np.where(ended, tables.rewards()[:, 0], values), ended

    def at(self, setup: Setup, deterministic: bool | None = None) -> Self:
        moved: Self = super().at(setup, deterministic)
        moved.base = self.base.at(setup)
        moved._model = moved.base if self._model is self.base else self._model.at(setup)
        return moved

    def describe_policy(self) -> str:
        model = "" if self._model is self.base else f", modelling ({self._model.identity})"
        how = f"step size {self._step_size:g}" + ", endgames only" * self._endgame_only
        return f"({self.base.identity})+search:{self.budget}, {how}{model}"

    @property
    def files(self) -> list[Path]:
        return self.base.files


def _mean_and_error(samples: Array) -> tuple[Array, Array]:
    """The mean and its standard error along the last axis, leaving out NaNs.

    It adds 1 to the sum of squares, so that a small sample never has zero error.
    """
    count = (~np.isnan(samples)).sum(axis=-1)
    mean = np.nansum(samples, axis=-1) / count
    sum_of_squares = np.nansum((samples - mean[..., None]) ** 2, axis=-1)
    return mean, np.sqrt(sum_of_squares + 1) / count
