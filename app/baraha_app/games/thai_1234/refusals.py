"""Why some cards cannot be played. The engine has already refused them; this only finds the words."""

from collections.abc import Sequence

from baraha.cards import RANK_NAMES, rank_of
from baraha.games.thai_1234.plays import HIGHEST_RISE

_PASS_PLAYS_BY_SIZE = {
    1: "the only single card that passes is an ace",
    2: "no two cards do",
    3: "three cards must share a suit or a rank, or be a pair (A to 10) with a J, Q or K",
    4: "four cards must be two different pairs (A to 10)",
    5: "no five cards do",
}


def needed(count: int) -> str:
    return f"{count + 1} to {count + HIGHEST_RISE}"


def why_no_raise(cards: Sequence[int], count: int) -> str:
    ranks = " + ".join(RANK_NAMES[rank_of(card) - 1] for card in cards)
    total = sum(map(rank_of, cards))
    worth = f"That is only {total}" if total <= count else f"That is {total}"
    return (
        f"{worth if ranks == str(total) else f'{ranks} is {total}'}; the count is {count}, so you need {needed(count)}."
    )


def why_no_pass(cards: Sequence[int]) -> str:
    return f"That does not pass: {_PASS_PLAYS_BY_SIZE[len(cards)]}."


def why_neither(cards: Sequence[int], count: int) -> str:
    # Three or four cards may well have been meant as a pass play.
    return why_no_raise(cards, count) + (f" {why_no_pass(cards)}" if len(cards) in (3, 4) else "")
