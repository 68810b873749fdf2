"""1234 in words: the rules, actions, observations, the table and what happened."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from baraha.cards import RANK_NAMES, card_name, card_names, rank_of
from baraha.engine.game import Event, Words
from baraha.engine.setup import agent_name
from baraha.engine.table import Table
from baraha.games.thai_1234 import parsing
from baraha.games.thai_1234.observation import OBSERVATION, hand_of
from baraha.games.thai_1234.options import Deck
from baraha.games.thai_1234.plays import DROP, FIRST_DRAW, FIRST_PASS, WAIT, slots_of, subset_played
from baraha.games.thai_1234.table import SEAT

_RULES = """\
1234 for {players} players, with {cards}. A card is worth its rank: A is 1, J 11, Q 12 and K 13.
Cards are written rank then suit (c, d, h, s), such as 7s or 10h.
Everyone is dealt {hand_size} cards, and one is turned up: its value is the first count. The rest is the stock.
Turns go round in the order of the seats' numbers. On your turn you make one play. Then, as a move of its own, you \
draw 0 to 3 cards, never to more than {hand_size} in hand.
A raise is any cards that add up to the count plus 1, 2, 3 or 4. That sum becomes the count.
A pass play leaves the count alone. It is one ace; a pair of rank A to 10 with one J, Q or K; three cards of one suit; \
three cards of one rank; or two pairs of different ranks, both A to 10.
If you have no raise and no pass play you drop out of the hand. You may not drop by choice.
The last player left wins. If the stock runs out first, the highest single card among those still in wins, and equal \
highest cards share the win."""

# The places of the one-hot field `phase`.
_PLAYING, _DRAWING, _OVER = range(3)


class Words1234(Words):
    def rules(self, players: int, options: Deck) -> str:
        deck = options.cards()
        cards = "52 cards" if len(deck) == 52 else f"the cards {card_names(deck)}"
        return _RULES.format(players=players, cards=cards, hand_size=options.hand_size)

    def how_to_answer(self, options: Deck) -> str:
        return 'Answer with one move, such as "raise with 7s 4h", "pass with Ac", "draw 2" or "drop".'

    def parse(self, text: str, observation: np.ndarray, faces: Sequence[int]) -> Sequence[int]:
        fields = OBSERVATION.split(observation)
        return parsing.parse(text, hand_of(observation), int(fields["count"]), drawing=bool(fields["phase"][_DRAWING]))

    def action(self, action: int, observation: np.ndarray, faces: Sequence[int]) -> str:
        if action == DROP:
            return "drop"
        if action == WAIT:
            return "wait"
        if action >= FIRST_DRAW:
            return f"draw {action - FIRST_DRAW}"
        raises = action < FIRST_PASS
        hand = hand_of(observation)
        slots = slots_of(subset_played(action))
        if slots[-1] >= len(hand):
            return f"{'raise' if raises else 'pass'} with empty slot {slots[-1]}"
        cards = [hand[slot] for slot in slots]
        if raises:
            return f"raise to {sum(map(rank_of, cards))} with {card_names(cards)}"
        return f"pass with {card_names(cards)}"

    def observation(self, observation: np.ndarray, faces: Sequence[int]) -> str:
        """An observation does not say which seat it is from, so the others are named by how much later they sit."""
        names = ["You", *(f"Seat +{places}" for places in range(1, _players(observation)))]
        return _observation_in_words(observation, names)

    def situation(self, observation: np.ndarray, faces: Sequence[int], seat: int) -> str:
        players = _players(observation)
        return _observation_in_words(observation, [agent_name((seat + places) % players) for places in range(players)])

    def table(self, table: Table, faces: Sequence[int]) -> str:
        lines = [f"1234: count {table['count']}, stock {table.deck_size - table.drawn}"]
        for seat in range(table.players):
            notes = []
            if seat == table.dealer:
                notes.append("dealer")
            if seat not in members(table.still_in):
                notes.append("dropped")
            if seat == table.turn and not table.over:
                notes.append("to draw" if table.drawing else "to play")
            if seat in members(table.winners):
                notes.append("wins")
            hand = _cards_or_nothing(members(table.hands[seat]))
            lines.append(f"{agent_name(seat)}  {hand:<19}  {', '.join(notes)}".rstrip())
        lines.append(f"face up   {card_names(members(table.face_up))}")
        return "\n".join(lines)

    def deal_events(self, table: Table, faces: Sequence[int]) -> Iterator[Event]:
        yield Event("deal", int(table.dealer), f"{agent_name(table.dealer)} deals")
        for seat in range(table.players):
            cards = tuple(members(table.hands[seat]))
            yield Event("dealt", seat, f"{agent_name(seat)} is dealt {card_names(cards)}", cards, private=True)
        (card,) = members(table.face_up)
        yield Event("turn_up", None, f"{card_name(card)} is turned up", (card,), rank_of(card))

    def move_events(self, before: Table, actions: Sequence[int], after: Table, faces: Sequence[int]) -> Iterator[Event]:
        (action,) = actions
        seat = int(before.turn)
        name = agent_name(seat)
        count = int(after["count"])
        cards = tuple(members(before.hands[seat] ^ after.hands[seat]))  # those played, or those drawn
        if action < FIRST_PASS:
            yield Event("raise", seat, f"{name} raises to {count} with {card_names(cards)}", cards, count)
        elif action < DROP:
            yield Event("pass", seat, f"{name} passes at {count} with {card_names(cards)}", cards, count)
        elif action == DROP:
            yield Event("drop", seat, f"{name} drops at {count}", number=count)
        else:
            yield Event("draw", seat, f"{name} draws {len(cards)}", number=len(cards))
            if cards:
                yield Event("drawn", seat, f"{name} gets {card_names(cards)}", cards, private=True)
        if after.over:
            yield from _ending_events(after, showdown=action != DROP)


def members(bits: int) -> list[int]:
    """The cards or seats in a set that has one bit for each."""
    return [member for member in range(52) if int(bits) >> member & 1]


def latest_turn(seat: Mapping[str, np.ndarray]) -> str:
    """What a seat last did, from its fields in `SEAT`."""
    if not seat["still_in"]:
        return f"dropped at {seat['last_faced']}"
    if not seat["last_size"]:
        return "has not played"
    ranks = " ".join(RANK_NAMES[rank - 1] for rank in seat["last_ranks"] if rank)
    play = "passed" if seat["last_passed"] else f"raised to {seat['last_faced'] + seat['last_rise']}"
    return f"{play} with {ranks}, drew {seat['last_drew']}"


def _cards_or_nothing(cards: Sequence[int]) -> str:
    return card_names(cards) or "no cards"


def _players(observation: np.ndarray) -> int:
    return int(OBSERVATION.split(observation)["seated"].sum())


def _observation_in_words(observation: np.ndarray, names: Sequence[str]) -> str:
    """`names[k]` is the name of the seat that is k places after the observer."""
    fields = OBSERVATION.split(observation)
    phase = fields["phase"].argmax()
    lines = [
        f"Count {fields['count']}, stock {fields['stock']}" + ("; the hand is over" if phase == _OVER else ""),
        f"You hold {_cards_or_nothing(hand_of(observation))}",
    ]
    for places, name in enumerate(names):
        seat = {field: fields[field][places] for field in SEAT.fields}
        turn = latest_turn(seat)
        if seat["to_move"] and phase == _DRAWING:
            turn = turn.removesuffix(", drew 0") + "; to draw"  # The field is 0 until the seat has drawn.
        elif seat["to_move"]:
            turn += "; to play"
        lines.append(f"{name}: {seat['hand_size']} in hand, {turn}")
    lines.append(f"Face up: {card_names(np.flatnonzero(fields['face_up']))}")
    return "\n".join(lines)


def _ending_events(table: Table, showdown: bool) -> Iterator[Event]:
    if showdown:
        for seat in members(table.still_in):
            shown = tuple(members(table.hands[seat]))
            yield Event("show", seat, f"{agent_name(seat)} shows {_cards_or_nothing(shown)}", shown)
    winners = members(table.winners)
    verb = "wins" if len(winners) == 1 else "shares the win"
    for seat in winners:
        yield Event("win", seat, f"{agent_name(seat)} {verb}", number=len(winners))
