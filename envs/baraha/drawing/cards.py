"""Playing cards. Lengths here are in card widths."""

import functools
import math

from PIL import Image, ImageDraw

from baraha.cards import RANK_NAMES, SUIT_LETTERS, rank_of, suit_of
from baraha.drawing.paint import BLUE, CREAM, INK, RED, Colour, Point, font, smooth

TALLNESS = 1.4
_SHADE, _EDGE, _LATTICE = (140, 162, 160), (60, 70, 68), (110, 145, 210)


@functools.lru_cache(maxsize=1024)
def card_face(card: int, width: int, shaded: bool = False) -> Image.Image:
    """The rank and a small suit are in the corner, so that they show when cards overlap."""
    rank, suit = RANK_NAMES[rank_of(card) - 1], SUIT_LETTERS[suit_of(card)]
    colour = RED if suit in "dh" else INK

    def paint(pen: ImageDraw.ImageDraw, unit: float) -> None:
        _blank(pen, unit, _SHADE if shaded else CREAM)
        pen.text((0.08 * unit, 0.5 * unit), rank, colour, font(0.54 * unit), "ls", stroke_width=round(0.018 * unit))
        _suit(pen, suit, (0.5 * unit, 0.95 * unit), 0.31 * unit, colour)

    return smooth((width, round(TALLNESS * width)), width, paint)


@functools.cache
def card_back(width: int) -> Image.Image:
    def paint(pen: ImageDraw.ImageDraw, unit: float) -> None:
        _blank(pen, unit, CREAM)
        pen.rounded_rectangle((0.08 * unit, 0.08 * unit, 0.92 * unit, (TALLNESS - 0.08) * unit), 0.06 * unit, BLUE)
        for row in range(5):
            for column in range(4):
                _suit(pen, "d", ((0.23 + 0.18 * column) * unit, (0.24 + 0.23 * row) * unit), 0.1 * unit, _LATTICE)

    return smooth((width, round(TALLNESS * width)), width, paint)


def _blank(pen: ImageDraw.ImageDraw, unit: float, colour: Colour) -> None:
    pen.rounded_rectangle((0, 0, unit - 1, TALLNESS * unit - 1), 0.11 * unit, colour, _EDGE, 3)


def _suit(pen: ImageDraw.ImageDraw, suit: str, centre: Point, radius: float, colour: Colour) -> None:
    for outline in _SUIT_OUTLINES[suit]:
        pen.polygon([(centre[0] + x * radius, centre[1] + y * radius) for x, y in outline], colour)


_TURN = [2 * math.pi * step / 64 for step in range(64)]
_HEART = [
    (math.sin(t) ** 3, -(13 * math.cos(t) - 5 * math.cos(2 * t) - 2 * math.cos(3 * t) - math.cos(4 * t) + 2.5) / 15)
    for t in _TURN
]
_STEM = [(-0.1, -0.2), (0.1, -0.2), (0.12, 0.6), (0.36, 1.0), (-0.36, 1.0), (-0.12, 0.6)]
_LEAVES = [(0, -0.56), (-0.53, 0.2), (0.53, 0.2)]
_SUIT_OUTLINES: dict[str, list[list[Point]]] = {
    "c": [_STEM, *([(x + 0.45 * math.cos(t), y + 0.45 * math.sin(t)) for t in _TURN] for x, y in _LEAVES)],
    "d": [[(0, -1.05), (0.8, 0), (0, 1.05), (-0.8, 0)]],
    "h": [_HEART],
    "s": [_STEM, [(0.92 * x, -0.86 * y - 0.2) for x, y in _HEART]],
}
