"""1234 for people: its host, its table in the terminal, and under `static` its table in the browser."""

from pathlib import Path

from baraha_app.games.playable import Playable
from baraha_app.games.thai_1234.host import Host1234
from baraha_app.games.thai_1234.terminal import Terminal1234

PLAYABLE = Playable(host=Host1234, terminal=Terminal1234, static=Path(__file__).with_name("static"))
