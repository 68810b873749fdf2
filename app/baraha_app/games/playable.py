"""What the app needs of a game, for people to play it."""

from dataclasses import dataclass
from pathlib import Path

from baraha.engine.game import Game
from baraha_app.hosts.host import Host
from baraha_app.terminal.table import TerminalTable


@dataclass(frozen=True, kw_only=True)
class Playable:
    """One game's registration with the app.

    Attributes:
        host: Runs a match, for the terminal and the browser alike.
        terminal: Shows that match in a terminal.
        static: The folder with the browser's `table.js` and `table.css`. It is served as `/games/NAME/`.
    """

    host: type[Host]
    terminal: type[TerminalTable]
    static: Path

    @property
    def game(self) -> Game:
        return self.host.game
