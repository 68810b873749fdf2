"""1234 in words: actions, observations, the table and what happened."""

import re
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from baraha.cards import RANK_NAMES, card_name, card_names, pick_cards, rank_of, split_typed, suit_of
from baraha.engine.game import Event, Words
from baraha.engine.setup import agent_name
from baraha.engine.table import Table
from baraha.games.thai_1234.observation import OBSERVATION, hand_of
from baraha.games.thai_1234.options import Deck
from baraha.games.thai_1234.plays import (
    DROP,
    FIRST_DRAW,
    FIRST_PASS,
    FIRST_RAISE,
    WAIT,
    is_raise,
    passes_by_rank,
    passes_by_suit,
    slots_of,
    subset_played,
)


def members(bits: int) -> list[int]:
    """The cards or seats in a set."""
    return [member for member in range(52) if int(bits) >> member & 1]


def _cards_or_nothing(cards: Sequence[int]) -> str:
    return card_names(cards) or "no cards"


def latest_turn(seat: dict[str, np.ndarray]) -> str:
    if not seat["still_in"]:
        return f"dropped at {seat['last_faced']}"
    if not seat["last_size"]:
        return "has not played"
    ranks = " ".join(RANK_NAMES[rank - 1] for rank in seat["last_ranks"] if rank)
    play = "passed" if seat["last_passed"] else f"raised to {seat['last_faced'] + seat['last_rise']}"
    return f"{play} with {ranks}, drew {seat['last_drew']}"


_RULES = """\
1234 for {players} players, with {cards}. A card is worth its rank: A is 1, J 11, Q 12 and K 13.
Everyone is dealt {deck.hand_size} cards, and one is turned up: its value is the first count. The rest is the stock.
On your turn you make one play, and then draw 0 to 3 cards, never to more than {deck.hand_size} in hand.
A raise is any cards that add up to the count plus 1, 2, 3 or 4. That sum becomes the count.
A pass play leaves the count alone. It is one ace; a pair of rank A to 10 with one J, Q or K; three cards of one suit; \
three cards of one rank; or two pairs of different ranks, both A to 10.
If you have no raise and no pass play you drop out of the hand. You may not drop by choice.
The last player left wins. If the stock runs out first, the highest single card among those still in wins, and equal \
highest cards share the win.
Cards are written rank then suit (c, d, h, s), such as 7s or 10h. Answer with one move, such as "raise with 7s 4h", \
"pass with Ac", "draw 2" or "drop"."""
_TYPED = re.compile(r"(?:(raise|pass|play)\b(?: to (\d+))?(?: with\b)?)?(.*)")


