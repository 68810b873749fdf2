"""1-2-3 Pass in the terminal."""

from collections.abc import Sequence

from baraha.cards import RANK_NAMES, rank_of
from baraha_app.games.pass_123.moves import Pass, Slap
from baraha_app.games.pass_123.shout import SHOUT, run_beat
from baraha_app.hosts.host import RefusedError, View
from baraha_app.terminal.table import TerminalTable, typed_cards

_WATCHES = {"watch": True, "w": True, "look": False, "l": False}


class TerminalPass(TerminalTable):
    typing = (
        ("3", "Pass a 3, and look at your cards"),
        ("3 w", "Pass a 3, and watch the table. ? is an unseen card: ? w"),
        ("SPACE", "Slap the table, the moment a hand goes down"),
    )
    _false_starts = 0  # in this round

    def _play_hand(self, number: int) -> None:
        self._false_starts = 0
        super()._play_hand(number)

    def _show_position(self, view: View) -> None:
        table = view["table"]
        self.screen.say()
        self.screen.say(f"Passes: {table['passes']} of {table['limit']}", "bold")
        unseen = iter(_unseen_names(table["hand"]))
        self.screen.cards([next(unseen) if card is None else card for card in table["hand"]])

    def _take_turn(self, view: View) -> list[View]:
        if view["prompt"]["kind"] == "slap":
            return self._slap(view)
        words = [word for word in self._ask_until_typed("Pass") if word != "pass"]
        watch = any(_WATCHES.get(word) for word in words)
        slot = _slot_of([word for word in words if word not in _WATCHES], view["table"]["hand"])
        steps = self.match.act(Pass(slot=slot, watch=watch, false_starts=self._false_starts))
        after = self.match.view()
        if not self.host.timed:
            self.screen.say("".join(SHOUT), "bold")
        elif not steps:  # No card moved, so this beat is the race.
            return self._slap(after)
        else:
            self._false_starts += run_beat(
                self.screen, self.match.names, after["table"]["shout"], None, ""
            ).false_starts
        return steps

    def _what_to_type(self, move: View) -> str:
        if move["kind"] == "slap":
            return ""
        hand = self.match.view()["table"]["hand"]
        seen = [RANK_NAMES[rank_of(card) - 1] for card in hand if card is not None]
        return [*seen, *_unseen_names(hand)][move["slot"]] + (" w" if move["watch"] else "")

    def _slap(self, view: View) -> list[View]:
        prompt = view["prompt"]
        if not self.host.timed:
            self.screen.say(prompt["text"], "bold")
            self._ask("Enter to slap")
            return self.match.act(Slap())
        reaction = run_beat(self.screen, self.match.names, view["table"]["shout"], prompt["race"], prompt["text"])
        return self.match.act(Slap(seconds=reaction.seconds, false_starts=self._false_starts + reaction.false_starts))


def _unseen_names(hand: Sequence[int | None]) -> list[str]:
    """What to type for each unseen card, oldest first."""
    count = hand.count(None)
    return ["?"] if count == 1 else [f"?{number}" for number in range(1, count + 1)]


def _slot_of(words: Sequence[str], hand: Sequence[int | None]) -> int:
    if len(words) != 1:
        raise RefusedError("Name one card, and add w to watch the table.")
    seen = [card for card in hand if card is not None]
    if not words[0].startswith("?"):
        return hand.index(*typed_cards(words, seen, suits_matter=False))
    unseen_slots = {f"?{slot - len(seen) + 1}": slot for slot in range(len(seen), len(hand))}
    if (name := words[0].ljust(2, "1")) not in unseen_slots:
        raise RefusedError("You hold no such unseen card.")
    return unseen_slots[name]
