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
    if has_bit(table.timed_seats, seat):
        return float(table.measured_times[seat])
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
    table.timed_seats |= 1 << seat
    table.measured_times[seat] = seconds


def pile(table: Table) -> list[tuple[int, float]]:
    """Each seat and its landing time, from the bottom of the pile up."""
    with np.errstate(over="ignore"):  # Random streams wrap around by design.
        start = pile_starts(table)
        landings = sorted((landing(table, seat, start), seat) for seat in range(table.players))
    return [(seat, float(landed[0])) for landed, seat in landings]


def set_loser(table: Table, seat: int) -> None:
    table.loser = seat


def loss_probabilities(table: Table) -> np.ndarray | None:
    """Each seat's probability of losing the race that this table has run, or None if it has run none.

    A seat with no set, whose reaction takes t, loses if the others with no set are all quicker than t, and the last
    completer lands less than t after the first. The probability of both is integrated over t and the first completer's
    time, on a grid of their standard normal values. The completers share what is left.
    """
    from scipy.special import ndtr  # the normal distribution's CDF

    if table.loser == NOBODY:
        return None
    seats = np.arange(table.players)
    complete = (int(table.completers) >> seats & 1) == 1
    watching = (int(table.watchers) >> seats & 1) == 1
    if complete.all():
        return complete / complete.sum()
    medians = np.where(watching, table.watching_median, table.looking_median)
    sigma = float(table.reaction_sigma)
    if sigma == 0:
        slowest = ~complete & (medians == medians[~complete].max())
        return slowest / slowest.sum()

    grid = np.linspace(-7, 7, 281)
    weights = np.exp(-(grid**2) / 2) / np.exp(-(grid**2) / 2).sum()
    relative_times = np.exp(sigma * grid)  # as multiples of a median
    num_completers = complete.sum()
    probabilities = np.zeros(table.players)
    for median in np.unique(medians[~complete]):
        times = median * relative_times
        # [first completer's time, t]: the normal value at which another completer lands t after the first.
        deadline = np.log(relative_times[:, None] + times / table.looking_median) / sigma
        completers_in_time = num_completers * weights @ (ndtr(deadline) - ndtr(grid)[:, None]) ** (num_completers - 1)
        # The product includes this seat's own term, which the division takes out.
        others_quicker = ndtr(np.log(times / medians[~complete, None]) / sigma).prod(axis=0) / ndtr(grid)
        probabilities[~complete & (medians == median)] = weights @ (completers_in_time * others_quicker)
    if num_completers > 1:
        probabilities[complete] = max(0, 1 - probabilities.sum()) / num_completers
    return probabilities / probabilities.sum()
