"""The race to the pile, once somebody has seen four of a kind."""

import math
from typing import Any

import numpy as np

from baraha.engine.bits import has_bit
from baraha.engine.chance import noise_at, normal, scramble
from baraha.engine.compiling import rule
from baraha.engine.table import Table
from baraha.games.pass_123.table import NOBODY


@rule
def _reaction_noise(table: Table, seat: int) -> Any:
    # The inverted key starts a stream that is unrelated to the shuffle's.
    return noise_at(scramble(~table.key), seat + 1)


@rule
def reaction_time(table: Table, seat: int) -> float:
    """Seconds. It depends on the hand's key and the seat's gaze, and not on when the race comes."""
    if seat == table.timed_seat:
        return float(table.measured_time)
    median = table.watching_median if has_bit(table.watchers, seat) else table.looking_median
    return float(median) * math.exp(float(table.reaction_sigma) * normal(_reaction_noise(table, seat)))


@rule
def pile_starts(table: Table) -> float:
    earliest = math.inf
    for seat in range(table.players):
        if has_bit(table.completers, seat):
            earliest = min(earliest, reaction_time(table, seat))
    return earliest


@rule
def landing(table: Table, seat: int, start: float) -> tuple[float, bool, Any]:
    """When a seat lands: a completer at its own time, anyone else that long after the pile's `start`.

    Then what settles equal times, as with a sigma of 0: a seat with no set is later, and after that it goes by lot.
    """
    follows = not has_bit(table.completers, seat)
    return reaction_time(table, seat) + follows * start, follows, _reaction_noise(table, seat)


@rule
def last_to_land(table: Table) -> int:
    start = pile_starts(table)
    last, latest = 0, landing(table, 0, start)
    for seat in range(1, table.players):
        landed = landing(table, seat, start)
        if landed > latest:
            last, latest = seat, landed
    return last


def passes_made(table: Table) -> int:
    return int(table.passes)


def set_time(table: Table, seat: int, seconds: float) -> None:
    table.timed_seat, table.measured_time = seat, seconds


def pile(table: Table) -> list[tuple[int, float]]:
    """Each seat and its landing time, from the bottom of the pile up."""
    with np.errstate(over="ignore"):  # Random streams wrap around by design.
        start = pile_starts(table)
        landings = sorted((landing(table, seat, start), seat) for seat in range(table.players))
    return [(seat, float(landed[0])) for landed, seat in landings]


def as_chance_event(table: Table, loser: int | None = None) -> np.ndarray | None:
    """Each seat's chance to lose the race that this table has run, or None if it has run none. `loser` then loses."""
    from scipy.special import ndtr

    if table.loser == NOBODY:
        return None
    table.loser = table.loser if loser is None else loser
    complete, watching = (
        (int(seats) >> np.arange(table.players) & 1) == 1 for seats in (table.completers, table.watchers)
    )
    if complete.all():
        return complete / complete.sum()
    medians, sigma = np.where(watching, table.watching_median, table.looking_median), float(table.reaction_sigma)
    if sigma == 0:
        slowest = ~complete & (medians == medians[~complete].max())
        return slowest / slowest.sum()

    # A seat with no set loses if its time beats those of its like, and the gap from the first completer to the last.
    normals = np.linspace(-7, 7, 281)
    weights = np.exp(-(normals**2) / 2) / np.exp(-(normals**2) / 2).sum()
    first, sets, chances = np.exp(sigma * normals), complete.sum(), np.zeros(table.players)
    for median in np.unique(medians[~complete]):
        times = median * first
        last = np.log(first[:, None] + times / table.looking_median) / sigma
        within_gap = sets * weights @ (ndtr(last) - ndtr(normals)[:, None]) ** (sets - 1)
        quicker = ndtr(np.log(times / medians[~complete, None]) / sigma).prod(axis=0) / ndtr(normals)
        chances[~complete & (medians == median)] = weights @ (within_gap * quicker)
    chances[complete] = max(0, 1 - chances.sum()) / sets if sets > 1 else 0
    return chances / chances.sum()
