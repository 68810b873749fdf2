"""What a 1-2-3 Pass seat sees, and the full-information state. Ranks in play are numbered from 0, without suits."""

import numpy as np

from baraha.engine.bits import write_bits, write_bytes, write_nibbles
from baraha.engine.compiling import rule
from baraha.engine.layout import SATURATED, Field, Layout
from baraha.engine.table import Table
from baraha.games.pass_123.table import HAND_SIZE, MAX_PLAYERS, MEMORY, is_seen

RECENT = 16

_PUBLIC = (
    Field("players", (), MAX_PLAYERS, "Players at the table, and so ranks in play"),
    Field("passes", (), SATURATED, "Passes made so far"),
    Field("passes_left", (), SATURATED, "Passes left before the limit"),
    Field("attention", (), 1, "1 if watching the table is allowed"),
    Field("over", (), 1, "1 once the round has ended"),
)
OBSERVATION = Layout(
    *_PUBLIC,
    Field("hand_rank", (HAND_SIZE, 13), 1, "The rank in each slot, one-hot; zeros for an unseen card"),
    Field("held", (13,), HAND_SIZE, "Seen cards of each rank in the hand"),
    *MEMORY.fields.values(),
    Field("recent_passes", (RECENT,), 13, "Rank + 1 of its latest passes, newest first; 0 if unseen or not yet made"),
)
STATE = Layout(
    *_PUBLIC,
    Field("hands", (MAX_PLAYERS, HAND_SIZE), 13, "Rank + 1 in each slot of each seat"),
    Field("unseen", (MAX_PLAYERS, HAND_SIZE), 1, "1 where the holder has not seen that card"),
    Field("watching", (MAX_PLAYERS,), 1, "1 for each seat that watched the table on the latest beat"),
    Field("complete", (MAX_PLAYERS,), 1, "1 for each seat that has seen four of a kind"),
)

_AT, _STATE_AT = OBSERVATION.at, STATE.at


@rule
def _write_public(table: Table, out: np.ndarray) -> None:
    out[_AT.players] = table.players
    out[_AT.passes] = min(table.passes, SATURATED)
    out[_AT.passes_left] = min(table.max_passes - table.passes, SATURATED)
    out[_AT.attention] = table.attention
    out[_AT.over] = table.over


@rule
def observe(table: Table, seat: int, out: np.ndarray) -> None:
    _write_public(table, out)
    one_hots = held = 0
    for slot in range(HAND_SIZE):
        rank, seen = table.hands[seat, slot] >> 2, int(is_seen(table, seat, slot))
        one_hots |= seen << 13 * slot + rank
        held += seen << 4 * rank  # four bits a rank
    write_bits(out, _AT.hand_rank, one_hots, 52)
    write_nibbles(out, _AT.held, held, 13)
    write_bytes(out, _AT.unseen_age, table.memory[seat])
    write_nibbles(out, _AT.recent_passes, table.trails[seat], RECENT)


@rule
def reveal(table: Table, out: np.ndarray) -> None:
    _write_public(table, out)
    for seat in range(table.players):
        for slot in range(HAND_SIZE):
            out[_STATE_AT.hands + HAND_SIZE * seat + slot] = (table.hands[seat, slot] >> 2) + 1
            out[_STATE_AT.unseen + HAND_SIZE * seat + slot] = not is_seen(table, seat, slot)
    write_bits(out, _STATE_AT.watching, table.watchers, MAX_PLAYERS)
    write_bits(out, _STATE_AT.complete, table.completers, MAX_PLAYERS)


@rule
def copies_held(observation: np.ndarray, slot: int) -> int:
    """How many seen cards share the rank in a slot; 0 for an unseen card."""
    copies = 0
    for rank in range(13):
        copies += observation[_AT.hand_rank + 13 * slot + rank] * observation[_AT.held + rank]
    return copies
