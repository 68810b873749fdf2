"""1-2-3 Pass in words: the rules, actions, observations, the table and what happened."""

from collections.abc import Iterator, Sequence

import numpy as np

from baraha.cards import RANK_NAMES, card_name, card_names, rank_of
from baraha.engine.game import Event, Words
from baraha.engine.layout import SATURATED
from baraha.engine.setup import agent_name
from baraha.engine.table import Table
from baraha.games.pass_123 import parsing
from baraha.games.pass_123.observation import OBSERVATION
from baraha.games.pass_123.options import PassOptions
from baraha.games.pass_123.race import pile
from baraha.games.pass_123.table import FIRST_WATCH, HAND_DOWN, HAND_SIZE, MEMORY, NOBODY, is_seen

_RULES = """\
1-2-3 Pass for {players} players, with all four cards of each of {players} ranks. Everyone holds four cards. Suits \
do not matter.
On each beat everyone at once passes one card to the seat with the next number, and the last seat passes to the first.
{gaze}\
Whoever sees four of a kind in their hand puts a hand down on the next beat, and the others race to follow. Nobody \
else is told that a beat is the race. The last hand loses and gets -1, and the others share +1.
If nobody has four of a kind after {max_passes} passes, everyone gets -1."""
_GAZE = """\
With each pass you look at the cards or watch the table; if you do not say, you look. If you look, you see the \
arriving card and any that you had not seen, but you are slow in a race. If you watch, the arriving card stays \
unseen, and you are quick.
"""


class WordsPass(Words):
    def rules(self, players: int, options: PassOptions) -> str:
        gaze = _GAZE if options.attention else ""
        return _RULES.format(players=players, gaze=gaze, max_passes=options.max_passes)

    def how_to_answer(self, options: PassOptions) -> str:
        ranks = [RANK_NAMES[rank - 1] for rank in options.ranks]
        cards = f"The ranks are {' '.join(ranks)}. Your cards lie in slots 0 to 3"
        if not options.attention:
            return f'{cards}. Answer with one move, such as "pass the {ranks[-1]}" or "hand down".'
        examples = f'"pass the {ranks[-1]} and watch", "pass the unseen card in slot 3 and look" or "hand down"'
        return f"{cards}, and an unseen one is shown as ?. Answer with one move, such as {examples}."

    def parse(self, text: str, observation: np.ndarray, faces: Sequence[int]) -> Sequence[int]:
        return [parsing.parse(text, _ranks_held(observation, faces))]

    def action(self, action: int, observation: np.ndarray, faces: Sequence[int]) -> str:
        if action == HAND_DOWN:
            return "hand down"
        slot = action % HAND_SIZE
        rank = _ranks_held(observation, faces)[slot]
        gaze = "watch the table" if action >= FIRST_WATCH else "look at the cards"
        return f"pass the {RANK_NAMES[rank - 1] if rank else 'unseen card'} in slot {slot} and {gaze}"

    def observation(self, observation: np.ndarray, faces: Sequence[int]) -> str:
        fields = OBSERVATION.split(observation)
        ending = "; the round is over" if fields["over"] else ""
        lines = [
            f"{fields['players']} players, {fields['passes']} passes made, {fields['passes_left']} left{ending}",
            f"You hold {_hand_in_words(observation, faces)}",
            f"Passed: {_tally(fields['passed'], fields['passed_age'], faces)}",
            f"Received: {_tally(fields['received'], fields['received_age'], faces)}",
        ]
        return "\n".join(lines)

    def situation(self, observation: np.ndarray, faces: Sequence[int], seat: int) -> str:
        """The ranks are told here, since a fixed deck may change them. The events in a prompt replace the tallies."""
        fields = OBSERVATION.split(observation)
        players = int(fields["players"])
        hand = _hand_in_words(observation, faces)
        passes_left = f"{fields['passes_left']}" + (" or more" if fields["passes_left"] == SATURATED else "")
        ranks = " ".join(RANK_NAMES[_real_rank(rank, faces) - 1] for rank in range(players))
        lines = [
            f"The ranks in play are {ranks}",
            "The round is over" if fields["over"] else f"Passes left: {passes_left}",
            f"You pass to {agent_name((seat + 1) % players)}, and receive from {agent_name((seat - 1) % players)}",
            f"You hold {hand}, in slots 0 to 3" + ("; ? is a card that you have not seen" if "?" in hand else ""),
        ]
        return "\n".join(lines)

    def table(self, table: Table, faces: Sequence[int]) -> str:
        lines = [f"1-2-3 Pass: {table.passes} of {table.max_passes} passes made; [cards] are unseen by their holder"]
        for seat in range(table.players):
            names = map(card_name, _hand(table, seat, faces))
            hand = " ".join(name if is_seen(table, seat, slot) else f"[{name}]" for slot, name in enumerate(names))
            notes = ["dealer"] if seat == table.dealer else []
            notes.append(_gaze(_is_in(table.watchers, seat)))
            if _is_in(table.completers, seat):
                notes.append("four of a kind")
            if seat == table.loser:
                notes.append("loses")
            lines.append(f"{agent_name(seat):<9}  {hand:<23}  {', '.join(notes)}")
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
        for seat in range(len(actions)):
            yield from _pass_events(before, actions, seat, number, faces)
        if after.over:
            yield Event("limit", None, "The pass limit is reached: nobody is safe", number=number)


