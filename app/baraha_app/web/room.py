"""A match while it is open: one change at a time, stored before anyone is told, with bots that move and a clock."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, NamedTuple, cast

from baraha.bots.lookahead import LookaheadBot
from baraha.display import note
from baraha.engine.chance import derive_seed
from baraha.errors import BarahaError
from baraha.play.bot_seats import BotSeats, Position
from baraha_app.hosts.host import RefusedError, View
from baraha_app.hosts.opponents import EXPERT
from baraha_app.web.feed import Feed
from baraha_app.web.match import Match, NotAllowedError
from baraha_app.web.menu import Menu, MissingBotError
from baraha_app.web.records import MatchRecord, SeatBot
from baraha_app.web.store import FinishedHand, StorageError, Store
from baraha_app.web.threads import aside

SLOW_BOT_SECONDS = 5.0  # after which the table is told, and may replace the bot
RACE_SECONDS = 20.0  # for a slap to reach the server, however it was timed
MOST_PAGES = 100  # open on one match
_SECONDS_BETWEEN_TRIES = 10
_KEYS_REMEMBERED = 500


class GoneError(BarahaError):
    """There is no such match, or it is not this browser's to see."""

    def __init__(self, message: str = "That match is not here. It may have been deleted.") -> None:
        super().__init__(message)


class BusyError(BarahaError):
    """The server has no room for this now."""


class Trouble(NamedTuple):
    """Why the bots are not moving."""

    text: str
    can_retry: bool
    replaceable: Sequence[int] = ()  # the seats whose bots may be the cause


class _Job(NamedTuple):
    """What the bots are being asked."""

    lineup: list[SeatBot | None]
    position: Position


