import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.people import Solo, any_move, first_table_where, make, play_out, seated
from baraha.cards import parse_cards, rank_of
from baraha.errors import BarahaError
from baraha_app.games.thai_1234.high_card import draw_for_high_card, last_cards
from baraha_app.games.thai_1234.moves import WhichWayError
from baraha_app.hosts.host import RefusedError


def facing(count, cards):
    """The person holds these cards and opens at this count, against one bot."""
    match = Solo("1234", 2)
    mine, turned_up = parse_cards(cards), 4 * (count - 1)
    rest = [card for card in range(52) if card not in [*mine, turned_up]]
    deck = [*itertools.chain(*zip(mine, rest[:5], strict=True)), turned_up, *rest[5:]]
    deal = match.hand.deal
    match.hand.deal = lambda seed, *_: deal(seed, deck, 1 - match.seat)
    match.deal()
    return match


@given(st.integers(2, 5), st.integers(0, 10**6))
def test_only_equal_ranks_draw_again_until_all_differ(players, seed):
    rounds = draw_for_high_card(range(players), random.Random(seed))
    held = dict(rounds[0])
    for drawn in rounds[1:]:
        ranks = [rank_of(card) for card in held.values()]
        assert set(drawn) == {player for player, card in held.items() if ranks.count(rank_of(card)) > 1}
        held |= drawn
    assert [rank_of(card) for card in last_cards(rounds).values()] == sorted({*map(rank_of, held.values())})[::-1]


def test_seats_go_from_the_highest_card_down_and_the_highest_deals():
    seats_taken = set()
    for seed in range(30):
        match = Solo("1234", 4, seed)
        cut, deal, *_ = match.deal()
        ranks = [rank_of(*seat["shown"]) for seat in cut["table"]["seats"]]
        assert ranks == sorted(set(ranks), reverse=True)
        assert deal["table"]["dealer"] == 0
        seats_taken.add(match.seat)
    assert seats_taken == {0, 1, 2, 3}


def test_the_winner_deals_and_tied_winners_share_the_point_and_draw_for_the_deal():
    match, expected, ties = seated("1234", 5), [0.0] * 5, 0
    for number in range(40):
        rewards = play_out(match, number).hand.rewards()
        winners = [seat for seat in range(5) if rewards[seat] == max(rewards)]
        for seat in winners:
            expected[seat] += 1 / len(winners)
        assert match.scores == pytest.approx(expected)
        assert all(match.names[seat] in match.view()["outcome"]["headline"] for seat in winners)
        first = match.deal()[0]["table"]
        drawn = {seat: known["shown"] for seat, known in enumerate(first["seats"]) if known["shown"]}
        assert list(drawn) == (winners if len(winners) > 1 else [])
        assert first["dealer"] == max(winners, key=lambda seat: drawn.get(seat, []))
        ties += len(winners) > 1
    assert ties


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ({"cards": "7s 4h"}, r"^7 \+ 4 is 11; the count is 12, so you need 13 to 16\.$"),
        ({"cards": "Kd 7s"}, r"^K \+ 7 is 20; the count is 12"),
        ({"cards": "7s"}, r"^That is only 7; the count is 12"),
        ({"cards": "Kd 7s 4h"}, "three cards must share a suit or a rank"),
        ({"cards": "Kd", "way": "pass"}, "the only single card that passes is an ace"),
        ({"cards": "Ks"}, "You do not hold K♠"),
        ({"cards": "7s 7s"}, "only once"),
        ({"cards": ""}, "one or more"),
        ({"kind": "drop"}, "by choice"),
        ({"kind": "draw", "count": 1}, "after you have played"),
    ],
)
def test_a_refused_move_says_why_and_changes_nothing(move, reason):
    match = facing(12, "2h 4h 7s 8h Kd")
    before = match.view()
    if "cards" in move:
        move = {**move, "kind": "play", "cards": parse_cards(move["cards"])}
    with pytest.raises(RefusedError, match=reason):
        make(match, **move)
    assert match.view() == before


@pytest.mark.parametrize(("way", "count"), [("raise", 14), ("pass", 12)])
def test_cards_that_could_raise_or_pass_ask_which(way, count):
    match, cards = facing(12, "2h 4h 7s 8h Kd"), parse_cards("2h 4h 8h")
    with pytest.raises(WhichWayError, match="Which"):
        make(match, kind="play", cards=cards)
    make(match, kind="play", cards=cards, way=way)
    assert match.view()["table"]["count"] == count
    with pytest.raises(RefusedError, match="0 to 3"):
        make(match, kind="draw", count=4)


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 10**6), st.sets(st.integers(0, 4), min_size=1), st.sampled_from(["raise", "pass"]))
def test_the_table_accepts_just_what_the_engine_allows(seed, slots, way):
    match = seated("1234", 2, seed)
    if match.host.over:
        return
    action = sum(1 << slot for slot in slots) + (-1 if way == "raise" else 30)
    legal, hand = match.hand.is_legal(match.seat, action), match.view()["table"]["hand"]
    try:
        make(match, kind="play", cards=[hand[slot] for slot in slots], way=way)
        assert match.hand.moves[-1] == (action,) and legal
    except RefusedError:
        assert not legal


def test_every_move_of_a_bot_is_a_step_of_its_own():
    match = Solo("1234", 5, 1, ["greedy", "random"])
    steps = match.deal()[2:]
    while prompt := match.view()["prompt"]:
        steps += make(match, **any_move(prompt, random.Random(0)))
    assert len(steps) == len(match.hand.moves)
    assert all(step["events"][0]["text"] for step in steps)


def test_a_showdown_shows_the_hands_from_the_best_down():
    match = first_table_where(lambda match: (match.view()["outcome"] or {}).get("rows"), "1234", players=5)
    outcome = match.view()["outcome"]
    assert "stock ran out" in outcome["reason"]
    assert match.hand.rewards()[outcome["rows"][0]["seat"]] == max(match.hand.rewards())


def test_a_hand_must_end_before_the_next_is_dealt():
    with pytest.raises(RefusedError, match="Finish this hand"):
        facing(12, "2h 4h 7s 8h Kd").deal()


def test_opponents_are_named_in_turn_order_and_must_fit():
    match = seated("1234", 4, bots=["random", "greedy"])
    in_turn = match.names[match.seat + 1 :] + match.names[: match.seat]
    assert [name for name in in_turn if name != "Random"] == ["Greedy 1", "Greedy 2"]
    with pytest.raises(BarahaError, match="room for 1 bot, not 2"):
        seated("1234", 2, bots=["random", "greedy"])
