"""Who sits where at a table with one learner. Places are counted in turn order from the learner's, which is 0."""

import copy
import os
from typing import Any

import numpy as np

from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.engine.chance import derive_seed, scramble
from baraha.engine.checks import whole_number
from baraha.engine.setup import Setup
from baraha.errors import BarahaError

_SEATING = np.uint64(derive_seed(0, "seating"))


def read_opponents(opponents: Any, setup: Setup) -> dict[Bot, int]:
    """Each bot with the set of places that it holds. A spec given twice is one bot, so that it moves in one batch."""
    needed = setup.players - 1
    specs = opponents if isinstance(opponents, list | tuple) else [opponents] * needed
    if len(specs) != needed:
        raise BarahaError(f"a table of {setup.players} takes one opponent or a list of {needed}, not of {len(specs)}")
    bots: dict[object, Bot] = {}
    places: dict[Bot, int] = {}
    for place, spec in enumerate(specs, 1):
        key = os.fspath(spec) if isinstance(spec, str | os.PathLike) else id(spec)
        if key not in bots:
            bots[key] = copy.copy(make_bot(spec, setup))  # A copy, since the environment seeds it.
        places[bots[key]] = places.get(bots[key], 0) | 1 << place
    return places


def read_seat(seat: Any, setup: Setup) -> int | None:
    return None if seat is None else whole_number("seat", seat, 0, setup.players - 1)


def learner_seats(seat: int | None, keys: np.ndarray, players: Any) -> np.ndarray:
    """The learner's seat in the hands that `keys` name. Like the deal, a random one never depends on earlier play."""
    if seat is not None:
        return np.full(len(keys), seat, np.int64)
    return (scramble(keys ^ _SEATING) >> np.uint64(1)).astype(np.int64) % players
