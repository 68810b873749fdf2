"""Reviews and hands to watch, worked out beside the tables without holding them up."""

import asyncio
import functools
import itertools

from baraha.arena.duplicate import lineup_of
from baraha.arguments import seed_or_random
from baraha.display import note
from baraha.errors import BarahaError
from baraha.play.replay import NotAReplayError, Replay, sound_replay
from baraha_app.hosts.host import Settings, View
from baraha_app.hosts.opponents import CHAMPION, numbered
from baraha_app.reviews import review, reviewed_seat, watched
from baraha_app.web.commands import Table
from baraha_app.web.menu import Menu
from baraha_app.web.threads import aside

SECONDS_TO_WATCH = 90
_REVIEWS_REMEMBERED = 200


class Studies:
    def __init__(self, menu: Menu, seed: int | None) -> None:
        self._menu = menu
        self._seed = seed
        self._watched = itertools.count()
        self._reviewing = asyncio.Lock()  # One review at a time leaves the rest of the machine to the tables.
        self._work_out = functools.lru_cache(_REVIEWS_REMEMBERED)(self._work_out_afresh)

    async def review(self, content: bytes, seat: int | None, is_reader: bool = False) -> View:
        """The review of a replay, for one of its seats or else for its first person."""
        async with self._reviewing:
            return await aside(lambda: self._work_out(content, seat, is_reader))

    def _work_out_afresh(self, content: bytes, seat: int | None, is_reader: bool) -> View:
        replay = read_sent_replay(content)
        if seat is not None and not 0 <= seat < len(replay.names):
            raise BarahaError("That hand has no such seat.")
        return review(replay, reviewed_seat(replay) if seat is None else seat, self._menu.built_in, is_reader)

    async def watch(self, table: Table) -> View:
        """A new hand between bots."""
        host_type = self._menu.host(table.game)
        players = host_type.game.default_players if table.players is None else table.players
        seed = seed_or_random(self._seed)
        host = host_type(Settings(players=players, seed=seed, speed=table.speed))
        chosen = [self._menu.choose(host.game, name) for name in table.bots or [CHAMPION]]
        seated = [chosen[index] for index in lineup_of(len(chosen), players)]
        hand_seed = seed + next(self._watched)

        def play() -> View:
            try:
                loaded = {bot.name: self._menu.load(bot, host.bots_setup, seed) for bot in chosen}
                names = [bot.name for bot in seated]
                return watched(host.setup, [loaded[name] for name in names], numbered(names), hand_seed)
            except BarahaError as error:  # It may name a path.
                note(f"In a hand of {table.game} to watch: {error}")
                raise BarahaError("A bot failed to move. The server's terminal says why.") from None

        try:
            return await asyncio.wait_for(aside(play), SECONDS_TO_WATCH)
        except TimeoutError:
            raise BarahaError(f"These bots did not finish a hand in {SECONDS_TO_WATCH} seconds.") from None


def read_sent_replay(content: bytes) -> Replay:
    try:
        return sound_replay(content)
    except NotAReplayError:
        raise BarahaError("That file is not a Baraha replay.") from None
    except BarahaError as error:
        raise BarahaError(f"That replay cannot be read: {error}.") from None
