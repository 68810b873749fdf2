"""A match for one person, in which the bots answer at once. The terminal plays this; the browser has `web/room.py`."""

import functools
from collections.abc import Sequence
from typing import cast

from baraha.bots.lookahead import LookaheadBot
from baraha.engine.chance import derive_seed
from baraha.play.bot_seats import BotSeats
from baraha.play.replay import UNNAMED_PERSON
from baraha_app.hosts.host import Host, Move, Settings, View
from baraha_app.hosts.opponents import EXPERT, distinct_names, for_other_seats, load_bot, numbered


class SoloMatch:
    """The person sits in `seat`, and `specs` name the bots. `deal` and `act` return the steps to show."""

    def __init__(self, host_type: type[Host], settings: Settings, specs: Sequence[str] = ()) -> None:
        self.host = host_type(settings.model_copy(update={"drew_for_seats": True}))
        specs = for_other_seats(specs, settings.players)
        bots = {
            spec: load_bot(spec, self.host.bots_setup, derive_seed(settings.seed, "opponent", index))
            for index, spec in enumerate(dict.fromkeys(specs))
        }
        names = distinct_names(list(bots))
        entrants = [None, *specs]
        seated = [entrants[entrant] for entrant in host_type.seat_order(settings.players, settings.seed)]
        self.seat = seated.index(None)
        self._names = numbered([UNNAMED_PERSON if spec is None else names[spec] for spec in seated], self.seat)
        self._bots = BotSeats(self.host.setup, [None if spec is None else bots[spec] for spec in seated])

    @property
    def names(self) -> list[str]:
        """By seat, as they are said to the person."""
        return self.host.names_for(self.seat)

    def deal(self) -> list[View]:
        self.host.deal(self._names, [self.seat])
        self._let_bots_move()
        return list(self.host.steps[self.seat])

    def act(self, move: Move) -> list[View]:
        """Make the person's move, and then the bots' until the person is asked again."""
        shown = len(self.host.steps[self.seat])
        self.host.act(self.seat, move)
        self._let_bots_move()
        return self.host.steps[self.seat][shown:]

    def view(self) -> View:
        return self.host.view(self.seat)

    def hint(self) -> View:
        return self.host.hinter(self.seat)(self._expert)

    @functools.cached_property
    def _expert(self) -> LookaheadBot:
        return cast(LookaheadBot, load_bot(EXPERT, self.host.bots_setup, 0))

    def _let_bots_move(self) -> None:
        while not self.host.over and self.seat not in self.host.awaited:
            self.host.take_bots_choices(self._bots.choose(self.host.position))
