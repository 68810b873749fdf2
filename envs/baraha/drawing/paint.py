"""Colours, lettering and smooth shapes."""

import functools
import re
from collections.abc import Callable

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
Point = tuple[float, float]

WHITE, CREAM, INK, GREY = (255, 255, 255), (252, 249, 240), (28, 32, 40), (150, 172, 160)
RED, GOLD, SKY, BLUE = (200, 32, 44), (250, 204, 80), (150, 214, 255), (38, 72, 140)
FELT, DARK_FELT, LIGHT_FELT = (22, 104, 68), (12, 58, 40), (58, 140, 100)

_BETWEEN_RANKS = re.compile(r"(?<=[\dAJQK]) (?=[\dA-Z])")  # The typeface's space is too narrow to part them.
_FINE = 4  # Pillow's shapes have jagged edges, so they are drawn this much larger and then shrunk.


def smooth(size: tuple[int, int], unit: float, paint: Callable[[ImageDraw.ImageDraw, float], None]) -> Image.Image:
    """A picture on a clear ground. `paint` is told how many of its pixels make one `unit` of ours."""
    large = Image.new("RGBA", (size[0] * _FINE, size[1] * _FINE))
    paint(ImageDraw.Draw(large), unit * _FINE)
    return large.reduce(_FINE)


@functools.cache
def font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The typeface inside Pillow, which is the same on every machine."""
    return ImageFont.load_default(size)


@functools.lru_cache(maxsize=1024)
def lettering(text: str, size: int, colour: Colour, bold: bool = False) -> Image.Image:
    """One line of text, with its capitals centred on the picture."""
    text = _BETWEEN_RANKS.sub("  ", text)
    width, height = int(font(size).getlength(text)) + 8, 2 * size

    def paint(pen: ImageDraw.ImageDraw, unit: float) -> None:
        at, stroke = (width * unit / 2, 1.36 * size * unit), round(size * unit * (0.028 if bold else 0.01))
        pen.text(at, text, colour, font(size * unit), "ms", stroke_width=stroke)

    return smooth((width, height), 1, paint)


@functools.lru_cache(maxsize=256)
def pill(width: int, height: int, colour: Colour, edge: Colour | None = None) -> Image.Image:
    def paint(pen: ImageDraw.ImageDraw, unit: float) -> None:
        box = (0, 0, width * unit - 1, height * unit - 1)
        pen.rounded_rectangle(box, height * unit / 2, colour, edge, round(3 * unit))

    return smooth((width, height), 1, paint)