def seen_cards(table: Table, seat: int, faces: Sequence[int]) -> list[int | None]:
    """A seat's hand by slot, with None for each card that it has not seen."""
    return [card if is_seen(table, seat, slot) else None for slot, card in enumerate(_hand(table, seat, faces))]


def _hand(table: Table, seat: int, faces: Sequence[int]) -> tuple[int, ...]:
    """A seat's real cards by slot, seen or not."""
    return tuple(faces[card] for card in table.hands[seat])


def _is_in(seats: int, seat: int) -> bool:
    return bool(seats >> seat & 1)


def _real_rank(rank_in_play: int, faces: Sequence[int]) -> int:
    """Observations number the ranks in play from 0. This is the rank on the cards, from 1 to 13."""
    return rank_of(faces[4 * rank_in_play])


def _ranks_held(observation: np.ndarray, faces: Sequence[int]) -> list[int | None]:
    """The real rank in each slot, or None for an unseen card."""
    one_hots = observation[OBSERVATION.positions["hand_rank"]]
    return [_real_rank(int(one_hot.argmax()), faces) if one_hot.any() else None for one_hot in one_hots]


def _hand_in_words(observation: np.ndarray, faces: Sequence[int]) -> str:
    return " ".join(RANK_NAMES[rank - 1] if rank else "?" for rank in _ranks_held(observation, faces))


def _tally(counts: np.ndarray, ages: np.ndarray, faces: Sequence[int]) -> str:
    """Such as "5 x2 (age 1)": two fives, the later one on the latest pass."""
    entries = [
        f"{RANK_NAMES[_real_rank(rank, faces) - 1]} x{counts[rank]} (age {ages[rank]})"
        for rank in np.flatnonzero(counts).tolist()
    ]
    return ", ".join(entries) or "nothing known"


def _gaze(watching: bool) -> str:
    return "watches the table" if watching else "looks at the cards"


def _gaze_event(seat: int, watching: bool) -> Event:
    return Event("watch" if watching else "look", seat, f"{agent_name(seat)} {_gaze(watching)}", private=True)


def _pass_events(
    before: Table, actions: Sequence[int], seat: int, number: int, faces: Sequence[int]
) -> Iterator[Event]:
    """What one seat does and sees in pass `number`. All of it is private."""
    name = agent_name(seat)
    hand = _hand(before, seat, faces)
    slot = actions[seat] % HAND_SIZE
    if is_seen(before, seat, slot):
        yield Event("pass", seat, f"{name} passes {card_name(hand[slot])}", (hand[slot],), slot, private=True)
    else:
        yield Event("pass", seat, f"{name} passes the unseen card in slot {slot}", (), slot, private=True)

    watching = actions[seat] >= FIRST_WATCH
    yield _gaze_event(seat, watching)
    if watching:
        return

    # A look shows the unseen cards that the seat kept, oldest first, and then the one that arrives.
    ages = before.memory[seat, MEMORY.positions["unseen_age"]].tolist()
    arrivals = [(hand[kept], number - age) for kept, age in enumerate(ages) if age and kept != slot]
    sender = (seat - 1) % len(actions)
    arrivals.append((_hand(before, sender, faces)[actions[sender] % HAND_SIZE], number))
    for card, arrived in arrivals:
        yield Event("see", seat, f"{name} sees {card_name(card)}, from pass {arrived}", (card,), arrived, private=True)


def _race_events(table: Table, faces: Sequence[int]) -> Iterator[Event]:
    for seat in range(table.players):
        if not _is_in(table.completers, seat):
            yield _gaze_event(seat, _is_in(table.watchers, seat))
    for place, (seat, time) in enumerate(pile(table), start=1):
        cards = _hand(table, seat, faces) if _is_in(table.completers, seat) else ()
        holding = f" with {card_names(cards)}" if cards else ""
        yield Event("land", seat, f"{agent_name(seat)} lands at {time:.2f} s{holding}", cards, place)
    yield Event("lose", int(table.loser), f"{agent_name(table.loser)} is last, and loses")
