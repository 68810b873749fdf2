"""The terminal table of each game."""

from baraha_app.terminal.pass_123 import TerminalPass
from baraha_app.terminal.table import TerminalTable
from baraha_app.terminal.thai_1234 import Terminal1234

TABLES: dict[str, type[TerminalTable]] = {"1234-v0": Terminal1234, "123pass-v0": TerminalPass}
