"""What passes between a bot and whoever runs its tables, apart from observations and actions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from baraha.engine.game import Event
from baraha.errors import BarahaError

History = Sequence[Event]


class BotFaultError(BarahaError):
    """A bot raised, or gave no legal action, at one of the tables `rows`."""

    def __init__(self, message: str, rows: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.rows = rows


class NoActionError(BotFaultError):
    """A bot's answer is not an action. An object's `act` may raise this with the reason.

    Where forfeits are allowed it forfeits the hand. Any other error of a bot always stops the play.
    """


class GaveUpError(NoActionError):
    """A text bot has used up its tries. That is a result and no fault, so in an arena it always forfeits the hand."""


class Stopped(BaseException):
    """The play was stopped from another thread. Like KeyboardInterrupt, it passes through `except Exception`."""


class Exchange(NamedTuple):
    """One call to a language model. It is a `retry` if an earlier answer for the same decision was refused."""

    prompt: str
    answer: str
    retry: bool


class Transcript:
    """The calls that were made for one decision. An object whose `act` has a parameter `transcript` is given one.

    `seat` is whose decision it is, or None in a direct call of `act`.
    """

    def __init__(self, check_running: Callable[[], None] = lambda: None, seat: int | None = None) -> None:
        self.seat = seat
        self.exchanges: list[Exchange] = []
        self._check_running = check_running

    def add(self, prompt: str, answer: str, retry: bool = False) -> None:
        """Note a call. If the play has been stopped meanwhile this raises `Stopped`, so that no retry is paid for."""
        self.exchanges.append(Exchange(str(prompt), str(answer), bool(retry)))
        self._check_running()


class Context:
    """What a bot may ask about a decision, which it names by its `row` and `seat`.

    This class serves a call from outside any `Seating`: `histories[row]` is the history for that row, if any are
    given, and an answer that is not an action raises.
    """

    def __init__(self, histories: Sequence[History] = ()) -> None:
        self._histories = histories

    def history(self, row: int, seat: int) -> History | None:
        """The events of the hand that the seat knows of."""
        return list(self._histories[row]) if len(self._histories) else None

    def transcript(self, row: int, seat: int) -> Transcript:
        """An empty transcript for the decision."""
        return Transcript()

    def report_no_action(self, row: int, seat: int, error: NoActionError) -> None:
        """Say why the bot has no action. This returns only if the hand is forfeited; then play NO_ACTION."""
        raise error

    def check_running(self) -> None:
        """Raise `Stopped` if the play is to end. Call it before anything that may be slow or cost money."""
