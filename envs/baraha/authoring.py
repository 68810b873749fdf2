"""All that a game from outside the package is written with. docs/guides/adding-a-game.md shows how."""

from baraha.cards import card_name
from baraha.engine.capabilities import ExtensiveForm, Search
from baraha.engine.compiling import rule
from baraha.engine.game import Baseline, Event, Game, Options, Rules, Share, Words
from baraha.engine.layout import Field, Layout
from baraha.engine.setup import agent_name
from baraha.engine.table import (
    ActionSet,
    Table,
    action_set,
    draw_card,
    roll,
    seat_after,
    stock_size,
    table_dtype,
    take_card,
)

__all__ = [
    "ActionSet",
    "Baseline",
    "Event",
    "ExtensiveForm",
    "Field",
    "Game",
    "Layout",
    "Options",
    "Rules",
    "Search",
    "Share",
    "Table",
    "Words",
    "action_set",
    "agent_name",
    "card_name",
    "draw_card",
    "roll",
    "rule",
    "seat_after",
    "stock_size",
    "table_dtype",
    "take_card",
]
