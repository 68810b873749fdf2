"""A table that fits one observation, for search.

The cards that the seat passed lately are put within their reach, and the rest dealt at random. The others are taken
to have been collecting, for as many passes as have been made.
"""

import numpy as np

from baraha.engine.bits import clear, count_bits, nth_bit
from baraha.engine.compiling import rule
from baraha.engine.table import Table, roll, widen
from baraha.games.pass_123.observation import OBSERVATION, RECENT
from baraha.games.pass_123.rules import arrange
from baraha.games.pass_123.table import HAND_SIZE, MEMORY, NOBODY

_AT, _MEMORY_SIZE = OBSERVATION.at, MEMORY.size
# A place is 4 * seat + slot, so a set of places fits the same bits as a set of cards.
_OWN_PLACES = 0b1111


@rule
def determinize(table: Table, observation: np.ndarray) -> None:
    cards = places = (1 << table.deck_size) - 1  # those not yet used
    for slot in range(HAND_SIZE):
        for rank in range(table.players):
            if observation[_AT.hand_rank + 13 * slot + rank]:
                cards, places = _place(table, cards, places, 0b1111 << 4 * rank, 1 << slot)
    for age in range(table.players - 1):
        rank_plus_one = observation[_AT.recent_passes + age]
        if rank_plus_one:
            within_reach = (1 << 4 * (age + 2)) - 1 - _OWN_PLACES
            cards, places = _place(table, cards, places, 0b1111 << 4 * (rank_plus_one - 1), within_reach)
    movable = places & ~_OWN_PLACES
    while places:
        cards, places = _place(table, cards, places, cards, places)

    table.passes = observation[_AT.passes]
    table.max_passes = table.passes + observation[_AT.passes_left]
    table.completers = table.watchers = 0
    table.loser = table.timed_seat = NOBODY
    _collect(table, movable, table.passes * table.players)
    for seat in range(1, table.players):
        clear(table.memory[seat])
        table.trails[seat] = 0
        arrange(table, seat)
    for rank in range(table.players):  # The slots are in order, so the first and the last tell four of a kind.
        table.completers |= observation[_AT.hand_rank + rank] & observation[_AT.hand_rank + 13 * (HAND_SIZE - 1) + rank]
    if table.passes == table.max_passes and not table.completers:  # Only a race goes on after the last pass.
        table.completers = 2 << roll(table, table.players - 1)
    for position in range(_MEMORY_SIZE):
        table.memory[0, position] = observation[_AT.unseen_age + position]
    table.trails[0] = 0
    for age in range(RECENT):
        table.trails[0] |= observation[_AT.recent_passes + age] << 4 * age


@rule
def _any_of(table: Table, members: int) -> int:
    return nth_bit(members, roll(table, count_bits(members)))


@rule
def _place(table: Table, cards: int, places: int, wanted_cards: int, wanted_places: int) -> tuple[int, int]:
    """Put one of the wanted cards in one of the wanted places, if both are left, and return what is left then."""
    if not (cards & wanted_cards and places & wanted_places):
        return cards, places
    card, place = _any_of(table, cards & wanted_cards), _any_of(table, places & wanted_places)
    table.hands[place >> 2, place & 3] = card
    return cards ^ 1 << card, places ^ 1 << place


@rule
def _matches(table: Table, place: int, card: int) -> int:
    """How many other cards of that hand would share the card's rank."""
    found = 0
    for slot in range(HAND_SIZE):
        found += slot != place & 3 and table.hands[place >> 2, slot] >> 2 == card >> 2
    return found


@rule
def _collect(table: Table, places: int, tries: int) -> None:
    """Swap pairs of cards where that leaves their holders nearer to a set, until somebody has one."""
    for _ in range(tries if places else 0):
        here, there = _any_of(table, places), _any_of(table, places)
        mine, theirs = widen(table.hands[here >> 2, here & 3]), widen(table.hands[there >> 2, there & 3])
        gains = _matches(table, here, theirs), _matches(table, there, mine)
        if here >> 2 != there >> 2 and gains[0] + gains[1] > _matches(table, here, mine) + _matches(
            table, there, theirs
        ):
            table.hands[here >> 2, here & 3], table.hands[there >> 2, there & 3] = theirs, mine
            if max(gains) == HAND_SIZE - 1:
                return
