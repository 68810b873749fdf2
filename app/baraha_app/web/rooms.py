"""The matches of a server: opening new ones, and finding the kept ones again."""

import asyncio
import base64
import hashlib
from collections.abc import Callable, Sequence

from pydantic import ValidationError

from baraha.arguments import seed_or_random
from baraha.display import note
from baraha.engine.game import Game
from baraha.errors import BarahaError
from baraha.games import find_game
from baraha.play.replay import UNNAMED_PERSON, Replay
from baraha_app.hosts.host import Settings, View
from baraha_app.hosts.opponents import for_other_seats
from baraha_app.hosts.phrases import YOU
from baraha_app.reviews import position_to_retry
from baraha_app.web.commands import NewMatch
from baraha_app.web.match import Match, seat_names
from baraha_app.web.menu import Menu
from baraha_app.web.records import MatchRecord, Pace, Person, Seat
from baraha_app.web.room import BusyError, GoneError, Room
from baraha_app.web.store import Kept, Store
from baraha_app.web.threads import aside

MOST_OPEN = 200


class DamagedError(GoneError):
    def __init__(self) -> None:
        super().__init__("That match is damaged, and cannot be opened. Your others are not affected.")


class Rooms:
    """Holds the matches that are in use. One that nobody has open may be dropped, and is read again when it is wanted.

    Args:
        seed: Decides every match's cards. With None each match has its own.
    """

    def __init__(self, menu: Menu, store: Store, seed: int | None = None) -> None:
        self._menu = menu
        self._store = store
        self._seed = seed
        self._open: dict[str, Room] = {}
        self._opening = asyncio.Lock()  # Two rooms for one match would write over each other.

    async def find(self, match_id: str, browser: str) -> Room:
        """A match that this browser is in, or one among friends, to which the id is the invitation."""
        room = self._open.get(match_id)
        if room is None or room.closed:
            async with self._opening:
                room = await self._find_or_read(match_id)
        if room is None or not (room.match.record.friends or room.match.record.seat_of(browser) is not None):
            raise GoneError
        return room

    async def open_match(self, browser: str, asked: NewMatch) -> str:
        """Returns the match's id. A match alone is dealt at once, and one among friends when the host starts it."""
        match_id = _match_id(browser, asked.key)
        host = self._menu.host(asked.game)
        players = host.game.default_players if asked.players is None else asked.players
        settings = Settings(
            players=players, seed=seed_or_random(self._seed), speed=asked.speed, drew_for_seats=not asked.friends
        )
        host(settings)  # It checks them.
        names = for_other_seats(asked.bots, players)
        entrants = [names[-1], *names]  # The first is for the person's own seat, should they leave it.
        order = list(range(players)) if asked.friends else host.seat_order(players, settings.seed)
        record = self._new_record(match_id, browser, host.game, settings, [entrants[entrant] for entrant in order])
        record.pace = asked.pace
        record.friends = asked.friends
        record.hints = not asked.friends

        def begin(match: Match) -> None:
            if asked.friends:
                match.join(browser, 0, asked.name)
            else:
                _sit_alone(match, browser, order.index(0))

        await self._begin(Room(Match(record, self._menu), self._menu, self._store, is_new=True), begin)
        return match_id

    async def open_practice(self, browser: str, key: str, replay: Replay, moves_made: int, pace: Pace) -> str:
        """A table that deals one position of a saved hand again and again. It is not kept."""
        match_id = _match_id(browser, key)
        position = position_to_retry(replay, moves_made)
        game = position.setup.game
        settings = Settings(
            players=len(replay.names), seed=seed_or_random(self._seed), options=position.setup.stored_options
        )
        bots = [self._menu.nearest(game, name).name for name in replay.names]
        record = self._new_record(match_id, browser, game, settings, bots)
        record.pace = pace
        room = Room(Match(record, self._menu, position), self._menu, None)
        await self._begin(room, lambda match: _sit_alone(match, browser, position.seats_to_move[0]))
        return match_id

    async def delete(self, match_id: str, browser: str) -> None:
        """Take a match off this browser's list. Whoever else is in it keeps it."""
        try:
            room = await self.find(match_id, browser)
        except GoneError:  # It is damaged, or this request has come twice.
            await self._store.remove_member(match_id, browser)
            return
        if room.match.record.seat_of(browser) is not None:
            await room.leave(browser)

    async def listing(self, browser: str) -> list[View]:
        """This browser's matches, the latest first."""
        return [_summary(kept, browser) for kept in await self._store.matches_of(browser)]

    def _new_record(
        self, match_id: str, browser: str, game: Game, settings: Settings, bots: Sequence[str]
    ) -> MatchRecord:
        seats = [Seat(bot=self._menu.choose(game, name)) for name in bots]
        return MatchRecord(id=match_id, game=game.id, settings=settings, seats=seats, owner=browser)

    async def _begin(self, room: Room, begin: Callable[[Match], None]) -> None:
        match_id = room.match.record.id
        async with self._opening:
            if await self._find_or_read(match_id) is None:  # Otherwise this request has come twice.
                self._make_space()
                await room.change(begin)
                self._open[match_id] = room

    async def _find_or_read(self, match_id: str) -> Room | None:
        room = self._open.get(match_id)
        if room and not room.closed:
            return room
        stored = await self._store.record(match_id)
        if stored is None:
            return None
        try:
            match = await aside(lambda: Match(MatchRecord.model_validate_json(stored), self._menu))
        except (ValueError, LookupError) as error:
            note(f"Cannot read the kept match {match_id}: {error}")
            raise DamagedError from None
        self._make_space()
        self._open[match_id] = Room(match, self._menu, self._store)
        return self._open[match_id]

    def _make_space(self) -> None:
        self._open = {match_id: room for match_id, room in self._open.items() if not room.closed}
        if len(self._open) < MOST_OPEN:
            return
        idle = [room for room in self._open.values() if room.is_idle]
        if not idle:
            raise BusyError(f"All {MOST_OPEN} tables are in use. Try again later.")
        min(idle, key=lambda room: room.last_used).close()


def _match_id(browser: str, key: str) -> str:
    """The same for a request that is repeated, and beyond anyone else's guessing."""
    digest = hashlib.sha256(f"{browser}/{key}".encode(errors="replace")).digest()
    return base64.urlsafe_b64encode(digest[:12]).decode()


def _sit_alone(match: Match, browser: str, seat: int) -> None:
    match.record.seats[seat].person = Person(browser=browser, name=UNNAMED_PERSON, first_hand=1)
    match.start(browser, connected=())


def _summary(kept: Kept, browser: str) -> View:
    summary = {"id": kept.id, "updated": kept.updated}
    try:
        record = MatchRecord.model_validate_json(kept.record)
        game = find_game(record.game)
    except (ValidationError, BarahaError):
        return summary | {"damaged": True}
    progress = record.progress or {}
    you = record.seat_of(browser)
    names = [YOU if seat == you else name for seat, name in enumerate(seat_names(record))]
    scores = progress.get("scores", [0] * len(names))
    return summary | {
        "game": game.name,
        "friends": record.friends,
        "finished": record.finished,
        "number": progress.get("number", 0),
        "you": you,
        "seats": [
            {"name": name, "score": round(score, 2), "person": seat.person is not None}
            for name, score, seat in zip(names, scores, record.seats, strict=False)
        ],
    }