class Words1234(Words):
    def rules(self, players: int, options: Deck) -> str:
        cards = "52 cards" if len(options.cards()) == 52 else f"the cards {card_names(options.cards())}"
        return _RULES.format(players=players, deck=options, cards=cards)

    def parse(self, text: str, observation: np.ndarray, faces: Sequence[int]) -> Sequence[int]:
        """Typed cards, such as `7s 4` or `pass with Ac`."""
        way, total, typed = cast(re.Match[str], _TYPED.fullmatch(text)).groups()
        hand, count = hand_of(observation), int(observation[OBSERVATION.at.count])
        cards = pick_cards(split_typed(typed), hand)
        if not cards or (total and (way != "raise" or total != str(sum(map(rank_of, cards))))):
            return ()
        subset = sum(1 << hand.index(card) for card in cards)
        ways = {"raise": FIRST_RAISE + subset - 1, "pass": FIRST_PASS + subset - 1}
        if way in ways:
            return [ways[way]]
        passes = passes_by_rank([*map(rank_of, cards)]) or passes_by_suit([*map(suit_of, cards)])
        raises = is_raise(sum(map(rank_of, cards)), count)
        return [ways["raise"]] * (raises or not passes) + [ways["pass"]] * passes

    def action(self, action: int, observation: np.ndarray, faces: Sequence[int]) -> str:
        if action >= DROP:
            return "drop" if action == DROP else "wait" if action == WAIT else f"draw {action - FIRST_DRAW}"
        hand, used = hand_of(observation), slots_of(subset_played(action))
        if used[-1] >= len(hand):
            return f"{'raise' if action < FIRST_PASS else 'pass'} with empty slot {used[-1]}"
        cards = [hand[slot] for slot in used]
        if action < FIRST_PASS:
            return f"raise to {sum(map(rank_of, cards))} with {card_names(cards)}"
        return f"pass with {card_names(cards)}"

    def observation(self, observation: np.ndarray, faces: Sequence[int]) -> str:
        fields = OBSERVATION.split(observation)
        task = ("to play", "to draw", "")[fields["phase"].argmax()]
        lines = [
            f"Count {fields['count']}, stock {fields['stock']}" + ("" if task else "; the hand is over"),
            f"You hold {_cards_or_nothing(hand_of(observation))}",
        ]
        for row in np.flatnonzero(fields["seated"]):
            seat = {name: value[row] for name, value in fields.items() if value.shape[:1] == fields["seated"].shape}
            who = f"Seat +{row}" if row else "You"
            lines.append(f"{who}: {seat['hand_size']} in hand, {latest_turn(seat)}" + f"; {task}" * seat["to_move"])
        return "\n".join([*lines, f"Face up: {card_names(np.flatnonzero(fields['face_up']))}"])

    def table(self, table: Table, faces: Sequence[int]) -> str:
        lines = [f"1234: count {table['count']}, stock {table.deck_size - table.drawn}"]
        for seat in range(table.players):
            notes = {
                "dealer": seat == table.dealer,
                "dropped": seat not in members(table.still_in),
                "to draw" if table.drawing else "to play": seat == table.turn and not table.over,
                "wins": seat in members(table.winners),
            }
            hand = _cards_or_nothing(members(table.hands[seat]))
            lines.append(f"{agent_name(seat)}  {hand:<19}  {', '.join(note for note in notes if notes[note])}".rstrip())
        return "\n".join([*lines, f"face up   {card_names(members(table.face_up))}"])

    def deal_events(self, table: Table, faces: Sequence[int]) -> Iterator[Event]:
        yield Event("deal", int(table.dealer), f"{agent_name(table.dealer)} deals")
        for seat in range(table.players):
            cards = tuple(members(table.hands[seat]))
            yield Event("dealt", seat, f"{agent_name(seat)} is dealt {card_names(cards)}", cards, private=True)
        (card,) = members(table.face_up)
        yield Event("turn_up", None, f"{card_name(card)} is turned up", (card,), rank_of(card))

    def move_events(self, before: Table, actions: Sequence[int], after: Table, faces: Sequence[int]) -> Iterator[Event]:
        (action,), seat, count = actions, int(before.turn), int(after["count"])
        who, cards = agent_name(seat), tuple(members(before.hands[seat] ^ after.hands[seat]))
        if action < FIRST_PASS:
            yield Event("raise", seat, f"{who} raises to {count} with {card_names(cards)}", cards, count)
        elif action < DROP:
            yield Event("pass", seat, f"{who} passes at {count} with {card_names(cards)}", cards, count)
        elif action == DROP:
            yield Event("drop", seat, f"{who} drops at {count}", number=count)
        else:
            yield Event("draw", seat, f"{who} draws {len(cards)}", number=len(cards))
            if cards:
                yield Event("drawn", seat, f"{who} gets {card_names(cards)}", cards, private=True)
        if after.over and action != DROP:
            for shower in members(after.still_in):
                shown = tuple(members(after.hands[shower]))
                yield Event("show", shower, f"{agent_name(shower)} shows {_cards_or_nothing(shown)}", shown)
        winners = members(after.winners)
        for winner in winners:
            verb = "wins" if len(winners) == 1 else "shares the win"
            yield Event("win", winner, f"{agent_name(winner)} {verb}", number=len(winners))
