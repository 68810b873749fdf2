"""What the terminal tables of all games share: the run of a match, and the words that work at any prompt."""

import contextlib
import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import ClassVar

from baraha.cards import parse_card_or_rank, pick_cards
from baraha.errors import BarahaError
from baraha.files import user_path
from baraha.play.replay import Replay, ReplayExistsError, write_replay
from baraha_app.hosts.host import RefusedError, View
from baraha_app.hosts.phrases import shown
from baraha_app.hosts.solo import SoloMatch
from baraha_app.terminal.keyboard import Keyboard, words_of
from baraha_app.terminal.screen import Screen

_COMMANDS = [
    ("hint, h", "The move that is advised, and how others compare"),
    ("rules, r", "How the game is played"),
    ("score", "The score so far"),
    ("save [FILE]", "Save the last finished {hand}, for `baraha replay`"),
    ("quit", "Leave the table"),
]
_STANDINGS = {"best": "advised", "equal": "as good", "worse": "worse"}


def typed_cards(words: Sequence[str], hand: Sequence[int], suits_matter: bool = True) -> list[int]:
    """The cards of a hand that the words name."""
    try:
        for word in words:
            parse_card_or_rank(word)
    except BarahaError as error:
        raise RefusedError(f"{error} Type help for more.") from None
    try:
        return pick_cards(words, hand, suits_matter, lambda card: shown([card]))
    except BarahaError as error:
        raise RefusedError(str(error)) from None


class TerminalTable(ABC):
    typing: ClassVar[Sequence[tuple[str, str]]]  # examples of what to type, and what each does

    def __init__(self, match: SoloMatch, screen: Screen, keyboard: Keyboard, pace: float, folder: Path | None) -> None:
        self.match = match
        self.host = match.host
        self.screen = screen
        self.keyboard = keyboard
        self._pace = pace if screen.live else 0
        self._folder = folder  # where every hand is saved
        self._finished: Replay | None = None

    def play(self, hands: int | None = None) -> None:
        """Play until that many hands are over, or the person leaves."""
        try:
            self._welcome()
            for number in itertools.count(1):
                self._play_hand(number)
                if number == hands:
                    return
                self._ask_for_another()
        except (EOFError, KeyboardInterrupt):
            self.screen.say()
            self._show_score()
            self.screen.say("Thanks for playing.")

    @abstractmethod
    def _show_position(self, view: View) -> None:
        """Show what the person needs for their move."""

    @abstractmethod
    def _take_turn(self, view: View) -> list[View]:
        """Ask for a move, have the host make it, and return its steps. A refusal is told, and this is called again."""

    @abstractmethod
    def _what_to_type(self, move: View) -> str:
        """The line that makes a move of a hint."""

    def _ask(self, prompt: str, answers: Collection[str] = ()) -> list[str]:
        """The words of the next line that is no command, or that is one of `answers`."""
        while True:
            line = self.keyboard.line(prompt)
            words = words_of(line)
            try:
                if line.lower() in answers or not self._obey(words, line):
                    return words
            except BarahaError as error:
                self.screen.say(str(error), "yellow")

    def _ask_until_typed(self, prompt: str) -> list[str]:
        while not (words := self._ask(prompt)):
            pass
        return words

    def _pause(self) -> None:
        time.sleep(self._pace)

    def _show_steps(self, steps: Sequence[View]) -> None:
        for step in steps:
            self._tell(step["events"])

    def _tell(self, events: Sequence[View]) -> None:
        if sentences := [event["text"] for event in events if event["text"]]:
            self.screen.say(" ".join(sentences), indent=2)

    def _play_hand(self, number: int) -> None:
        self.screen.heading(f"{self.host.guide.hand.capitalize()} {number}")
        self._show_steps(self.match.deal())
        while (view := self.match.view())["prompt"]:
            self._show_position(view)
            self._show_steps(self._insist_on_turn(view))
        self._finished = self.host.replay()
        self._show_outcome(view["outcome"])
        if self._folder:
            try:
                self._save_in(self._folder)
            except BarahaError as error:  # The hand is still at hand, for `save` with another name.
                self.screen.say(str(error), "yellow")

    def _insist_on_turn(self, view: View) -> list[View]:
        while True:
            try:
                return self._take_turn(view)
            except RefusedError as refusal:
                self.screen.say(str(refusal), "yellow")

    def _ask_for_another(self) -> None:
        while (words := self._ask(f"Enter for the next {self.host.guide.hand}, or save or quit")) not in ([], ["y"]):
            self.screen.say(f"This {self.host.guide.hand} is over, so {words[0][:20]!r} does nothing.", "yellow")

    def _obey(self, words: list[str], line: str) -> bool:
        """Carry out a command, if the line is one."""
        match words:
            case ["quit" | "exit"]:
                raise EOFError
            case ["hint" | "h"]:
                self._show_hint()
            case ["rules" | "r"]:
                self._show_rules()
            case ["score"]:
                self._show_score()
            case ["help"]:
                commands = [(word, about.format(hand=self.host.guide.hand)) for word, about in _COMMANDS]
                self.screen.rows([*self.typing, *commands])
            case ["save", *_]:
                name = line[len("save") :].strip().strip("\"'")
                if name:
                    self._save(user_path(name))
                else:
                    self._save_in(Path())
            case _:
                return False
        return True

    def _welcome(self) -> None:
        guide = self.host.guide
        self.screen.say(f"{self.host.game.title} ({guide.origin})", "bold")
        self.screen.say(guide.summary)
        self.screen.rows([*self.typing, ("r, h, help, quit", "The rules, a hint, all that you can type, leave")])

    def _show_hint(self) -> None:
        hint = self.match.hint()
        self.screen.say(hint["assumes"])
        for option in hint["moves"]:
            line = f"{_STANDINGS[option['standing']]:<7} {option['percent']:>3}%  {option['text']}"
            self.screen.say(line, "bold" if option["standing"] == "best" else "", indent=2)
        if typed := self._what_to_type(hint["moves"][0]["move"]):
            self.screen.say(f"To follow the advice, type: {typed}")

    def _show_rules(self) -> None:
        for heading, points in self.host.guide.rules.items():
            self.screen.say(heading, "bold")
            self.screen.rows([("-", point) for point in points])

    def _show_outcome(self, outcome: View) -> None:
        self._pause()
        self.screen.say()
        self.screen.say(f"{outcome['headline']}.", "bold green" if outcome["well"] else "bold red")
        self.screen.say(f"{outcome['reason']} {outcome.get('timing', '')}".strip())
        if rows := outcome["rows"]:
            self.screen.rows([(self.match.names[row["seat"]], row["note"], shown(row["cards"])) for row in rows])
        self._show_score()

    def _show_score(self) -> None:
        scores = zip(self.match.names, self.host.progress.scores, strict=True)
        self.screen.say(f"{self.host.guide.score}: " + ", ".join(f"{name}: {score:.4g}" for name, score in scores))

    def _save(self, path: Path) -> None:
        if self._finished is None:
            raise RefusedError(f"A {self.host.guide.hand} can be saved once it is over.")
        write_replay(self._finished, path)
        self.screen.say(f"Saved {path}")

    def _save_in(self, folder: Path) -> None:
        """Take the first free name. Another match may be saving there too, so trying a name is the only test of it."""
        for number in itertools.count(1):
            with contextlib.suppress(ReplayExistsError):
                self._save(folder / f"baraha-{self.host.game.name}-{number}.json")
                return
