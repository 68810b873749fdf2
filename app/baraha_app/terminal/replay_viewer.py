"""Stepping through a saved hand with every card shown, beside what the champion would have done."""

import functools
import itertools
import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.display import counted
from baraha.engine.game import Event
from baraha.play.replay import Decision, Replay
from baraha_app.games import playable_for
from baraha_app.hosts.advice import choices
from baraha_app.hosts.opponents import CHAMPION
from baraha_app.hosts.phrases import with_symbols
from baraha_app.terminal.keyboard import Keyboard, words_of
from baraha_app.terminal.screen import Screen

_AGENT = re.compile(r"player_(\d+)")
_AGENTS_ROW = re.compile(r"^player_(\d+) +")


class Frame(NamedTuple):
    title: str
    lines: list[str]  # what happened
    marks: list[str]  # where the champion differs
    table: list[str]  # the table afterwards


class Review:
    """A replay as frames: the deal, and then one for each move."""

    def __init__(self, replay: Replay) -> None:
        self._names = replay.names
        self._hand = hand = replay.dealt()
        self._describe = playable_for(hand.setup.game).host.describe
        with warnings.catch_warnings(action="ignore"):  # of the speed at which it was played
            champion = make_bot(CHAMPION, hand.setup)
        self.title = f"{hand.setup.title}, {counted(hand.setup.players, 'player')}"
        self.frames = [Frame("The deal", [], [], self._table())]
        self._choices, self._differences = [0] * len(self._names), [0] * len(self._names)
        told = len(hand.history())
        for number, decisions in enumerate(replay.play(hand), start=1):
            events = hand.history()[told:]
            told += len(events)
            marks = [mark for choice in decisions if (mark := self._compare(champion, choice))]
            self.frames.append(Frame(f"Move {number} of {len(replay.moves)}", self._tell(events), marks, self._table()))
        if replay.forfeits:
            reasons = [f"{self._names[forfeit.seat]} forfeits: {forfeit.reason}" for forfeit in replay.forfeits]
            self.frames.append(Frame("The forfeit", reasons, [], self._table()))

    def summary(self) -> list[tuple[str, str]]:
        counts = zip(self._names, self._differences, self._choices, strict=True)
        return [(name, f"{differences} of {counted(choices, 'choice')}") for name, differences, choices in counts]

    def _compare(self, champion: Bot, choice: Decision) -> str | None:
        describe = functools.partial(self._describe, observation=choice.observation, faces=self._hand.faces)
        probabilities = champion.probabilities(choice.observation[None], choice.mask[None])[0]
        best, *others = choices(probabilities, choice.mask, describe)
        self._choices[choice.seat] += bool(others)
        for played in others:
            if played.text == describe(choice.action) and played.probability < best.probability:
                self._differences[choice.seat] += 1
                odds = f"{best.probability:.0%} against {played.probability:.0%}"
                return f"* {self._names[choice.seat]}: the champion would {best.text} ({odds})"
        return None

    def _tell(self, events: Sequence[Event]) -> list[str]:
        """One line for each run of events of one seat."""
        lines = []
        for _, run in itertools.groupby(events, lambda event: event.seat):
            first, *rest = (event.text for event in run)
            lines.append(self._named("; ".join([first, *(_AGENTS_ROW.sub("", text) for text in rest)])))
        return lines

    def _table(self) -> list[str]:
        width = max(map(len, self._names)) + 2
        lines = with_symbols(self._hand.tables.text(0)).splitlines()
        return [
            self._names[int(row[1])].ljust(width) + line[row.end() :]
            if (row := _AGENTS_ROW.match(line))
            else self._named(line)
            for line in lines
        ]

    def _named(self, text: str) -> str:
        return _AGENT.sub(lambda agent: self._names[int(agent[1])], with_symbols(text))


def show_replay(replay: Replay, screen: Screen, stepping: bool) -> None:
    """Show every frame. While `stepping`, a person at the keyboard turns the pages."""
    review, keyboard = Review(replay), Keyboard(screen)
    stepping = stepping and keyboard.live and screen.live
    screen.say(f"{review.title}. A * marks a move where the champion would have played otherwise.", "bold")
    index = 0
    while index < len(review.frames):
        _show_frame(review.frames[index], screen)
        try:
            answer = "".join(words_of(keyboard.line("Enter, (b)ack, (m)ark, (a)ll or (q)uit"))) if stepping else ""
        except (EOFError, KeyboardInterrupt):
            screen.say()
            return
        if answer in ("q", "quit"):
            return
        stepping = stepping and answer not in ("a", "all")
        index = _turn_page(review.frames, index, answer)
    screen.heading("Where the champion would have played otherwise")
    screen.rows(review.summary())


def _turn_page(frames: Sequence[Frame], index: int, answer: str) -> int:
    if answer in ("b", "back"):
        return max(index - 1, 0)
    if answer in ("m", "mark"):
        return next((later for later in range(index + 1, len(frames)) if frames[later].marks), len(frames))
    return index + 1


def _show_frame(frame: Frame, screen: Screen) -> None:
    screen.heading(frame.title)
    for line in frame.lines:
        screen.say(line, "bold")
    for mark in frame.marks:
        screen.say(mark, "yellow")
    screen.say("\n".join(frame.table), indent=2)
