"""A card table seen from above, with seat 0 at the bottom. Each game lays its own things on it."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from baraha.drawing.cards import TALLNESS
from baraha.drawing.paint import (
    CREAM,
    DARK_FELT,
    FELT,
    GOLD,
    INK,
    RED,
    WHITE,
    Colour,
    Point,
    font,
    lettering,
    pill,
)
from baraha.engine.setup import agent_name
from baraha.engine.table import Table

WIDTH, HEIGHT = 960, 640
CENTRE = (WIDTH / 2, HEIGHT / 2)
_ROOM, _WOOD, _DARK_WOOD = (24, 27, 33), (122, 76, 42), (74, 44, 24)
_RIM = 34
_LABELS = 52  # the height of a seat's name and caption together


class Scene:
    def __init__(self, table: Table, clockwise: bool, card_width: int, hand_width: int) -> None:
        """Seats are numbered clockwise or counter-clockwise, and each gets room for a hand of this width."""
        self._table, self._hand_width, self._card_width = table, hand_width, card_width
        self._card_height = round(TALLNESS * card_width)
        self._image = _felt().copy()
        self.seats = _places(int(table.players), clockwise, hand_width, self._card_height + _LABELS)

    def put(self, picture: Image.Image, at: Point) -> None:
        """Lay a picture down with its centre here."""
        self._image.paste(picture, (round(at[0] - picture.width / 2), round(at[1] - picture.height / 2)), picture)

    def write(self, text: str, at: Point, size: int, colour: Colour = CREAM, bold: bool = False) -> None:
        self.put(lettering(text, size, colour, bold), at)

    def spread(self, pictures: Sequence[Image.Image], at: Point, step: float) -> None:
        """Lay pictures in a row, from left to right."""
        for index, picture in enumerate(pictures):
            self.put(picture, (at[0] + (index - (len(pictures) - 1) / 2) * step, at[1]))

    def seat(self, seat: int, cards: Sequence[Image.Image], caption: str, colour: Colour | None = None) -> None:
        """A seat's name, cards and caption. A colour makes the name stand out."""
        (x, y), half = self.seats[seat], self._card_height / 2
        if int(self._table.offenders) >> seat & 1:
            caption, colour = "forfeits", RED
        self.put(pill(104, 24, colour or DARK_FELT), (x, y - half - 14))
        self.write(agent_name(seat), (x, y - half - 15), 16, WHITE if colour in (None, RED) else INK)
        if seat == self._table.dealer:
            self.put(pill(22, 22, CREAM), (x - 65, y - half - 14))
            self.write("D", (x - 65, y - half - 14), 14, INK, bold=True)
        room = (self._hand_width - self._card_width) / max(len(cards) - 1, 1)
        self.spread(cards, (x, y + 2), min(self._card_width + 3, room))
        self.write(caption, (x, y + half + 16), 16 if self._card_width > 40 else 14, GOLD if colour else CREAM)

    def beside_name(self, seat: int, picture: Image.Image) -> None:
        x, y = self.seats[seat]
        self.put(picture, (x + 56 + picture.width / 2, y - self._card_height / 2 - 14))

    def pixels(self) -> np.ndarray:
        return np.array(self._image)


def picture_of_words(text: str) -> np.ndarray:
    """Text on a bare table, for a game that has no picture of its own."""
    image = _felt().copy()
    pen = ImageDraw.Draw(image)
    _, _, width, height = pen.multiline_textbbox((0, 0), text, font(24), spacing=8)
    scale = min(1, 0.8 * WIDTH / max(width, 1), 0.8 * HEIGHT / max(height, 1))
    pen.multiline_text(CENTRE, text, CREAM, font(max(int(24 * scale), 6)), "mm", spacing=8 * scale)
    return np.array(image)


@functools.cache
def _felt() -> Image.Image:
    image = Image.new("RGB", (2 * WIDTH, 2 * HEIGHT), _ROOM)
    pen = ImageDraw.Draw(image)
    for inset, colour in ((8, _DARK_WOOD), (12, _WOOD), (34, _DARK_WOOD), (40, DARK_FELT), (46, FELT)):
        pen.rounded_rectangle((inset, inset, 2 * WIDTH - inset, 2 * HEIGHT - inset), 240 - inset, colour)
    return image.reduce(2)


@functools.cache
def _places(players: int, clockwise: bool, width: int, height: int) -> list[Point]:
    """The centres of boxes of this size, evenly spaced round the inside of the rim."""
    turn = np.linspace(0, 2 * math.pi, 721)
    # A crowded table needs its corners, so its ring is squarer.
    x, y = (np.sign(side) * np.abs(side) ** (0.8 if players < 7 else 0.5) for side in (np.sin(turn), np.cos(turn)))
    x, y = x * ((WIDTH - width) / 2 - _RIM - 6) * (-1 if clockwise else 1), y * ((HEIGHT - height) / 2 - _RIM)
    # Distance is measured in boxes, so that wide boxes get more room along the top than down the sides.
    steps = np.maximum(np.abs(np.diff(x)) / width, np.abs(np.diff(y)) / height)
    travelled = np.concatenate([[0], steps.cumsum()])
    stops = np.arange(players) / players * travelled[-1]
    return list(
        zip(CENTRE[0] + np.interp(stops, travelled, x), CENTRE[1] + np.interp(stops, travelled, y), strict=True)
    )
