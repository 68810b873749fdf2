"""Our bots as OpenSpiel's policies, and its policies as our bots."""

import dataclasses
import threading
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pyspiel
from open_spiel.python.policy import Policy

from baraha.bots.bot import Bot, PolicyBot
from baraha.bots.bot import State as BotState
from baraha.bots.context import Context
from baraha.bots.loading import make_bot
from baraha.engine.game import Event
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions
from baraha.errors import BarahaError, quoted
from baraha.exact.policies import policy_of
from baraha.openspiel.games import SpielGame
from baraha.openspiel.states import SeatState, State, View
from baraha.openspiel.turn_based import TurnBasedSeats, our_game, our_state

# OpenSpiel's observers and many of its policies write into buffers of their own, so threads must take turns.
_ONE_AT_A_TIME = threading.RLock()


def policy(bot: Any, game: Any) -> Policy:
    """One of our bots as an OpenSpiel `Policy`.

    Args:
        bot: A name, a bot file, a mixture, a solution or an object, as long as it has `probabilities`.
        game: What `pyspiel.load_game` gave for one of our games, or its turn-based form.
    """
    return BotAsPolicy(game, make_bot(bot, our_game(game).setup, imports=True))


def bot(policy: Any, game: Any) -> Bot:
    """An OpenSpiel policy as one of our bots, which reads its history and has `probabilities`.

    Args:
        policy: Anything with `action_probabilities(state, player_id)` that goes by the seat's information state or
            observation, as a string or a tensor. It cannot play on from the state.
        game: The game that it is for: what `pyspiel.load_game` gave, or the turn-based form that it learned on.
    """
    if not hasattr(policy, "action_probabilities"):
        raise BarahaError(f"an OpenSpiel policy has action_probabilities, and this is {quoted(policy)}")
    # At another game a table of information states would find none of them, and some then play at random unasked.
    its_own = getattr(policy, "game", None)
    if isinstance(its_own, pyspiel.Game) and _described(its_own) != _described(game):
        raise BarahaError(f"the policy is for {its_own}, not for {game}; give that game")
    return PolicyAsBot(policy, game)


class BotAsPolicy(Policy):
    def __init__(self, game: Any, bot: Bot) -> None:
        super().__init__(game, list(range(game.num_players())))
        self._policy = policy_of(bot)
        self._first_memory = self._policy.start()
        self._known: dict[str, dict[int, float]] = {}  # by information state

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        if state.is_chance_node() or state.is_terminal():
            raise BarahaError("no player acts at a chance node, or after the end")
        player = state.current_player() if player_id is None else player_id
        if player < 0:
            raise BarahaError("all seats act at once here, so name a player_id")
        key = state.information_state_string(player)
        if key not in self._known:
            self._known[key] = self._ask(our_state(state), player)
        return dict(self._known[key])

    def _ask(self, state: State, player: int) -> dict[int, float]:
        memory = list(self._first_memory)
        if self._policy.remembers:
            for view, action in state.earlier_decisions(player):
                _, after = self._policy.decide(view.observation[None], view.mask[None], memory, [view.events])
                memory = after(np.zeros(1, np.int64), np.array([action]))
        view = state.view(player)
        (probabilities,), _ = self._policy.decide(view.observation[None], view.mask[None], memory, [view.events])
        return {action: float(probabilities[action]) for action in np.flatnonzero(view.mask).tolist()}


class PolicyAsBot(PolicyBot):
    reads_history = True
    is_slow = True

    def __init__(self, policy: Any, game: Any) -> None:
        self._policy, self._game = policy, our_game(game)
        self._turn_based = None if isinstance(game, SpielGame) else TurnBasedSeats(self._game)
        super().__init__(type(policy).__name__, self._game.setup)

    def at(self, setup: Setup, deterministic: bool | None = None) -> Self:
        if (setup.players, setup.options) != (self.setup.players, self.setup.options):
            raise BarahaError(
                f"bot {self.name!r} is a policy for {self._game}, and no other table; give the same players and options"
            )
        return super().at(setup, deterministic)

    def policy(self, decisions: Decisions, state: BotState, context: Context) -> tuple[np.ndarray, BotState]:
        probabilities = np.zeros(decisions.mask.shape, np.float32)
        for index, (row, seat) in enumerate(zip(decisions.row.tolist(), decisions.seat.tolist(), strict=True)):
            history = context.history(row, seat)
            if not history:
                raise BarahaError(f"bot {self.name!r} reads its history; give it one observation and its history()")
            view = View(decisions.observation[index], decisions.mask[index], self._renumbered(history))
            for action, probability in self._ask(view).items():
                probabilities[index, action] = probability
        # Some, such as Deep CFR's, report the legal part of a distribution over all actions.
        totals = probabilities.sum(axis=1, keepdims=True)
        return np.divide(probabilities, totals, out=probabilities, where=totals > 0), state

    def _renumbered(self, history: Sequence[Event]) -> list[Event]:
        """With seats counted as in OpenSpiel, where the last one deals. The first event is the dealer's."""
        dealer = history[0].seat or 0
        return [
            event
            if event.seat is None
            else dataclasses.replace(event, seat=(event.seat - dealer - 1) % self.setup.players)
            for event in history
        ]

    def _ask(self, view: View) -> dict[int, float]:
        seat = next(event.seat or 0 for event in view.events if event.private)
        with _ONE_AT_A_TIME:
            state = self._turn_based.state(seat, view) if self._turn_based else SeatState(self._game, seat, view)
            if state.is_simultaneous_node():
                return dict(self._policy.action_probabilities(state, seat))
            return dict(self._policy.action_probabilities(state))  # A policy in C++ takes no seat.


def _described(game: Any) -> tuple[Any, ...]:
    """What decides a game's information states, however its parameters were spelled."""
    setup = our_game(game).setup
    return isinstance(game, SpielGame), setup.game, setup.players, setup.options
