"""OpenSpiel's observers: what a player is shown of a state, as a string and as a tensor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyspiel

from baraha.engine.game import Event
from baraha.engine.setup import Setup, agent_name
from baraha.openspiel.states import State, event_line

_NUMBER_SCALE = 16  # It brings counts and pass numbers to about 1.


def make_observer(setup: Setup, kind: Any) -> "TableObserver | EventObserver":
    """An observer for any `IIGObservationType`. The default one has the environments' observation."""
    if _is_one_seats(kind) and not kind.perfect_recall:
        return TableObserver(setup)
    return EventObserver(setup, kind)


class TableObserver:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.tensor = np.zeros(setup.game.observation.size, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: State, player: int) -> None:
        self.tensor[:] = state.view(player).observation

    def string_from(self, state: State, player: int) -> str:
        view = state.view(player)
        if not view.events:
            return agent_name(player)
        return self._setup.game.words.observation(view.observation, self._setup.faces)


class EventObserver:
    """The events of the kinds asked for: all of them with perfect recall, and otherwise those of the latest move.

    The tensor has a row for each event: its kind and its seat, both one-hot, a flag for each card, and its number.
    """

    def __init__(self, setup: Setup, kind: Any) -> None:
        form = setup.game.extensive_form
        assert form is not None
        self._kind = kind
        self._is_information_state = _is_one_seats(kind) and kind.perfect_recall
        self._kind_column = {name: column for column, name in enumerate(form.event_kinds)}
        self._first_seat_column = len(form.event_kinds)
        first_card_column = self._first_seat_column + setup.players
        self._card_column = {card: column for column, card in enumerate(setup.faces, first_card_column)}

        rows = form.most_events(setup.players, setup.options)
        if kind.private_info == pyspiel.PrivateInfoType.ALL_PLAYERS:
            rows *= setup.players
        columns = first_card_column + len(setup.faces) + 1
        self.tensor = np.zeros(rows * columns, np.float32)
        self.dict = {"events": self.tensor.reshape(rows, columns)}

    def set_from(self, state: State, player: int) -> None:
        self.tensor.fill(0)
        for number, event in enumerate(self._events(state, player)):
            row = self.dict["events"][number]
            row[self._kind_column[event.kind]] = 1
            if event.seat is not None:
                row[self._first_seat_column + event.seat] = 1
            for card in event.cards:
                row[self._card_column[card]] = 1
            row[-1] = (event.number or 0) / _NUMBER_SCALE

    def string_from(self, state: State, player: int) -> str:
        heading = [agent_name(player)] if self._kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER else []
        return "\n".join([*heading, *map(event_line, self._events(state, player))])

    def _events(self, state: State, player: int) -> Sequence[Event]:
        if self._is_information_state:
            return state.view(player).events
        events, moves = state.position.events, state.position.moves
        if moves and not self._kind.perfect_recall:
            events = events[moves[-1].first_event :]
        return [event for event in events if self._shows(event, player)]

    def _shows(self, event: Event, player: int) -> bool:
        if not event.private:
            return self._kind.public_info
        if self._kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return event.seat == player
        return self._kind.private_info == pyspiel.PrivateInfoType.ALL_PLAYERS


def _is_one_seats(kind: Any) -> bool:
    """Whether it is just what one seat may know."""
    return kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
