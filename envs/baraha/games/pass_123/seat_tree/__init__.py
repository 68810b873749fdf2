"""Exact answers for short rounds of 1-2-3 Pass. This module is the game's `TreeBuilder`."""

from baraha.engine.exact_tree import Cost
from baraha.engine.setup import Setup
from baraha.games.pass_123.seat_tree.walking import SeatTree

# By the number of seats. Each pass more multiplies a seat's information states by about 14 at three seats.
MOST_PASSES = {3: 5, 4: 4}
QUICK_PASSES = {3: 5, 4: 3}

smaller = "a short round such as 123pass-small"


def cost(setup: Setup) -> Cost:
    passes = setup.stored_options["max_passes"]
    if passes <= MOST_PASSES.get(setup.players, 0):
        return Cost(is_quick=passes <= QUICK_PASSES[setup.players])
    limits = " or ".join(f"{most} at {seats} seats" for seats, most in MOST_PASSES.items())
    table = f"{setup.game.title} at {setup.players} seats has max_passes={passes}"
    return Cost(is_quick=False, too_large=f"{table}, and an exact answer takes up to {limits}")


def build(setup: Setup) -> SeatTree:
    return SeatTree(setup)
