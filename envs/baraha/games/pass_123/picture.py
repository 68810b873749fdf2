"""A 1-2-3 Pass table as a picture, with every hand face up. Cards that their holder has not seen are shaded."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from baraha.drawing.cards import card_face
from baraha.drawing.paint import CREAM, DARK_FELT, GOLD, GREY, INK, LIGHT_FELT, RED, SKY, WHITE, Colour, smooth
from baraha.drawing.scene import CENTRE, Scene
from baraha.engine.table import Table
from baraha.games.pass_123.race import pile
from baraha.games.pass_123.table import HAND_SIZE, NOBODY, is_seen

_SKINS = ((224, 172, 125), (190, 133, 88), (238, 195, 154), (158, 105, 66))
_RING = 250


def draw(table: Table, faces: Sequence[int]) -> np.ndarray:
    width = 54 if table.players < 7 else 42 if table.players < 10 else 34
    scene = Scene(table, clockwise=True, card_width=width, hand_width=HAND_SIZE * (width + 3))
    landings = dict(pile(table)) if table.loser != NOBODY else {}
    if landings:
        _draw_pile(scene, table, list(landings))
    else:
        _draw_shout(scene, table)
    for seat in range(table.players):
        held = enumerate(table.hands[seat])
        cards = [card_face(faces[card], width, shaded=not is_seen(table, seat, slot)) for slot, card in held]
        scene.seat(seat, cards, _caption(table, seat, landings), _colour(table, seat))
        if table.watchers >> seat & 1:
            scene.beside_name(seat, _eye())
    return scene.pixels()


def _caption(table: Table, seat: int, landings: dict[int, float]) -> str:
    if landings:
        return f"lands at {landings[seat]:.2f} s" + (", loses" if seat == table.loser else "")
    if table.completers >> seat & 1:
        return "four of a kind!"
    return "watches the table" if table.watchers >> seat & 1 else "looks at the cards"


def _colour(table: Table, seat: int) -> Colour | None:
    return RED if seat == table.loser else GOLD if table.completers >> seat & 1 else None


def _draw_shout(scene: Scene, table: Table) -> None:
    x, y = CENTRE
    scene.put(_arrows(), CENTRE)
    shout = "Nobody is safe" if table.over and not table.offenders else "1 2 3 Pass!"
    scene.write(shout, (x, y - 10), 26 if table.over else 32, WHITE, bold=True)
    scene.write(f"{table.passes} of {table.max_passes} passes made", (x, y + 26), 16, CREAM)


def _draw_pile(scene: Scene, table: Table, order: Sequence[int]) -> None:
    for seat in order:
        angle = math.atan2(scene.seats[seat][0] - CENTRE[0], scene.seats[seat][1] - CENTRE[1])
        hand = _hand(_SKINS[seat % len(_SKINS)], _colour(table, seat) or GREY)
        scene.put(hand.rotate(math.degrees(angle), Image.Resampling.BICUBIC), CENTRE)


@functools.cache
def _arrows() -> Image.Image:
    """A ring that shows which way the cards go."""

    def paint(pen: ImageDraw.ImageDraw, radius: float) -> None:
        def at(degrees: float, out: float) -> tuple[float, float]:
            angle = math.radians(degrees)
            return radius * (1 + out * math.cos(angle)), radius * (1 + out * math.sin(angle))

        for start in range(10, 360, 90):
            box = (0.07 * radius, 0.07 * radius, 1.93 * radius, 1.93 * radius)
            pen.arc(box, start, start + 64, LIGHT_FELT, round(0.06 * radius))
            pen.polygon([at(start + 62, 0.99), at(start + 76, 0.9), at(start + 62, 0.81)], LIGHT_FELT)

    return smooth((_RING, _RING), _RING / 2, paint)


@functools.cache
def _eye() -> Image.Image:
    def paint(pen: ImageDraw.ImageDraw, unit: float) -> None:
        lid = [(13 + 13 * math.cos(t), 10 + 9 * math.sin(t) * abs(math.sin(t)) ** 0.5) for t in np.linspace(0, 6.3, 48)]
        pen.polygon([(x * unit, y * unit) for x, y in lid], WHITE)
        for radius, colour in ((6.5, SKY), (3.5, INK)):
            pen.ellipse([(centre + side * radius) * unit for side in (-1, 1) for centre in (13, 10)], colour)

    return smooth((26, 20), 1, paint)


@functools.cache
def _hand(skin: Colour, sleeve: Colour) -> Image.Image:
    """A hand that reaches up to the middle of the picture."""
    # Each is a stroke with round ends: from, to and thickness. Four fingers, the thumb, the wrist and the palm.
    strokes = [
        ((-18, 26), (-26, -26), 13),
        ((-6, 22), (-8, -38), 13),
        ((7, 22), (10, -33), 13),
        ((19, 28), (28, -15), 12),
        ((-16, 52), (-44, 20), 14),
        ((1, 50), (1, 92), 34),
        ((0, 28), (0, 42), 52),
    ]

    def paint(pen: ImageDraw.ImageDraw, unit: float) -> None:
        def scaled(*values: float) -> list[float]:
            return [(value + _RING / 2) * unit for value in values]

        for border, colour in ((3, DARK_FELT), (0, skin)):
            for start, end, thickness in strokes:
                radius = (thickness + border) / 2
                pen.line(scaled(*start, *end), colour, round(2 * radius * unit))
                for x, y in (start, end):
                    pen.ellipse(scaled(x - radius, y - radius, x + radius, y + radius), colour)
        pen.rounded_rectangle(scaled(-22, 84, 24, 120), 5 * unit, sleeve, DARK_FELT, round(1.5 * unit))

    return smooth((_RING, _RING), 1, paint)
