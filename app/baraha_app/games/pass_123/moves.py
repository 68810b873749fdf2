"""A person's moves in 1-2-3 Pass."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from baraha.games.pass_123.table import HAND_SIZE
from baraha_app.hosts.host import Move

# All the slaps on an empty table in this round. As a total it can be sent again, and is never counted twice.
FalseStarts = Annotated[int, Field(ge=0, le=10_000)]


class Pass(Move):
    kind: Literal["pass"] = "pass"
    slot: int = Field(ge=0, lt=HAND_SIZE)
    watch: bool = False
    false_starts: FalseStarts = 0


class Slap(Move):
    kind: Literal["slap"] = "slap"
    seconds: float | None = Field(default=None, ge=0, allow_inf_nan=False)  # after the cue; None has the time drawn
    false_starts: FalseStarts = 0


MOVES: TypeAdapter[Move] = TypeAdapter(Annotated[Pass | Slap, Field(discriminator="kind")])
