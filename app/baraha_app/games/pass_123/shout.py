"""The shout of 1-2-3 Pass in real time, with the pile if there is one, and the person's slap."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from baraha_app.hosts.host import View
from baraha_app.terminal.keyboard import single_keys, wait_for_keys
from baraha_app.terminal.screen import Screen

SHOUT = ("  1", "  2", "  3", "  Pass!")
SLAP_KEY = " "
_SETTLE = 0.25  # seconds in which a second press is swallowed, and not typed into the next prompt


class Reaction(NamedTuple):
    seconds: float | None  # after the cue; None if there was no race
    false_starts: int


def run_beat(screen: Screen, names: Sequence[str], shout: float, race: View | None, call: str) -> Reaction:
    """Shout, and break off with `call` at the race's cue. Until then nothing shows whether there is a race."""
    false_starts = 0
    script = [(shout * index / (len(SHOUT) - 1), word) for index, word in enumerate(SHOUT)]
    if race:
        script = [*(line for line in script if line[0] < race["cue"]), (race["cue"], "")]
    with single_keys() as read:
        start = time.perf_counter()
        for at, word in script:
            for key, _ in wait_for_keys(read, start + at):
                if key == SLAP_KEY:
                    false_starts += 1
                    screen.say("  (false start)", "yellow", end="")
            screen.say(word, "bold", end="")
        if not race:
            screen.say()
            return Reaction(None, false_starts)
        screen.say(f"\n  {call} Hit SPACE!  ", "bold reverse red")
        cued = time.perf_counter()
        hands = [(hand["at"] - race["cue"], f"{names[hand['seat']]} is down") for hand in race["hands"]]
        for after, line in [*hands, (race["patience"], "Too slow")]:
            for key, pressed in wait_for_keys(read, cued + after):
                if key == SLAP_KEY:
                    screen.say("You are down", "bold", indent=2)
                    time.sleep(_SETTLE)
                    return Reaction(pressed - cued, false_starts)
            screen.say(line, indent=2)
    return Reaction(race["patience"], false_starts)
