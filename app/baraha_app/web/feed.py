"""What is pushed to one open page."""

import asyncio
import time

from baraha_app.hosts.host import Host, View

HEARTBEAT_SECONDS = 2.0
_MOST_UNSENT = 500


class Feed:
    """The messages for one page, numbered from 1, so that it can tell one that is missing or repeated.

    A message is the whole state of the match for the page's seat, with the `steps` that the page has yet to show. A
    change that the seat cannot see sends nothing, so that not even a message's time tells of it. While there is nothing
    to send, a heartbeat repeats the latest number.

    Args:
        hand: The number of the hand that the page has been showing, if it is coming back from a broken connection.
        steps: How many steps of that hand it has had.
    """

    def __init__(self, browser: str, hand: int | None = None, steps: int = 0) -> None:
        self.browser = browser
        self._hand = hand
        self._steps = steps
        self._last_view: View | None = None
        self._sequence = 0
        self._unsent: asyncio.Queue[View | None] = asyncio.Queue()

    def tell(self, view: View, host: Host) -> None:
        if view == self._last_view:
            return
        message = view | self._new_steps(view, host)
        self._last_view = view
        self._sequence += 1
        self._unsent.put_nowait(message | {"sequence": self._sequence, "now": time.time()})
        if self._unsent.qsize() > _MOST_UNSENT:
            self.end()

    def end(self, gone: str | None = None) -> None:
        """Close the connection. The page opens another, unless it is told why the match is `gone`."""
        if gone:
            self._unsent.put_nowait({"gone": gone})
        else:
            while not self._unsent.empty():
                self._unsent.get_nowait()
        self._unsent.put_nowait(None)

    async def next_message(self) -> View | None:
        """None once the feed has ended."""
        try:
            async with asyncio.timeout(HEARTBEAT_SECONDS):
                return await self._unsent.get()
        except TimeoutError:
            return {"heartbeat": self._sequence - self._unsent.qsize()}

    def _new_steps(self, view: View, host: Host) -> View:
        """The steps to show, from `first_step` on. If the page lacks the ones before, their sentences are in `log`."""
        if view["stage"] != "playing":
            self._hand = 0
            return {}
        steps = host.steps[view["you"]]
        goes_on = self._hand == view["number"] and self._steps <= len(steps)
        if goes_on:
            first = self._steps
        elif self._hand is None:  # A page that has just opened shows the table as it stands.
            first = len(steps)
        else:
            first = host.steps_skipped
        self._hand, self._steps = view["number"], len(steps)
        log = None if goes_on else host.log(view["you"], first)
        return {"steps": steps[first:], "first_step": first, "log": log}