class Room:
    """Everything here runs on the server's one event loop, apart from what is handed to `aside`.

    Args:
        store: None for a practice hand, which is not kept.
        is_new: The store does not have this match yet.
    """

    def __init__(self, match: Match, menu: Menu, store: Store | None, is_new: bool = False) -> None:
        self.match = match
        self.last_used = time.monotonic()
        self.closed = False
        self._menu = menu
        self._store = store
        self._saved = match.to_json()
        self._is_new = is_new
        self._last_hand_saved = match.host.progress.number - (0 if match.host.over else 1)
        self._practice_hand: FinishedHand | None = None
        self._lock = asyncio.Lock()
        self._keys_done: deque[str] = deque(maxlen=_KEYS_REMEMBERED)
        self._feeds: list[Feed] = []
        self._tasks: set[asyncio.Task[None]] = set()
        # The bots
        self._seated: tuple[list[SeatBot | None], BotSeats, bool] | None = None  # and whether any may be slow
        self._job: _Job | None = None
        self._trouble: Trouble | None = None
        self._hints: dict[tuple[str, int], asyncio.Future[View]] = {}  # by question and seat
        # The clock
        self._timed_question: str | None = None
        self._deadline: float | None = None  # seconds since 1970
        self._timer: asyncio.TimerHandle | None = None

    @property
    def connected(self) -> set[str]:
        """The browsers that have this match open."""
        return {feed.browser for feed in self._feeds}

    @property
    def is_idle(self) -> bool:
        return not (self._feeds or self._lock.locked())

    # Changes

    async def change(self, edit: Callable[[Match], None], once: str | None = None) -> None:
        """Make a change, store it, and tell every page. If it cannot be stored it is undone, and nobody hears of it.

        Args:
            once: The key of the request that asks for it. If that has been carried out already, nothing is done.
        """
        async with self._lock:
            if self.closed:
                raise GoneError
            if once in self._keys_done:
                return
            edit(self.match)  # An edit that refuses has changed nothing.
            try:
                await self._save()
            except StorageError:
                self.match = Match(MatchRecord.model_validate_json(self._saved), self._menu)
                raise
            if once is not None:
                self._keys_done.append(once)
            self._settle()

    async def leave(self, browser: str) -> None:
        """Take a person out for good. With the last one, the match goes."""
        async with self._lock:
            if self.match.record.browsers == [browser]:
                if self._store:
                    await self._store.remove_member(self.match.record.id, browser)
                self.close(gone="That match has been deleted.")
                return
        await self.change(lambda match: match.leave(browser))

    def close(self, gone: str | None = None) -> None:
        self.closed = True
        self._stop_clock()
        for feed in self._feeds:
            feed.end(gone)

    async def _save(self) -> None:
        host, record = self.match.host, self.match.to_json()
        if record == self._saved and not self._is_new:
            return
        has_just_ended = host.over and host.progress.number > self._last_hand_saved
        hand = FinishedHand(host.progress.number, host.replay().to_json()) if has_just_ended else None
        if self._store:
            await self._store.save(self.match.record.id, record, self.match.record.browsers, hand)
        elif hand:
            self._practice_hand = hand
        self._saved, self._is_new = record, False
        if hand:
            self._last_hand_saved = hand.number

    def _settle(self) -> None:
        """Follow a change up. This is called with the lock held, so what it tells has been stored."""
        self.last_used = time.monotonic()
        self._wake_bots()
        self._set_clock()
        self._tell_pages()
        if self.match.all_are_ready:  # Bots have finished the hand, and only newcomers are waiting.
            self._spawn(self._change_unasked(Match.deal_if_all_are_ready))

    async def _change_unasked(self, edit: Callable[[Match], None]) -> None:
        """A change with no request to report a failure to. It is tried again for as long as the disk refuses it."""
        while not self.closed:
            try:
                await self.change(edit)
                return
            except (StorageError, GoneError):
                await asyncio.sleep(_SECONDS_BETWEEN_TRIES)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)  # The loop itself holds a task only weakly.
        task.add_done_callback(self._tasks.discard)

    # Pages

    async def connect(self, feed: Feed) -> None:
        async with self._lock:
            if self.closed or len(self._feeds) >= MOST_PAGES:
                raise BusyError("This match is open in too many pages.")
            self._feeds.append(feed)
            self._settle()

    def disconnect(self, feed: Feed) -> None:
        self._feeds.remove(feed)
        self._spawn(self._refresh())

    async def _refresh(self) -> None:
        async with self._lock:
            if not self.closed:
                self._settle()

    def _tell_pages(self) -> None:
        connected = self.connected
        trouble = self._trouble and {
            "text": self._trouble.text,
            "can_retry": self._trouble.can_retry,
            "can_replace": bool(self._trouble.replaceable),
        }
        for browser in connected:
            view = self.match.view(browser, connected)
            if view["stage"] == "playing":
                view |= {"trouble": trouble, "deadline": self._deadline}
            for feed in self._feeds:
                if feed.browser == browser:
                    feed.tell(view, self.match.host)

    # What a person may ask for

    async def hint(self, browser: str) -> View:
        async with self._lock:
            seat = self.match.playing_seat(browser)
            if not self.match.record.hints:
                raise NotAllowedError("The host has not allowed hints at this table.")
            host = self.match.host
            work_out = host.hinter(seat)
            key = (host.question, seat)
            if key not in self._hints:
                self._hints = {other: hint for other, hint in self._hints.items() if other[0] == host.question}
                self._hints[key] = asyncio.ensure_future(
                    aside(lambda: work_out(cast(LookaheadBot, self._menu.built_in(EXPERT, host.bots_setup))))
                )
            hint = self._hints[key]
        return await asyncio.shield(hint)

    async def finished_hands(self, browser: str, number: int | None = None) -> list[FinishedHand]:
        """The finished hands that this person was dealt into, or the one with that number. They hold every card."""
        first = self.match.record.people[self.match.seat_of(browser)].first_hand
        last = self._last_hand_saved
        if number is not None:
            if not first <= number <= last:
                raise RefusedError("A hand of yours can be saved or reviewed once it is over.")
            first = last = number
        if self._store:
            return await self._store.hands(self.match.record.id, first, last)
        return [hand for hand in [self._practice_hand] if hand and first <= hand.number <= last]

    def retry(self, match: Match, browser: str) -> None:
        """An edit for `change`: ask the bots again."""
        match.seat_of(browser)
        if self._trouble and self._trouble.can_retry:
            self._job = None

    def replace_bots(self, match: Match, browser: str) -> None:
        """An edit for `change`: put others in the place of the bots that are in trouble."""
        match.replace_bots(browser, self._trouble.replaceable if self._trouble else ())

    # The bots

    def _wake_bots(self) -> None:
        job = _Job(self.match.lineup, self.match.host.position) if self.match.awaited_bots else None
        if job != self._job:
            self._job, self._trouble = job, None
            if job:
                self._spawn(self._let_bots_move(job))

    async def _let_bots_move(self, job: _Job) -> None:
        def play(match: Match) -> None:
            if self._job is job:  # Otherwise a seat changed hands while they thought, and they are being asked anew.
                match.host.take_bots_choices(actions)
                self._job = self._trouble = None

        try:
            actions = await self._ask_bots(job)
        except MissingBotError as error:
            game, seats = self.match.host.game, self.match.record.seats
            missing = [number for number, seat in enumerate(seats) if not self._menu.offers(game, seat.bot)]
            return await self._report(job, Trouble(str(error), False, missing))
        except Exception as error:  # It may name a path, so only the server's own terminal gets it.
            note(f"In a match of {self.match.host.game.name}: {error}")
            text = "A bot failed to move. The server's terminal says why."
            return await self._report(job, Trouble(text, True, self._awaited_own_bots()))
        try:
            await self.change(play)
        except StorageError as error:
            self._job = job
            await self._report(job, Trouble(str(error), True))
        except GoneError:
            pass

    async def _ask_bots(self, job: _Job) -> dict[int, int]:
        if self._seated is None or self._seated[0] != job.lineup:
            seated = await aside(lambda: self._seat_bots(job.lineup))
            if self._job is job:
                self._seated = seated
        else:
            seated = self._seated
        _, bots, may_be_slow = seated
        if not may_be_slow:  # Handing quick work to a thread would cost more than the work.
            return bots.choose(job.position)
        thinking = asyncio.ensure_future(aside(lambda: bots.choose(job.position)))
        await asyncio.wait([thinking], timeout=SLOW_BOT_SECONDS)
        if not thinking.done():
            await self._report(job, Trouble("A bot is taking a long time to move.", False, self._awaited_own_bots()))
        return await thinking

    def _seat_bots(self, lineup: list[SeatBot | None]) -> tuple[list[SeatBot | None], BotSeats, bool]:
        host = self.match.host
        chosen = {bot.name: bot for bot in lineup if bot}
        loaded = {
            name: self._menu.load(bot, host.bots_setup, derive_seed(host.settings.seed, "opponent", name))
            for name, bot in chosen.items()
        }
        # A user's own file may hold any network.
        may_be_slow = any(loaded[name].is_slow or bot.identity for name, bot in chosen.items())
        return lineup, BotSeats(host.setup, [loaded[bot.name] if bot else None for bot in lineup]), may_be_slow

    def _awaited_own_bots(self) -> list[int]:
        lineup = self.match.lineup
        return [seat for seat in self.match.awaited_bots if (bot := lineup[seat]) and bot.identity]

    async def _report(self, job: _Job, trouble: Trouble) -> None:
        async with self._lock:
            if self._job is job:
                self._trouble = trouble
                self._tell_pages()

    # The clock

    def _set_clock(self) -> None:
        """Among friends each question has a deadline. Between hands it runs from when the first person is ready."""
        match, awaited = self.match, self.match.awaited_people
        runs = len(match.present) > 1 and bool(awaited) and not (match.host.over and len(awaited) == len(match.present))
        question = match.host.question if runs else None
        if question is None or question != self._timed_question:
            self._stop_clock()
            self._timed_question = question
            if question:
                seconds = RACE_SECONDS if match.host.racing else match.record.move_seconds
                self._deadline = time.time() + seconds
                self._timer = asyncio.get_running_loop().call_later(seconds, self._time_out)

    def _stop_clock(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._deadline = self._timed_question = None

    def _time_out(self) -> None:
        deadline = self._deadline

        def go_on_without_them(match: Match) -> None:
            if self._deadline != deadline:  # They answered just in time.
                return
            late, connected = match.awaited_people, self.connected
            self._timed_question = None
            # With nobody kept waiting the match is only paused, and the clock starts again.
            if any(seat not in late and person.browser in connected for seat, person in match.present.items()):
                match.time_out(connected)

        self._spawn(self._change_unasked(go_on_without_them))
