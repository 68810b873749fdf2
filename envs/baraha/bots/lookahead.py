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
from baraha.bots.search import MAX_BUDGET, check_fit, determinized
from baraha.bots.seating import CALLER, Seating
from baraha.engine.chance import STRIDE, hash_rows, scramble
from baraha.engine.setup import Setup
from baraha.engine.tables import NO_ACTION, Tables
from baraha.errors import BarahaError

DEFAULT_BUDGET = 1200
_PLAY_OUTS_AT_A_TIME = 32_768
_ROUNDS = 4
_PROBES = 8
_NEGLIGIBLE = 0.02
_HORIZON = 2  # of the seat's own choices
_DEALS_TO_PICK_FROM = 2  # for each that is played out
_LEAST_LIKELIHOOD = 0.03  # The others may not play as the network does.


class Estimate(NamedTuple):
    """What looking ahead finds of one action. Errors are standard errors."""

    action: int
    probability: float  # that the bot takes it
    reward: float  # to be expected, with the network in every seat
    error: float
    loss: float  # how much less that is than for the bot's likeliest action, on the same deals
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
        self.base, self._model = base, model or base
        self._step_size, self._endgame_only = step_size, endgame_only

    def estimates(self, observation: Mapping[str, Array]) -> list[Estimate]:
        """Each legal action for one PettingZoo observation, with its mean reward and error. The likeliest is first."""
        decisions = self.read_observation(observation)
        observations, masks = decisions.observation, decisions.mask
        check_fit(self.setup, observations, masks)
        output, legal = self.base.forward(observations, masks, self._direct_state(decisions)), np.flatnonzero(masks)
        keys, deals = hash_rows(observations), np.array([max(8, self.budget // max(3, len(legal)))])
        outcomes = self._sample(observations, output, masks != 0, deals, keys)[0, legal]
        policy = output.probabilities[:, legal]
        chances = self._improved(policy, *_mean_and_error((outcomes - outcomes[policy.argmax()])[None]))[0]
        loss, loss_error = _mean_and_error(outcomes[best := chances.argmax()] - outcomes)
        loss_error[best] = 0
        chances = one_hot(best, len(legal)) if self.deterministic else chances
        # A network's value may come from other opponents, so the level is set by hands that are played to the end.
        own, deals = (
            np.arange(masks.shape[1])[None] == legal[best],
            np.array([self.budget // (3 * self.setup.seats_at_once) + 8]),
        )
        reward, error = _mean_and_error(self._sample(observations, output, own, deals, scramble(keys), np.inf)[own])
        figures = (legal, chances, reward - loss, np.hypot(error, loss_error), loss, loss_error)
        found = map(Estimate._make, zip(*(each.tolist() for each in figures), strict=True))
        return sorted(found, key=lambda each: (each.action != legal[chances.argmax()], each.loss))

    def evaluate(self, observations: Array, masks: Array, memory: Array) -> Output:
        output, free = self.base.forward(observations, masks, memory), np.flatnonzero(has_choice(masks))
        # The deals come from the observation, so that the bot is a fixed policy, whatever else is in the batch.
        keys = hash_rows(observations[free])
        _, firsts, copies = np.unique(
            hash_rows(keys[:, None], masks[free], memory[free]), return_index=True, return_inverse=True
        )
        improved, at_a_time = output.probabilities[free[firsts]], max(1, _PLAY_OUTS_AT_A_TIME // self.budget)
        for start in range(0, len(firsts), at_a_time):
            part = slice(start, start + at_a_time)
            rows = free[firsts[part]]
            check_fit(self.setup, observations[rows], masks[rows])
            own = Output(*(each[rows] for each in output))
            improved[part] = self._search(observations[rows], masks[rows] != 0, own, keys[firsts[part]])
        output.probabilities[free] = improved[copies]
        return output

    def _search(self, observations: Array, legal: Array, output: Output, keys: Array) -> Array:
        """In rounds, each of which drops the actions that no longer have a chance to change the choice."""
        policy, alive, rounds = output.probabilities, legal.copy(), []
        usual = np.arange(len(legal)), policy.argmax(axis=1)
        # Early in a hand a play-out ends on the network's own value, and can show only a large mistake.
        most_rounds = np.where(self._is_endgame(observations, output, keys), _ROUNDS, 0 if self._endgame_only else 1)
        gain, error = np.zeros((2, *legal.shape))
        for number in range(_ROUNDS):
            left = alive.sum(axis=1) * (number < most_rounds)
            if left.max() <= 1:
                break
            deals = np.where(left > 1, np.maximum(2, self.budget // (_ROUNDS * left.clip(min=1))), 0)
            outcomes = self._sample(observations, output, alive, deals, keys := scramble(keys))
            rounds.append(outcomes - outcomes[usual][:, None])
            tried = legal & (most_rounds > 0)[:, None]
            gain[tried], error[tried] = _mean_and_error(np.concatenate([each[tried] for each in rounds], axis=1))
            # More play-outs of an action matter only if it may get some probability, and that is still in doubt.
            doubt = self._step_size * error
            alive &= (policy + self._step_size * gain + doubt > _NEGLIGIBLE) & (doubt > _NEGLIGIBLE)
            alive[usual] = True
        return self._improved(policy, np.where(legal, gain, -1e9), error)

    def _improved(self, policy: Array, gain: Array, error: Array) -> Array:
        """One step of projected gradient ascent from the policy, by the part of each gain that exceeds its error."""
        moved = policy + self._step_size * np.sign(gain) * (abs(gain) - error).clip(min=0)
        # The nearest distribution is found by lowering all alike, and stopping each at 0.
        excess = (-np.sort(-moved).cumsum(axis=1) - 1) / np.arange(1, policy.shape[1] + 1)
        return (moved - excess.max(axis=1, keepdims=True)).clip(min=0).astype(np.float32)

    def _is_endgame(self, observations: Array, output: Output, keys: Array) -> Array:
        decision, number = _runs(np.full(len(observations), _PROBES))
        tables = determinized(self.setup, observations, decision, keys[decision] + STRIDE * number.astype(np.uint64))
        usual = output.probabilities.argmax(axis=1)[decision]
        ended = self._play_out(tables, usual, output.memory[decision], _HORIZON + 1)[1]
        return ended.reshape(-1, _PROBES).mean(axis=1) >= 0.5

    def _sample(
        self, observations: Array, output: Output, actions: Array, deals: Array, keys: Array, horizon: float = _HORIZON
    ) -> Array:
        """[B, A, deal]: what each of the marked actions earns on each of a decision's deals, and NaN elsewhere."""
        worlds, firsts = self._deal(observations, deals, keys), np.cumsum(deals) - deals
        decision, action, deal = np.nonzero(actions[:, :, None] & (np.arange(deals.max()) < deals[:, None, None]))
        outcomes = np.full((*actions.shape, deals.max()), np.nan, np.float32)
        # A network whose value is always 0 has none, and its hands are played to the end.
        horizon = horizon if output.value.any() else np.inf
        tables = worlds.take(firsts[decision] + deal)
        outcomes[decision, action, deal] = self._play_out(tables, action.copy(), output.memory[decision], horizon)[0]
        return outcomes

    def _deal(self, observations: Array, deals: Array, keys: Array) -> Tables:
        """`deals[i]` tables for each observation, drawn from more in proportion to how likely each is."""
        # A bot with a memory, as a mixture is, has no probabilities for an observation alone.
        plain = self._model.has_probabilities and not self._model.has_memory
        weighs = plain and self.game.search is not None and self.game.search.take_back is not None
        counts = deals * (_DEALS_TO_PICK_FROM if weighs else 1)
        decision, number = _runs(counts)
        tables = determinized(self.setup, observations, decision, keys[decision] + STRIDE * number.astype(np.uint64))
        if not weighs:
            return tables
        likelihood = self._likelihood(tables.take(tables.rows))
        # Systematic resampling. Each decision's weights add up to 1, so that its own tables lie from i to i + 1.
        ends = np.cumsum(likelihood / np.bincount(decision, likelihood)[decision])
        (decision, number), rank = _runs(deals), np.cumsum(deals > 0) - 1
        tables = tables.take(np.searchsorted(ends, rank[decision] + (number + 0.5) / deals[decision]))
        tables.reshuffle(scramble(keys[decision] - STRIDE * number.astype(np.uint64)))
        return tables

    def _likelihood(self, tables: Tables) -> Array:
        """Of the others' moves since the seat's last turn."""
        likelihood = np.ones(len(tables))
        while len(rows := np.flatnonzero((actions := tables.take_back()) != NO_ACTION)):
            rows = rows[tables.movers[rows] != 0]
            observations, masks = tables.look(rows, tables.movers[rows])
            chances, free = masks.astype(np.float32), has_choice(masks)
            chances[free] = self._model.probabilities(observations[free], masks[free])
            likelihood[rows] *= chances[np.arange(len(rows)), actions[rows]] + _LEAST_LIKELIHOOD
        return likelihood

    def _play_out(self, tables: Tables, actions: Array, memory: Array, horizon: float) -> tuple[Array, Array]:
        """Seat 0 takes these actions, and then plays as the network does until it has `horizon` more choices.

        Returns its reward or value, and whether the hand ended.
        """
        seating = Seating(tables, [self._model], [CALLER, *[0] * (tables.max_players - 1)])
        values, choices, rows = np.zeros(len(tables), np.float32), np.zeros(len(tables), int), tables.rows
        while len(rows):
            tables.answer(rows, np.zeros_like(rows), actions)
            seating.play()
            rows, _, observations, masks, noise = tables.ask(seating.holders, CALLER)
            actions, free = masks.argmax(axis=1), has_choice(masks)
            output = self.base.forward(observations[free], masks[free], memory[rows[free]])
            actions[free], values[rows[free]], memory[rows[free]] = (
                sample(output.probabilities, noise[free]),
                *output[1:],
            )
            choices[rows] += free
            going = choices[rows] < horizon
            tables.forfeit(rows[~going], 1)
            rows, actions = rows[going], actions[going]
        return np.where(choices < horizon, tables.rewards()[:, 0], values), choices < horizon

    def at(self, setup: Setup, deterministic: bool | None = None) -> Self:
        moved = super().at(setup, deterministic)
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


def _runs(counts: Array) -> tuple[Array, Array]:
    """Each i `counts[i]` times, and beside it the numbers from 0."""
    owner = np.arange(len(counts)).repeat(counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def _mean_and_error(samples: Array) -> tuple[Array, Array]:
    """Along the last axis, without its NaNs. One more, 1 from the mean, keeps a few that agree from seeming sure."""
    count = (~np.isnan(samples)).sum(axis=-1)
    mean = np.nansum(samples, axis=-1) / count
    return mean, np.sqrt(np.nansum((samples - mean[..., None]) ** 2, axis=-1) + 1) / count
