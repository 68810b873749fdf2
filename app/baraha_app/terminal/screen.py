"""Writing to the terminal: coloured cards, within 80 columns, in ASCII where that is all there is."""

import codecs
import locale
import re
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from baraha.cards import SUIT_LETTERS, SUIT_SYMBOLS
from baraha.errors import printable
from baraha_app.hosts.phrases import shown

WIDTH = 80
_CARD = re.compile(f"(10|[2-9AJQK])[{SUIT_SYMBOLS}]")
_TO_ASCII = str.maketrans(SUIT_SYMBOLS, SUIT_LETTERS)


class Screen:
    """Every text is shown as it is: none is read as markup."""

    def __init__(self, ascii_only: bool = False) -> None:
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._console.width = min(self._console.width, WIDTH)
        self.live = self._console.is_terminal
        ascii_only |= self._console.is_dumb_terminal or codecs.lookup(locale.getencoding()).name == "ascii"
        self._encoding = "ascii" if ascii_only else self._console.encoding
        # A code page has no suits or frames, though it may have the letters of a name.
        self._ascii = ascii_only or self._console.options.ascii_only

    def say(self, text: str = "", style: str = "", indent: int = 0, end: str = "\n") -> None:
        painted = self._paint(text, style)
        self._console.print(Padding.indent(painted, indent) if indent else painted, end=end)

    def heading(self, text: str) -> None:
        self.say()
        self._console.rule(self._paint(text, "bold"), characters="-" if self._ascii else "─", align="left", style="dim")

    def rows(self, rows: Sequence[Sequence[str]], indent: int = 2) -> None:
        """Texts in aligned columns."""
        grid = Table.grid(padding=(0, 2))
        for row in rows:
            grid.add_row(*map(self._paint, row))
        self._console.print(Padding.indent(grid, indent))

    def cards(self, faces: Sequence[int | str]) -> None:
        """A row of cards. A text stands for one that is face down."""
        frame = box.ASCII if self._ascii else box.ROUNDED
        texts = [
            self._paint(f"{face:^5}", "white on blue") if isinstance(face, str) else self._face(face) for face in faces
        ]
        grid = Table.grid(padding=(0, 1))
        grid.add_row(*(Panel(text, frame, padding=0, width=7) for text in texts))
        self._console.print(Padding.indent(grid, 2))

    def _face(self, card: int) -> Text:
        return self._paint(f"{shown([card]):^5}", _ink(shown([card])))

    def _paint(self, text: str, style: str = "") -> Text:
        text = "\n".join(map(printable, text.split("\n")))
        plain = text.translate(_TO_ASCII) if self._ascii else text
        painted = Text(plain.encode(self._encoding, "replace").decode(self._encoding), style)
        for card in _CARD.finditer(text):
            painted.stylize(_ink(card[0]), *card.span())
        return painted


def _ink(card: str) -> str:
    return f"not dim {'red' if card[-1] in '♦♥' else 'black'} on bright_white"
