"""How people run the race: what each is shown when, and how their time is counted.

The engine's race has a clock of its own. It is set going at a random moment of the shout, so that a person can gain
nothing from rhythm, and a beat that is the race looks like any other until the first hand shows. Each person runs the
race on their own screen, against the hands whose times are already known, and reports how long they took. So the
network's delay is no part of anybody's time.
"""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from baraha.display import counted
from baraha.engine.hand import Hand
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
EARLIEST_PILE = 0.5  # into the shout: late enough that the second half of a double tap is never taken for a slap
LATEST_PILE = 1.3
FALSE_START = 0.3
QUICKEST_REACTION = 0.1  # a slap that comes sooner after the cue was a guess
LEAST_PATIENCE = 4.0  # how long the table waits for a slap
PATIENCE_AFTER_OTHERS = 1.0  # and at least this long after every other hand


def lag_of_looking(options: PassOptions) -> float:
    return max(options.looking_median - options.watching_median, 0.0)


def shout_length(options: PassOptions) -> float:
    """Long enough that even a late pile, shown late, comes before the cards would move."""
    return LATEST_PILE + lag_of_looking(options) + 0.05


@dataclass(frozen=True)
class Heat:
    """The race as one person runs it. Times are on their own clock, which starts with the shout."""

    complete: bool  # They hold four of a kind, so there is no shout, and their cards are the cue.
    hands: Sequence[tuple[int, float]]  # the other seats that they are shown, and when each is seen to land
    drawn: float  # the time that they get if none is measured
    cue: float = 0.0  # when they are shown the reason to slap
    lag: float = 0.0  # how long before the cue it really happened
    start: float = 0.0  # when the pile began on the engine's clock, which their time is added to
    shown_late: float = 0.0  # the other hands, where they hold four of a kind

    @property
    def patience(self) -> float:
        """How long after the cue the table stops waiting."""
        return max([LEAST_PATIENCE, *(seen - self.cue + PATIENCE_AFTER_OTHERS for _, seen in self.hands)])

    def view(self) -> View:
        hands = [{"seat": seat, "at": round(seen, 3)} for seat, seen in self.hands]
        return {"complete": self.complete, "cue": round(self.cue, 3), "hands": hands, "patience": self.patience}

    def time_of(self, reaction: float | None, false_starts: int) -> tuple[float | None, str]:
        """The time that enters the race for a slap `reaction` after the cue, and a sentence on how it adds up.

        With no measured reaction the drawn time stands, and that is None, unless there are false starts to add to it.
        """
        if reaction is None:
            if not false_starts:
                return None, "Your time was drawn like a bot's."
            seconds = round(self.drawn, 2)
            parts = [f"Your time was drawn like a bot's: {seconds:.2f} s"]
        else:
            false_starts += reaction < QUICKEST_REACTION
            seconds = round(min(reaction, self.patience), 2)
            parts = [f"You {'waited' if reaction >= self.patience else 'reacted in'} {seconds:.2f} s"]
            if self.lag:
                seconds += self.lag
                parts.append(f"plus {self.lag:.2f} s for looking at your cards")
        if false_starts:
            seconds += false_starts * FALSE_START
            parts.append(f"plus {false_starts * FALSE_START:.2f} s for {counted(false_starts, 'false start')}")
        seconds = round(seconds, 2)
        if self.start:
            parts.append(f"plus {self.start:.2f} s until the pile began")
        sentence = ", ".join(parts) + (f": {self.start + seconds:.2f} s." if len(parts) > 1 else ".")
        if self.shown_late and reaction is not None:
            sentence += f" With your eyes on your cards, you saw other hands {self.shown_late:.2f} s late."
        return seconds, sentence


class Race:
    """The race that `actions` run on a hand where somebody has seen four of a kind.

    Args:
        people: The seats whose times may be measured. Nobody is shown their hands before those times are known.
        moment: From 0 to 1. It places the start of the pile within the shout.
    """

    def __init__(
        self, hand: Hand, options: PassOptions, actions: Sequence[int], people: Collection[int], moment: float
    ) -> None:
        self.completers = [seat for seat, action in enumerate(actions) if action == HAND_DOWN]
        self._actions = actions
        self._bots = [seat for seat in range(len(actions)) if seat not in people]
        self._lag = lag_of_looking(options)
        self._pile_begins = EARLIEST_PILE + moment * (LATEST_PILE - EARLIEST_PILE)
        trial = copy.deepcopy(hand)
        trial.move(actions)
        landings = dict(pile(trial.table))
        start = min(landings.values())
        # Each seat's own reaction time, as the engine draws it.
        self._drawn = {seat: landed - (0 if seat in self.completers else start) for seat, landed in landings.items()}

    def completers_heat(self, seat: int) -> Heat:
        """For a person with four of a kind. They slap before the others have chosen, so only bots with sets show."""
        rivals = sorted((self._drawn[rival], rival) for rival in self.completers if rival in self._bots)
        hands = [(rival, landed + self._lag) for landed, rival in rivals]
        return Heat(True, hands, self._drawn[seat], shown_late=self._lag if hands else 0.0)

    def followers_heat(self, seat: int, measured: Mapping[int, float]) -> Heat:
        """For a person with no set. `measured` has the times of the people who had one."""
        landings = {completer: measured.get(completer, self._drawn[completer]) for completer in self.completers}
        start = min(landings.values())
        landings |= {bot: start + self._drawn[bot] for bot in self._bots if bot not in self.completers}
        lag = 0.0 if self._actions[seat] >= FIRST_WATCH else self._lag
        cue = self._pile_begins + lag
        hands = [(other, cue + (landings[other] - start)) for other in sorted(landings, key=landings.__getitem__)]
        return Heat(False, hands, self._drawn[seat], cue=cue, lag=lag, start=start)
