"""1-2-3 Pass in words: actions, observations, the table and what happened."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from baraha.cards import RANK_NAMES, card_name, card_names, parse_card_or_rank
from baraha.engine.game import Event, Words
from baraha.engine.setup import agent_name
from baraha.engine.table import Table
from baraha.errors import BarahaError
from baraha.games.pass_123.observation import OBSERVATION
from baraha.games.pass_123.options import PassOptions
from baraha.games.pass_123.race import pile
from baraha.games.pass_123.table import FIRST_WATCH, HAND_DOWN, HAND_SIZE, MEMORY, NOBODY, is_seen


def _rank_name(rank: int, faces: Sequence[int]) -> str:
    return RANK_NAMES[faces[4 * rank] // 4]


def _slot_names(fields: dict[str, np.ndarray], faces: Sequence[int]) -> list[str]:
    return [_rank_name(int(slot.argmax()), faces) if slot.any() else "?" for slot in fields["hand_rank"]]


def _gaze(watching: bool) -> str:
    return "watches the table" if watching else "looks at the cards"


def _hand(table: Table, seat: int, faces: Sequence[int]) -> tuple[int, ...]:
    return tuple(faces[card] for card in table.hands[seat])


_RULES = """\
1-2-3 Pass for {players} players, with all four cards of each of the ranks {ranks}. Everyone holds four cards.
On each beat everyone at once passes one card to the left, and gets one from the right.
{gaze}\
Whoever sees four of a kind in their hand puts a hand down on the next beat, and the others race to follow. The last \
hand loses, and gets -1. Nobody else is told that a beat is the race.
If nobody has four of a kind after {options.max_passes} passes, everyone gets -1.
Answer with one move, such as "pass 3"{watching} or "hand down"."""
_GAZE = """\
With each pass you look at the cards or watch the table. If you look, you see the arriving card and any that you had \
not seen, but you are slow in a race. If you watch, the arriving card stays unseen, shown as ?, and you are quick.
"""
_TYPED = re.compile(r"(?:pass )?(?:the )?(unseen card|unseen|\?|\S+?)(?: and)?(?: (w|l|watch|look)(?: [a-z ]*)?)?")


def seen_cards(table: Table, seat: int, faces: Sequence[int]) -> list[int | None]:
    """A seat's hand by slot, with None for each card that it has not seen."""
    return [card if is_seen(table, seat, slot) else None for slot, card in enumerate(_hand(table, seat, faces))]


