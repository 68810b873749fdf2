"""What the terminal tables of all games share: the run of a match, and the words that work at any prompt."""

import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import ClassVar

from baraha.cards import pick_cards
from baraha.errors import BarahaError
from baraha.files import user_path
from baraha.play.replay import Replay, write_replay
from baraha_app.hosts.host import Host, RefusedError, View
from baraha_app.hosts.phrases import shown
from baraha_app.terminal.keyboard import Keyboard, words_of
from baraha_app.terminal.screen import Screen

_COMMANDS = [
    ("hint, h", "The best moves, each with your chance"),
    ("rules, r", "How the game is played"),
    ("score", "The score so far"),
    ("save [FILE]", "Save the last finished {hand}, for `baraha replay`"),
    ("quit", "Leave the table"),
]


def typed_cards(words: Sequence[str], hand: Sequence[int], suits_matter: bool = True) -> list[int]:
    try:
        return pick_cards(words, hand, suits_matter, lambda card: shown([card]))
    except BarahaError as error:
        raise RefusedError(f"{error}" + " Type help for more." * ("not a card" in str(error))) from None


class TerminalTable(ABC):
    typing: ClassVar[Sequence[tuple[str, str]]]  # examples of what to type, and what each does

    def __init__(self, host: Host, screen: Screen, keyboard: Keyboard, pace: float, folder: Path | None) -> None:
        self.host = host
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
        self._show_steps(self.host.deal())
        while (view := self.host.view())["prompt"]:
            self._show_position(view)
            self._show_steps(self._insist_on_turn(view))
        self._finished = self.host.replay()
        self._show_outcome(view["outcome"])
        if self._folder:
            self._save(self._free_path(self._folder))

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
                hints = self.host.hint()
                self.screen.say(f"The expert's best moves, with your {self.host.guide.chance}:")
                self.screen.rows([(f"{hint['chance']:>4.0%}", hint["text"]) for hint in hints])
            case ["rules" | "r"]:
                self._show_rules()
            case ["score"]:
                self._show_score()
            case ["help"]:
                commands = [(word, about.format(hand=self.host.guide.hand)) for word, about in _COMMANDS]
                self.screen.rows([*self.typing, *commands])
            case ["save", *_]:
                name = line[len("save") :].strip().strip("\"'")
                self._save(user_path(name) if name else self._free_path(Path()))
            case _:
                return False
        return True

    def _welcome(self) -> None:
        guide = self.host.guide
        self.screen.say(f"{self.host.game.title} ({guide.origin})", "bold")
        self.screen.say(guide.summary)
        self.screen.rows([*self.typing, ("r, h, help, quit", "The rules, a hint, all that you can type, leave")])

    def _show_rules(self) -> None:
        for heading, points in self.host.guide.rules.items():
            self.screen.say(heading, "bold")
            self.screen.rows([("-", point) for point in points])

    def _show_outcome(self, outcome: View) -> None:
        self._pause()
        self.screen.say()
        self.screen.say(f"{outcome['headline']}.", "bold green" if outcome["well"] else "bold red")
        self.screen.say(outcome["reason"])
        if rows := outcome["rows"]:
            self.screen.rows([(self.host.names[row["seat"]], row["note"], shown(row["cards"])) for row in rows])
        self._show_score()

    def _show_score(self) -> None:
        scores = zip(self.host.names, self.host.match.scores, strict=True)
        self.screen.say(f"{self.host.guide.score}: " + ", ".join(f"{name}: {score:.4g}" for name, score in scores))

    def _save(self, path: Path) -> None:
        if self._finished is None:
            raise RefusedError(f"A {self.host.guide.hand} can be saved once it is over.")
        write_replay(self._finished, path)
        self.screen.say(f"Saved {path}")

    def _free_path(self, folder: Path) -> Path:
        paths = (folder / f"baraha-{self.host.game.name}-{number}.json" for number in itertools.count(1))
        return next(path for path in paths if not path.exists())
