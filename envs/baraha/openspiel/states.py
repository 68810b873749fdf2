"""A hand as an OpenSpiel `State`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyspiel

from baraha.arguments import whole_number
from baraha.cards import card_name, card_names
from baraha.engine.explicit_chance import DEAL
from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.engine.setup import agent_name
from baraha.errors import BarahaError, quoted
from baraha.openspiel.moves import Moves


class View(NamedTuple):
    """All that one seat knows."""

    observation: np.ndarray
    mask: np.ndarray
    events: Sequence[Event]


class Move(NamedTuple):
    table: bytes  # before it
    actions: tuple[int, ...]
    first_event: int  # the index of the first that it caused


class Position(NamedTuple):
    """A table between moves, and how it came about."""

    table: bytes
    events: tuple[Event, ...] = ()
    moves: tuple[Move, ...] = ()  # the deal first

    def __deepcopy__(self, memo: dict[int, Any]) -> "Position":
        return self  # OpenSpiel clones a state by a deep copy of its attributes, and this never changes.


class State(pyspiel.State):
    """OpenSpiel calls the methods whose names it fixes, some of which begin with an underscore."""

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self.position = Position(game.moves.undealt)
        self.waiting_actions: tuple[int, ...] = (DEAL,)  # of a move that waits on chance
        self.script: tuple[int, ...] = ()  # the index of each of that move's outcomes so far

    @property
    def _moves(self) -> Moves:
        return self.get_game().moves

    def view(self, player: int) -> View:
        game = self._moves.setup.game
        if not self.position.moves:  # Nobody looks at a card before the deal is over.
            return View(np.zeros(game.observation.size, np.int8), np.zeros(game.num_actions, np.int8), ())
        look = self._moves.look(self.position.table)
        return View(look.observations[player], look.masks[player], known_to(player, self.position.events))

    def earlier_decisions(self, player: int) -> Iterator[tuple[View, int]]:
        """What the seat knew at each of its earlier decisions, and the action that it took."""
        for table, actions, first_event in self.position.moves[1:]:
            look = self._moves.look(table)
            if self._moves.setup.game.simultaneous or look.mover == player:
                events = known_to(player, self.position.events[:first_event])
                action = actions[player if self._moves.setup.game.simultaneous else 0]
                yield View(look.observations[player], look.masks[player], events), action

    def current_player(self) -> int:
        if self.waiting_actions:
            return pyspiel.PlayerId.CHANCE
        moves = self._moves
        mover = moves.look(self.position.table).mover
        if mover < 0:
            return pyspiel.PlayerId.TERMINAL
        return pyspiel.PlayerId.SIMULTANEOUS if moves.setup.game.simultaneous else mover

    def is_terminal(self) -> bool:
        return self.current_player() == pyspiel.PlayerId.TERMINAL

    def returns(self) -> list[float]:
        if not self.is_terminal():
            return [0.0] * self.num_players()
        return list(self._moves.look(self.position.table).rewards)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if not self.waiting_actions:
            raise BarahaError("this is not a chance node, so it has no chance outcomes")
        return list(self._moves.step(self.position.table, self.waiting_actions, self.script).outcomes)

    def string_to_action(self, *arguments: Any) -> int:
        """As `string_to_action([player,] text)`. OpenSpiel's own would look among joint actions, which we have not."""
        if len(arguments) != 2 or not self.is_simultaneous_node():
            return super().string_to_action(*arguments)
        player, text = arguments
        for action in self.legal_actions(player):
            if self.action_to_string(player, action) == text:
                return action
        raise BarahaError(f"no legal action of player {player} is called {quoted(text)}")

    def resample_from_infostate(self, player_id: int, probability_sampler: Callable[[], float]) -> "State":
        """Another state that the player cannot tell from this one, with all that they have not seen drawn afresh."""
        setup = self._moves.setup
        player = whole_number("player_id", player_id, 0, setup.players - 1)
        if self.is_chance_node() or self.is_terminal():
            raise BarahaError("a state can be resampled only where a player is to act")
        generator = np.random.default_rng([int(probability_sampler() * 2**32) for _ in range(2)])
        hand = self._as_hand().redealt(player, generator)

        resampled = self.get_game().new_initial_state()
        deck, moves = iter(hand.deck()), list(hand.moves)
        while resampled.is_chance_node() or moves:
            if resampled.is_chance_node():
                resampled.apply_action(next(deck))
            elif setup.game.simultaneous:
                resampled.apply_actions(list(moves.pop(0)))
            else:
                resampled.apply_action(moves.pop(0)[0])
        return resampled

    def _as_hand(self) -> Hand:
        setup = self._moves.setup
        drawn = [step.action for step in self.full_history() if step.player == pyspiel.PlayerId.CHANCE]
        hand = Hand(setup)
        hand.deal_key(0, setup.players - 1, [*drawn, *sorted(set(setup.faces) - set(drawn))])
        for move in self.position.moves[1:]:
            hand.move(move.actions)
        return hand

    def _legal_actions(self, player: int) -> list[int]:
        if not 0 <= player < self.num_players():
            last = self.num_players() - 1
            raise BarahaError(f"all seats act at once here, so name one from 0 to {last}, as in legal_actions(0)")
        return np.flatnonzero(self._moves.look(self.position.table).masks[player]).tolist()

    def _apply_action(self, action: int) -> None:
        if not self.waiting_actions:
            self._apply_actions([action])
            return
        outcomes = [outcome for outcome, _ in self.chance_outcomes()]
        if action not in outcomes:
            raise BarahaError(f"{action} is not an outcome of this chance node; they are {outcomes}")
        self._go_on(self.waiting_actions, (*self.script, outcomes.index(action)))

    def _apply_actions(self, actions: Sequence[int]) -> None:
        mover = self.current_player()
        if mover in (pyspiel.PlayerId.CHANCE, pyspiel.PlayerId.TERMINAL):
            raise BarahaError("no player acts at a chance node, or after the end")
        seats = range(self.num_players()) if mover == pyspiel.PlayerId.SIMULTANEOUS else [mover]
        if len(actions) != len(seats):
            call = "apply_actions, with one for each seat" if len(seats) > 1 else "apply_action"
            raise BarahaError(f"this state takes {len(seats)} actions at once, not {len(actions)}; use {call}")
        for seat, action in zip(seats, actions, strict=True):
            if action not in self._legal_actions(seat):
                raise BarahaError(f"action {action} is illegal for player {seat}")
        self._go_on(tuple(actions), ())

    def _go_on(self, actions: tuple[int, ...], script: tuple[int, ...]) -> None:
        old = self.position
        step = self._moves.step(old.table, actions, script)
        if step.outcomes:
            self.waiting_actions, self.script = actions, script
        else:
            self.waiting_actions = self.script = ()
            move = Move(old.table, actions, len(old.events))
            self.position = Position(step.table, old.events + step.events, (*old.moves, move))

    def _action_to_string(self, player: int, action: int) -> str:
        setup = self._moves.setup
        if player != pyspiel.PlayerId.CHANCE:
            return setup.game.words.action(action, self.view(player).observation, setup.faces)
        is_race = setup.game.race and self.position.moves
        return f"{agent_name(action)} loses" if is_race else card_name(action)

    def __str__(self) -> str:
        lines = list(map(event_line, self.position.events))
        if self.waiting_actions:
            lines.append(f"actions {list(self.waiting_actions)}, outcomes {list(self.script)}")
        return "\n".join(lines)


