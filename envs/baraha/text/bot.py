"""A bot made of any function from a prompt to a reply."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Mapping

import numpy as np

from baraha.bots.context import GaveUpError, History, Transcript
from baraha.bots.user_bot import TableSpec
from baraha.bots.user_object import describe_settings, wait_for
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, WrongTypeError, quoted
from baraha.text.question import DEFAULT_RETRIES, Question, check_retries, forced_action

Ask = Callable[[str], str | Awaitable[str]]


def text_bot(ask: Ask, *, name: str | None = None, retries: int = DEFAULT_RETRIES) -> "TextBot":
    """A bot that puts the prompts of `text_env` to a function, such as a call to a language model.

    Args:
        ask: Returns the reply to a prompt, as a string. It may be `async def`. With `threads`, the arena calls it on
            that many threads at once. An error that it raises stops the play, and never forfeits a hand.
        name: What results call the bot; by default, the function's name. `resume` tells bots apart by name, so use the
            model's.
        retries: How many more replies are asked for after an unreadable or illegal one, before the bot forfeits.

    Returns:
        A spec for `evaluate`, `load_bot` and wherever else a bot is named. It plays any game, and is not asked about
        forced moves.
    """
    if not callable(ask):
        raise WrongTypeError(f"ask must be a function from a prompt to a reply, not {quoted(ask)}")
    settings: list[str] = []
    if name is None:
        function = ask.func if isinstance(ask, functools.partial) else ask
        name = getattr(function, "__name__", type(function).__name__).strip("<>")
        if isinstance(ask, functools.partial):
            # One function often serves many models. Numbers are left out, so that a timeout may be raised to resume.
            given = {str(place): value for place, value in enumerate(ask.args)} | dict(sorted(ask.keywords.items()))
            settings = describe_settings(given, str)
    if not isinstance(name, str) or not name.strip():
        raise WrongTypeError(f"name must be a text that is not empty, not {quoted(name)}")
    return TextBot(ask, name, check_retries(retries), settings)


class TextBot(TableSpec):
    """What `text_bot` returns."""

    def __init__(self, ask: Ask, name: str, retries: int, settings: list[str]) -> None:
        self.ask = ask
        self.name = name
        self.retries = retries
        self._settings = settings

    @property
    def identity(self) -> str:
        return " ".join(["text bot", self.name, *self._settings, f"retries={self.retries}"])

    def for_table(self, setup: Setup) -> "TextPlayer":
        return TextPlayer(self, setup)

    def __repr__(self) -> str:
        return f"<text bot {self.name!r}>"


class TextPlayer:
    """A text bot at one kind of table. It keeps nothing between decisions, so many threads can share it."""

    def __init__(self, bot: TextBot, setup: Setup) -> None:
        self._bot = bot
        self._setup = setup

    def act(self, observation: Mapping[str, np.ndarray], history: History, transcript: Transcript) -> int:
        """Ask until a reply names a legal move. Raises `GaveUpError`, which forfeits, if none does."""
        values, mask = observation["observation"], observation["action_mask"]
        forced = forced_action(mask)
        if forced is not None:
            return forced
        seat = _seat_of(history) if transcript.seat is None else transcript.seat
        question = Question(self._setup, seat, values, mask, history, self._setup.faces, self._bot.retries)
        while not question.is_forfeited:
            prompt = question.prompt()
            reply = self._reply_to(prompt)
            transcript.add(prompt, reply, retry=question.refusal is not None)
            action = question.answer(reply)
            if action is not None:
                return action
        raise GaveUpError(str(question.refusal))

    def _reply_to(self, prompt: str) -> str:
        reply = self._bot.ask(prompt)
        if inspect.isawaitable(reply):
            reply = wait_for(reply)
        if not isinstance(reply, str):
            raise WrongTypeError(f"ask must return the reply as a string, not {quoted(reply)}")
        return reply


def _seat_of(history: History) -> int:
    """Whose history this is, for a direct call of `act`: only that seat knows of its private events."""
    for event in history:
        if event.private and event.seat is not None:
            return event.seat
    raise BarahaError("this history has no private event, so it does not say whose it is; use evaluate or text_env")
