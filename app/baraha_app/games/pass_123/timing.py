"""How a person runs the race: what they are shown when, and how their time is counted.

The engine's race has a clock of its own. It is set going at a random moment of the shout, so that a person can gain
nothing from rhythm, and a beat that is the race looks like any other until the first hand shows.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

from baraha.display import counted
from baraha.engine.hand import Hand
from baraha.engine.history import Timing
from baraha.games.pass_123.options import PassOptions
from baraha.games.pass_123.race import pile
from baraha.games.pass_123.table import FIRST_WATCH, HAND_DOWN
from baraha_app.hosts.host import UNTIMED, View

SPEEDS = {
    "relaxed": {"watching_median": 0.7, "looking_median": 1.0},
    "steady": {"watching_median": 0.45, "looking_median": 0.7},
    "sharp": {},  # the game's own medians
    UNTIMED: {},
}
# All in seconds.
EARLIEST_PILE, LATEST_PILE = 0.2, 1.2  # into the shout
FALSE_START = 0.3
QUICKEST_REACTION = 0.1  # a slap that comes sooner after the cue was a guess
LEAST_PATIENCE, PATIENCE = 4.0, 1.0  # how long the table waits for the person: in all, and after every other hand
_NEVER = 1e9


def lag_of_looking(options: PassOptions) -> float:
    return max(options.looking_median - options.watching_median, 0.0)


def shout_length(options: PassOptions) -> float:
    """Long enough that even a late pile, shown late, comes before the cards would move."""
    return LATEST_PILE + lag_of_looking(options) + 0.05


@dataclass(frozen=True)
class Race:
    """A race that waits for the person's slap. Times are on their clock, which starts with the shout."""

    actions: Sequence[int]
    complete: bool  # they hold four of a kind, so there is no shout and their cards are the cue
    cue: float  # when they are shown the reason to slap
    lag: float  # how long before the cue it really happened
    hands: Sequence[tuple[int, float]]  # the other seats, and when each is seen to land if the person never does
    start: float  # on the engine's clock, what the person's time is added to
    shown_late: float  # the other hands, where the person holds four of a kind

    @property
    def patience(self) -> float:
        """How long after the cue the table stops waiting."""
        return max([LEAST_PATIENCE, *(seen - self.cue + PATIENCE for _, seen in self.hands)])

    def view(self) -> View:
        hands = [{"seat": seat, "at": round(seen, 3)} for seat, seen in self.hands]
        return {"complete": self.complete, "cue": round(self.cue, 3), "hands": hands, "patience": self.patience}

    def time_of(self, reaction: float, false_starts: int) -> tuple[float, str]:
        """The time that enters the race for a slap `reaction` after the cue, and a sentence on how it adds up."""
        false_starts += reaction < QUICKEST_REACTION
        waited, reaction = reaction >= self.patience, round(min(reaction, self.patience), 2)
        penalty = false_starts * FALSE_START
        parts = [f"You {'waited' if waited else 'reacted in'} {reaction:.2f} s"]
        if self.lag:
            parts.append(f"plus {self.lag:.2f} s for looking at your cards")
        if penalty:
            parts.append(f"plus {penalty:.2f} s for {counted(false_starts, 'false start')}")
        seconds = round(reaction + self.lag + penalty, 2)
        if self.start:
            parts.append(f"plus {self.start:.2f} s until the pile began")
        sentence = ", ".join(parts) + (f": {self.start + seconds:.2f} s." if parts[1:] else ".")
        if self.shown_late:
            sentence += f" With your eyes on your cards, you saw other hands {self.shown_late:.2f} s late."
        return seconds, sentence


def open_race(hand: Hand, options: PassOptions, person: int, actions: Sequence[int], moment: float) -> Race:
    """The race that these actions run. `moment`, from 0 to 1, places the pile within the shout."""
    trial = copy.deepcopy(hand)
    trial.move(actions, Timing(person, _NEVER))
    others = [(seat, landed) for seat, landed in pile(trial.table) if landed < _NEVER]
    if actions[person] == HAND_DOWN:
        late = lag_of_looking(options) if others else 0.0
        return Race(actions, True, 0.0, 0.0, [(seat, landed + late) for seat, landed in others], 0.0, late)
    lag = 0.0 if actions[person] >= FIRST_WATCH else lag_of_looking(options)
    cue = EARLIEST_PILE + moment * (LATEST_PILE - EARLIEST_PILE) + lag
    start = others[0][1]
    return Race(actions, False, cue, lag, [(seat, cue + landed - start) for seat, landed in others], start, 0.0)
