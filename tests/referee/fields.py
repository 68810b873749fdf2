"""Observations and states, field by field, worked out from the referee and each field's description."""

from referee.cards import rank, suit
from referee.thai_1234 import Turn, total


def padded(values, length, filler=0):
    values = list(values)
    return values + [filler] * (length - len(values))


def flags(members, length):
    return [int(index in members) for index in range(length)]


def saturated(counter):
    return min(counter, 127)


def _seat_1234(hand, seat):
    turns = [turn for turn in hand.turns if turn.seat == seat]
    last = turns[-1] if turns else Turn(seat, "none yet", faced=0)
    return {
        "seated": 1,
        "still_in": int(seat in hand.still_in),
        "to_move": int(seat == hand.mover and not hand.over),
        "hand_size": len(hand.hands[seat]),
        "raises": sum(turn.kind == "raise" for turn in turns),
        "passes": sum(turn.kind == "pass" for turn in turns),
        "last_faced": last.faced,
        "last_rise": total(last.cards) - last.faced if last.kind == "raise" else 0,
        "last_passed": int(last.kind == "pass"),
        "last_drew": last.drawn,
        "last_ranks": padded(sorted(map(rank, last.cards)), 5),
        "last_size": len(last.cards),
    }


def _public_1234(hand, observer):
    rows = [_seat_1234(hand, (observer + places) % hand.num_players) for places in range(hand.num_players)]
    seats = {name: padded((row[name] for row in rows), 5, [0] * 5 if name == "last_ranks" else 0) for name in rows[0]}
    return seats | {
        "face_up": flags({hand.turned_up, *(card for turn in hand.turns for card in turn.cards)}, 52),
        "count": hand.count,
        "stock": len(hand.stock),
        "phase": [0, 0, 1] if hand.over else [0, 1, 0] if hand.drawing else [1, 0, 0],
    }


def observation_1234(hand, seat):
    slots = sorted(hand.hands[seat])
    return _public_1234(hand, seat) | {
        "hand_rank": padded((flags([rank(card) - 1], 13) for card in slots), 5, [0] * 13),
        "hand_suit": padded((flags([suit(card)], 4) for card in slots), 5, [0] * 4),
    }


def state_1234(hand):
    return _public_1234(hand, 0) | {"hands": padded((flags(cards, 52) for cards in hand.hands), 5, [0] * 52)}


def _public_123pass(round_):
    return {
        "players": round_.num_players,
        "passes": saturated(round_.passes),
        "passes_left": saturated(round_.max_passes - round_.passes),
        "attention": int(round_.attention),
        "over": int(round_.over),
    }


def observation_123pass(round_, seat):
    def number(card):
        return None if card is None else round_.ranks.index(rank(card))

    def counts(numbers):
        return [saturated(numbers.count(each)) for each in range(13)]

    def ages(numbers):
        return [saturated(numbers.index(each) + 1) if each in numbers else 0 for each in range(13)]

    seen = [number(card) for card in sorted(round_.seen[seat])]
    memory = round_.memory[seat][::-1]  # newest first, like the next two
    passed = [number(each.passed) for each in memory]
    received = [number(each.arrived) if each.arrival_seen else None for each in memory]
    a_lap_before = passed[round_.num_players - 1 :]
    echoes = [
        not each.watched and number(each.arrived) == sent for each, sent in zip(memory, a_lap_before, strict=False)
    ]
    return _public_123pass(round_) | {
        "hand_rank": padded((flags([each], 13) for each in seen), 4, [0] * 13),
        "held": counts(seen),
        "unseen_age": [0] * len(seen) + [saturated(round_.age(seat, card)) for card in round_.unseen[seat]],
        "passed_age": ages(passed),
        "received_age": ages(received),
        "passed": counts(passed),
        "received": counts(received),
        "looks": saturated(sum(not each.watched for each in memory)),
        "echoes": saturated(sum(echoes)),
        "recent_passes": padded((0 if each is None else each + 1 for each in passed[:16]), 16),
    }


def state_123pass(round_):
    seats = range(round_.num_players)
    hands = [[round_.ranks.index(rank(card)) + 1 for card in round_.slots(seat)] for seat in seats]
    unseen = [[int(card in round_.unseen[seat]) for card in round_.slots(seat)] for seat in seats]
    return _public_123pass(round_) | {
        "hands": padded(hands, 13, [0] * 4),
        "unseen": padded(unseen, 13, [0] * 4),
        "watching": padded(map(int, round_.watching), 13),
        "complete": flags(round_.completers(), 13),
    }


def named(layout, array):
    """An engine's array in the form that the functions above return."""
    return {name: values.tolist() for name, values in layout.split(array).items()}