class WordsPass(Words):
    def rules(self, players: int, options: PassOptions) -> str:
        ranks = " ".join(RANK_NAMES[rank - 1] for rank in options.ranks)
        gaze, watching = (_GAZE, ', "pass 3 and watch", "pass ? and look"') if options.attention else ("", "")
        return _RULES.format(players=players, ranks=ranks, options=options, gaze=gaze, watching=watching)

    def parse(self, text: str, observation: np.ndarray, faces: Sequence[int]) -> Sequence[int]:
        """A rank or a card, or `?` for the oldest unseen one, and perhaps `watch`."""
        if not (typed := _TYPED.fullmatch(text)):
            return ()
        name = "?" if typed[1].startswith(("unseen", "?")) else RANK_NAMES[parse_card_or_rank(typed[1])[1] - 1]
        if name not in (held := _slot_names(OBSERVATION.split(observation), faces)):
            raise BarahaError(f"You hold no {'unseen card' if name == '?' else name}.")
        return [held.index(name) + FIRST_WATCH * (typed[2] in ("w", "watch"))]

    def action(self, action: int, observation: np.ndarray, faces: Sequence[int]) -> str:
        if action == HAND_DOWN:
            return "hand down"
        slot = action % HAND_SIZE
        name = _slot_names(OBSERVATION.split(observation), faces)[slot]
        gaze = "watch the table" if action >= FIRST_WATCH else "look at the cards"
        return f"pass the {'unseen card' if name == '?' else name} in slot {slot} and {gaze}"

    def observation(self, observation: np.ndarray, faces: Sequence[int]) -> str:
        fields = OBSERVATION.split(observation)

        def tally(verb: str) -> str:
            counts, ages = fields[verb], fields[f"{verb}_age"]
            ranks = np.flatnonzero(counts).tolist()
            told = [f"{_rank_name(rank, faces)} x{counts[rank]} (age {ages[rank]})" for rank in ranks]
            return f"{verb.capitalize()}: {', '.join(told) or 'nothing known'}"

        ending = "; the round is over" if fields["over"] else ""
        return "\n".join(
            [
                f"{fields['players']} players, {fields['passes']} passes made, {fields['passes_left']} left{ending}",
                f"You hold {' '.join(_slot_names(fields, faces))}",
                tally("passed"),
                tally("received"),
            ]
        )

    def table(self, table: Table, faces: Sequence[int]) -> str:
        lines = [f"1-2-3 Pass: {table.passes} of {table.max_passes} passes made; [cards] are unseen by their holder"]
        for seat in range(table.players):
            names = map(card_name, _hand(table, seat, faces))
            hand = " ".join(name if is_seen(table, seat, slot) else f"[{name}]" for slot, name in enumerate(names))
            notes = {
                "dealer": seat == table.dealer,
                _gaze(table.watchers >> seat & 1): True,
                "four of a kind": table.completers >> seat & 1,
                "loses": seat == table.loser,
            }
            lines.append(f"{agent_name(seat):<9}  {hand:<23}  {', '.join(note for note in notes if notes[note])}")
        if table.loser != NOBODY:
            lines.append("pile: " + ", ".join(f"{agent_name(seat)} {time:.2f} s" for seat, time in pile(table)))
        elif table.over and not table.offenders:
            lines.append("the pass limit is reached: nobody is safe")
        return "\n".join(lines)

    def deal_events(self, table: Table, faces: Sequence[int]) -> Iterator[Event]:
        yield Event("deal", int(table.dealer), f"{agent_name(table.dealer)} deals")
        for seat in range(table.players):
            cards = _hand(table, seat, faces)
            yield Event("dealt", seat, f"{agent_name(seat)} is dealt {card_names(cards)}", cards, private=True)

    def move_events(self, before: Table, actions: Sequence[int], after: Table, faces: Sequence[int]) -> Iterator[Event]:
        if before.completers:
            yield from _race_events(after, faces)
            return
        number = int(after.passes)
        yield Event("shout", None, f"1 2 3 Pass! (pass {number})", number=number)
        for seat, action in enumerate(actions):
            who, slot, hand = agent_name(seat), action % HAND_SIZE, _hand(before, seat, faces)
            passed = (hand[slot],) if is_seen(before, seat, slot) else ()
            text = f"{who} passes {card_names(passed) or f'the unseen card in slot {slot}'}"
            yield Event("pass", seat, text, passed, slot, private=True)
            watching = action >= FIRST_WATCH
            yield Event("watch" if watching else "look", seat, f"{who} {_gaze(watching)}", private=True)
            if not watching:
                arriving = _hand(before, seat - 1 if seat else len(actions) - 1, faces)[actions[seat - 1] % HAND_SIZE]
                ages = before.memory[seat, MEMORY.positions["unseen_age"]].tolist()
                unseen = [(hand[kept], number - age) for kept, age in enumerate(ages) if age and kept != slot]
                for card, arrived in [*unseen, (arriving, number)]:
                    text = f"{who} sees {card_name(card)}, from pass {arrived}"
                    yield Event("see", seat, text, (card,), arrived, private=True)
        if after.over:
            yield Event("limit", None, "The pass limit is reached: nobody is safe", number=number)


def _race_events(table: Table, faces: Sequence[int]) -> Iterator[Event]:
    for seat in range(table.players):
        if not table.completers >> seat & 1:
            watching = bool(table.watchers >> seat & 1)
            yield Event("watch" if watching else "look", seat, f"{agent_name(seat)} {_gaze(watching)}", private=True)
    for place, (seat, time) in enumerate(pile(table), start=1):
        cards = _hand(table, seat, faces) if table.completers >> seat & 1 else ()
        holding = f" with {card_names(cards)}" if cards else ""
        yield Event("land", seat, f"{agent_name(seat)} lands at {time:.2f} s{holding}", cards, place)
    yield Event("lose", int(table.loser), f"{agent_name(table.loser)} is last, and loses")
