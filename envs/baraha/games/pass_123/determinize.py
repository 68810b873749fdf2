"""A 1-2-3 Pass table that fits one observation, for search.

The cards that the seat passed lately are put where they could have reached, and the rest are dealt at random. The other
seats are taken to have been collecting for as many passes as have been made. They have seen all their cards, and
remember no earlier pass.

A place is `4 * seat + slot`, so a set of places fits the same bits as a set of cards, and a seat's places are like the
cards of one rank.
"""

import numpy as np

from baraha.engine.bits import clear, count_bits, nth_bit
from baraha.engine.compiling import rule
from baraha.engine.layout import SATURATED
from baraha.engine.table import Table, roll, seat_after, widen
from baraha.games.pass_123.observation import OBSERVATION, RECENT
from baraha.games.pass_123.rules import arrange
from baraha.games.pass_123.table import HAND_SIZE, MEMORY, NOBODY

_AT = OBSERVATION.at
_MEMORY_SIZE = MEMORY.size
_LAST_SLOT = HAND_SIZE - 1


@rule
def determinize(table: Table, observer: int, observation: np.ndarray) -> None:
    """Fill a blank table so that the observer has this observation."""
    _copy_passes(table, observation)
    _copy_memory(table, observer, observation)
    table.loser = NOBODY
    table.timed_seats = 0
    table.watchers = (observation[_AT.unseen_age + _LAST_SLOT] == 1) << observer  # if its newest card is unseen

    # The cards and the places that are not yet used.
    cards = places = (1 << table.deck_size) - 1
    table.completers = 0
    for rank in range(table.players):
        table.completers |= (observation[_AT.held + rank] == HAND_SIZE) << observer
    for slot in range(HAND_SIZE):
        for rank in range(table.players):
            if observation[_AT.hand_rank + 13 * slot + rank]:
                cards, places = _place(table, cards, places, _four(rank), 1 << 4 * observer + slot)

    # A round outlasts its last pass only if somebody has a set. So if the observer has none, another seat does.
    if table.passes == table.max_passes and not table.completers:
        completer = seat_after(table, observer, 1 + roll(table, table.players - 1))
        whole_rank = _random_whole_rank(table, cards)
        for _ in range(HAND_SIZE):
            cards, places = _place(table, cards, places, whole_rank, _four(completer))

    # A card moves at most one seat a pass.
    within_reach = 0
    for age in range(table.players - 1):
        within_reach |= _four(seat_after(table, observer, age + 1))
        rank = observation[_AT.recent_passes + age] - 1
        if rank >= 0:
            cards, places = _place(table, cards, places, _four(rank), within_reach)

    movable = places & ~_four(observer)
    while places:
        cards, places = _place(table, cards, places, cards, places)
    _collect(table, movable, observation[_AT.passes] * table.players)
    for seat in range(table.players):
        if seat != observer:
            clear(table.memory[seat])
            table.trails[seat] = 0
            arrange(table, seat)
    # This is so only for an impossible observation, which then comes back changed and can be refused.
    table.over = table.passes == table.max_passes and not table.completers


@rule
def _copy_passes(table: Table, observation: np.ndarray) -> None:
    """An observation counts only up to SATURATED. Past that, the table's own limit says what it can."""
    passes = widen(observation[_AT.passes])
    passes_left = widen(observation[_AT.passes_left])
    if passes == SATURATED and passes_left < SATURATED:
        passes = max(passes, table.max_passes - passes_left)
    table.passes = passes
    if passes_left < SATURATED or table.max_passes < passes + passes_left:
        table.max_passes = passes + passes_left


@rule
def _copy_memory(table: Table, observer: int, observation: np.ndarray) -> None:
    for position in range(_MEMORY_SIZE):
        table.memory[observer, position] = observation[_AT.unseen_age + position]
    table.trails[observer] = 0
    for age in range(RECENT):
        table.trails[observer] |= observation[_AT.recent_passes + age] << 4 * age


@rule
def _four(number: int) -> int:
    """The cards of a rank, or the places of a seat."""
    return 0b1111 << 4 * number


@rule
def _random_member(table: Table, members: int) -> int:
    return nth_bit(members, roll(table, count_bits(members)))


@rule
def _random_whole_rank(table: Table, cards: int) -> int:
    """The cards of a rank of which all four are among `cards`, or the empty set if there is no such rank."""
    whole_ranks = 0
    for rank in range(table.players):
        whole_ranks |= (cards & _four(rank) == _four(rank)) << rank
    return _four(_random_member(table, whole_ranks)) if whole_ranks else 0


@rule
def _place(table: Table, cards: int, places: int, wanted_cards: int, wanted_places: int) -> tuple[int, int]:
    """Put one of the wanted cards in one of the wanted places, if both are left, and return what is left then."""
    if not (cards & wanted_cards and places & wanted_places):
        return cards, places
    card = _random_member(table, cards & wanted_cards)
    place = _random_member(table, places & wanted_places)
    table.hands[place >> 2, place & 3] = card
    return cards ^ 1 << card, places ^ 1 << place


@rule
def _matches(table: Table, place: int, card: int) -> int:
    """How many other cards of that place's hand would share the card's rank."""
    matches = 0
    for slot in range(HAND_SIZE):
        matches += (slot != place & 3) & (table.hands[np.uint8(place >> 2), slot] >> 2 == card >> 2)
    return matches


@rule
def _collect(table: Table, places: int, tries: int) -> None:
    """Swap random pairs of cards where that leaves their holders nearer to a set, until somebody has one."""
    for _ in range(tries if places else 0):
        here = _random_member(table, places)
        there = _random_member(table, places)
        if here >> 2 == there >> 2:
            continue
        card_here = widen(table.hands[here >> 2, here & 3])
        card_there = widen(table.hands[there >> 2, there & 3])
        matches_before = _matches(table, here, card_here) + _matches(table, there, card_there)
        matches_here = _matches(table, here, card_there)
        matches_there = _matches(table, there, card_here)
        if matches_here + matches_there > matches_before:
            table.hands[here >> 2, here & 3] = card_there
            table.hands[there >> 2, there & 3] = card_here
            if max(matches_here, matches_there) == HAND_SIZE - 1:
                return
