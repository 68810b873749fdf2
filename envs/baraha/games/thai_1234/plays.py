"""What may be played in 1234, stated plainly, and the action numbers."""

from collections.abc import Sequence
from typing import Any

from baraha.engine.compiling import rule

HAND_LIMIT = 5
MOST_DRAWN = 3
HIGHEST_RISE = 4
HIGHEST_COUNT = 64  # four kings and a queen
ACE, TEN = 1, 10

# A subset of the hand's slots is a number from 1 to 31, with bit i for slot i.
SUBSETS = 31
FIRST_RAISE, FIRST_PASS, DROP, FIRST_DRAW, WAIT = 0, 31, 62, 63, 67
NUM_ACTIONS = 68


def is_raise(total: Any, count: Any) -> Any:
    """Whether cards whose values add up to `total` raise the count. Works on arrays too."""
    return (total > count) & (total <= count + HIGHEST_RISE)


def passes_by_rank(ranks: Sequence[int]) -> bool:
    """Whether cards of these ranks, ascending, are a pass play whatever their suits.

    `lookup` asks this once for each pattern of aces, numbers and pictures, so it may tell only those three apart.
    """
    match ranks:
        case [only]:
            return only == ACE
        case [low, middle, high]:
            pair_and_picture = low == middle <= TEN < high
            return pair_and_picture or low == middle == high
        case [first, second, third, fourth]:
            return first == second < third == fourth <= TEN
    return False


def passes_by_suit(suits: Sequence[int]) -> bool:
    """Whether cards of these suits are a pass play whatever their ranks."""
    return len(suits) == 3 and suits[0] == suits[1] == suits[2]


@rule
def subset_played(action: int) -> int:
    """The slots that a raise or a pass play uses."""
    return action - FIRST_RAISE + 1 if action < FIRST_PASS else action - FIRST_PASS + 1


def slots_of(subset: int) -> list[int]:
    return [slot for slot in range(HAND_LIMIT) if subset >> slot & 1]
