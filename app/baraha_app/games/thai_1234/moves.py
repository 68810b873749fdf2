"""A person's moves in 1234, and the actions that they stand for."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, TypeAdapter

from baraha.games.thai_1234.plays import DROP, FIRST_DRAW, FIRST_PASS, FIRST_RAISE, MOST_DRAWN, slots_of, subset_played
from baraha_app.games.thai_1234.refusals import why_neither, why_no_pass, why_no_raise
from baraha_app.hosts.host import Move, RefusedError
from baraha_app.hosts.phrases import shown

Way = Literal["raise", "pass"]


class Play(Move):
    kind: Literal["play"] = "play"
    cards: list[Annotated[int, Field(ge=0, lt=52)]] = Field(max_length=52)
    way: Way | None = None  # needed only for cards that are both a raise and a pass play


class Draw(Move):
    kind: Literal["draw"] = "draw"
    count: int


class Drop(Move):
    kind: Literal["drop"] = "drop"


MOVES: TypeAdapter[Move] = TypeAdapter(Annotated[Play | Draw | Drop, Field(discriminator="kind")])


class WhichWayError(RefusedError):
    """The cards are both a raise and a pass play, and the move does not say which."""


def move_for(action: int, hand: Sequence[int]) -> Move:
    if action < DROP:
        cards = [hand[slot] for slot in slots_of(subset_played(action))]
        return Play(cards=cards, way="raise" if action < FIRST_PASS else "pass")
    return Drop() if action == DROP else Draw(count=action - FIRST_DRAW)


def most_drawn(mask: np.ndarray) -> int | None:
    """The most cards that the mask lets a seat draw; None if it is not time to draw."""
    return int(mask[FIRST_DRAW : FIRST_DRAW + MOST_DRAWN + 1].sum()) - 1 if mask[FIRST_DRAW] else None


def action_for(move: Move, hand: Sequence[int], count: int, mask: np.ndarray) -> int:
    """The legal action that a move stands for."""
    if (most := most_drawn(mask)) is not None:
        if isinstance(move, Draw) and 0 <= move.count <= most:
            return FIRST_DRAW + move.count
        raise RefusedError(f"Draw from 0 to {most} cards.")
    if isinstance(move, Play):
        return _play_for(move, hand, count, mask)
    if isinstance(move, Draw):
        raise RefusedError("You draw after you have played.")
    if not mask[DROP]:
        raise RefusedError("You can still play, and nobody may drop by choice.")
    return DROP


def _play_for(play: Play, hand: Sequence[int], count: int, mask: np.ndarray) -> int:
    if not play.cards:
        raise RefusedError("Pick one or more cards.")
    if strangers := [card for card in play.cards if card not in hand]:
        raise RefusedError(f"You do not hold {shown(strangers)}.")
    if len(set(play.cards)) < len(play.cards):
        raise RefusedError("Each card can be played only once.")
    subset = sum(1 << hand.index(card) for card in play.cards)
    actions = {"raise": FIRST_RAISE + subset - 1, "pass": FIRST_PASS + subset - 1}
    legal = [action for way, action in actions.items() if mask[action] and play.way in (way, None)]
    if len(legal) > 1:
        raise WhichWayError(f"{shown(play.cards)} can raise the count, or pass and leave it at {count}. Which?")
    if legal:
        return legal[0]
    if play.way == "pass":
        raise RefusedError(why_no_pass(play.cards))
    raise RefusedError((why_no_raise if play.way else why_neither)(play.cards, count))
