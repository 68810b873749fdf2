"""1-2-3 Pass for people: its host, its table in the terminal, and under `static` its table in the browser."""

from pathlib import Path

from baraha_app.games.pass_123.host import HostPass
from baraha_app.games.pass_123.terminal import TerminalPass
from baraha_app.games.playable import Playable

PLAYABLE = Playable(host=HostPass, terminal=TerminalPass, static=Path(__file__).with_name("static"))