class SeatState(State):
    """What a policy is shown at our tables: one seat's view, and no cards behind it."""

    def __init__(self, game: Any, seat: int, view: View) -> None:
        super().__init__(game)
        self.seat, self.own_view, self.waiting_actions = seat, view, ()

    def view(self, player: int) -> View:
        if player != self.seat:
            raise BarahaError("a policy at our tables sees only its own seat")
        return self.own_view

    def current_player(self) -> int:
        return pyspiel.PlayerId.SIMULTANEOUS if self._moves.setup.game.simultaneous else self.seat

    def resample_from_infostate(self, player_id: int, probability_sampler: Callable[[], float]) -> State:
        raise self._cannot_search()

    def _legal_actions(self, player: int) -> list[int]:
        if player == self.seat:
            return np.flatnonzero(self.own_view.mask).tolist()
        super()._legal_actions(player)  # It refuses what is no seat.
        return [0]  # The turn-based form of a game asks whether the others act too. This says so, and no more.

    def _apply_actions(self, actions: Sequence[int]) -> None:
        raise self._cannot_search()

    def _cannot_search(self) -> BarahaError:
        return BarahaError(
            "a policy at our tables cannot play on from a state, since the other cards are hidden; to score a search, "
            "play it in OpenSpiel against baraha.openspiel.policy(...)"
        )


def known_to(seat: int, events: Sequence[Event]) -> list[Event]:
    return [event for event in events if not event.private or event.seat == seat]


def event_line(event: Event) -> str:
    """Information-state strings are made of these, and users' tables are keyed by them, so they must not change."""
    parts = (event.seat, event.kind, card_names(event.cards) or None, event.number)
    return " ".join(str(part) for part in parts if part is not None)
