"""A 1234 table as a picture, with every hand face up."""

from collections.abc import Sequence

import numpy as np

from baraha.drawing.cards import card_back, card_face
from baraha.drawing.paint import CREAM, DARK_FELT, GOLD, GREY, WHITE, pill
from baraha.drawing.scene import CENTRE, Scene
from baraha.engine.table import Table
from baraha.games.thai_1234.table import SEAT
from baraha.games.thai_1234.text import latest_turn, members

_CARD, _SMALL_CARD = 54, 27
_IN_A_ROW = 13


def draw(table: Table, faces: Sequence[int]) -> np.ndarray:
    scene = Scene(table, clockwise=False, card_width=_CARD, hand_width=246)
    _draw_middle(scene, table)
    for seat in range(table.players):
        known = SEAT.split(table.seats[seat])
        cards = [card_face(card, _CARD, shaded=not known["still_in"]) for card in members(table.hands[seat])]
        if seat in members(table.winners):
            scene.seat(seat, cards, "wins" if len(members(table.winners)) == 1 else "shares the win", GOLD)
        elif seat == table.turn and not table.over:
            played = latest_turn(known).partition(",")[0]
            scene.seat(seat, cards, f"{played}; to draw" if table.drawing else "to play", GOLD)
        else:
            scene.seat(seat, cards, latest_turn(known) if known["last_faced"] else "")
    return scene.pixels()


def _draw_middle(scene: Scene, table: Table) -> None:
    x, y = CENTRE[0], CENTRE[1] - 62
    stock = int(table.deck_size - table.drawn)
    for layer in range(-(-stock // 8)):
        scene.put(card_back(_CARD), (x - 72 - 2 * layer, y - 2 * layer))
    scene.write(f"stock {stock}", (x - 72, y + 52), 15, CREAM if stock else GREY)
    scene.put(pill(112, 112, DARK_FELT, GOLD), (x + 52, y + 4))
    scene.write("count", (x + 52, y - 26), 15, GOLD)
    scene.write(str(table["count"]), (x + 52, y + 12), 54, WHITE, bold=True)
    face_up = [card_face(card, _SMALL_CARD) for card in members(table.face_up)]
    for row, first in enumerate(range(0, len(face_up), _IN_A_ROW)):
        scene.spread(face_up[first : first + _IN_A_ROW], (x, y + 92 + 35 * row), _SMALL_CARD - 3)
