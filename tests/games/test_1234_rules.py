"""Every example and ruling of 1234, played through the PettingZoo environment."""

import random

import numpy as np
import pytest

import baraha
from referee import players
from referee.cards import cards, rank
from referee.thai_1234 import DRAW, DROP, WAIT, Hand, stacked_deck


class Table:
    """An environment that is played by naming cards. The referee follows it only to know each card's slot."""

    def __init__(self, num_players, deck, dealer):
        self.referee = Hand(num_players, deck, dealer)
        self.env = baraha.env("1234", num_players=num_players, on_illegal="raise")
        self.env.reset(seed=0, options={"deck": deck, "dealer": dealer})

    @property
    def mover(self):
        return self.env.possible_agents.index(self.env.agent_selection)

    @property
    def rewards(self):
        return [self.env.rewards[agent] for agent in self.env.possible_agents]

    @property
    def terminated(self):
        return [self.env.terminations[agent] for agent in self.env.possible_agents]

    def legal(self, seat=None):
        agent = f"player_{self.mover if seat is None else seat}"
        return np.flatnonzero(self.env.observe(agent)["action_mask"]).tolist()

    def raising(self, text):
        hand = sorted(self.referee.hands[self.mover])
        return sum(2 ** hand.index(card) for card in cards(text)) - 1

    def passing(self, text):
        return self.raising(text) + 31

    def step(self, *actions):
        for action in actions:
            self.env.step(action)
            self.referee.step(action)

    def raise_with(self, text, draw=0):
        self.step(self.raising(text), DRAW + draw)

    def pass_with(self, text, draw=0):
        self.step(self.passing(text), DRAW + draw)


def deal(hands, turned_up, stock=""):
    """A table with these hands, by seat, at which seat 0 opens."""
    dealer = len(hands) - 1
    deck = stacked_deck([cards(hand) for hand in hands], cards(turned_up)[0], cards(stock), dealer)
    return Table(len(hands), deck, dealer)


def against_anyone(hand, turned_up):
    others = [card for card in range(52) if card not in cards(f"{hand} {turned_up}")]
    return Table(2, stacked_deck([cards(hand), others[:5]], cards(turned_up)[0], dealer=1), 1)


def showdown(final_hands):
    """Five seats pass until seat 3 has only the stock's last two cards to draw.

    They pass every card from seven up, so the final hands share out the aces to sixes, four of them to seat 3. Each
    hand is written in the order in which its cards arrive.
    """
    triples = [f"{a}{s} {b}{s} {c}{s}" for a, b, c in (("7", "8", "9"), ("10", "J", "Q")) for s in "cdhs"]
    triples.append("Kc Kd Kh")
    kept = [" ".join(hand.split()[:2]) for hand in final_hands]
    drawn = [" ".join(hand.split()[2:]) for hand in final_hands]
    stock = " ".join([*triples[5:], drawn[4], *drawn[:4]])
    table = deal([f"{kept[seat]} {triples[seat]}" for seat in range(5)], "Ks", stock)
    for triple in triples[:-1]:
        table.pass_with(triple, draw=3)
    table.step(table.passing(triples[-1]))
    return table


def first_hand_where(wanted):
    """The engine at the end of the first seeded five-player hand whose ending the referee accepts."""
    rng = random.Random(0)
    while True:
        deck, styles, actions = players.deck_1234(rng), rng.choices(players.STYLES_1234, k=5), []
        hand = Hand(5, deck, 0)
        while not hand.over:
            actions.append(styles[hand.mover](hand, rng))
            hand.step(actions[-1])
        if wanted(hand):
            table = Table(5, deck, 0)
            table.step(*actions)
            return table


STUCK = "Jc Jd Qh Qs Kc"  # no pass play, and no raise from a count of 2 or 15


def test_example_at_count_10():
    table = against_anyone("Ac 2h 4h 6h Qs", "10c")
    assert table.legal() == [12, 13, 14, 15, 16, 17, 31, 44]
    raises = ["Qs", "Ac Qs", "2h Qs", "Ac 4h 6h", "2h 4h 6h", "Ac 2h 4h 6h"]
    assert set(table.legal()) == {*map(table.raising, raises), table.passing("Ac"), table.passing("2h 4h 6h")}


def test_example_at_count_30():
    hands = ["5c 5d 5h 8c 9d", "Jc 10c 2c 2d 3c", "Qc Kd 2h 2s 3d", "10d 10h 9h 3h 3s", "Jd Jh 8d 4c 4d"]
    table = deal(hands, "Kc", stock="5s 9c")
    table.raise_with("8c 9d", draw=2)
    for play in ["Jc 10c", "Qc Kd", "10d 10h 9h", "Jd Jh 8d"]:
        table.raise_with(play)
    assert (table.referee.count, sorted(table.referee.hands[0])) == (30, cards("5c 5d 5h 5s 9c"))
    assert table.legal(0) == sorted(map(table.passing, ["5c 5d 5h", "5c 5d 5s", "5c 5h 5s", "5d 5h 5s"]))


def test_example_at_count_40():
    hands = ["8c 9d Kh Ks 7c", "Jh 10h Qc Qd 7d", "Js 9h 5c 10s 9s", "Jc Jd 10c 10d 9c"]
    table = deal(hands, "Kd", stock="6c 8d 8h 5d Qh Qs Kc")
    for play, draw in [("8c 9d", 0), ("Jh 10h", 1), ("Js 9h 5c", 3), ("10c 10d 9c", 3)]:
        table.raise_with(play, draw)
    for play in ["Kh Ks 7c", "Qc Qd 7d 6c", "10s 9s 8d 8h 5d"]:
        table.raise_with(play)
    assert (table.referee.count, sorted(table.referee.hands[3])) == (40, cards("Jc Jd Qh Qs Kc"))
    assert table.legal(3) == [DROP]


@pytest.mark.parametrize("num_players", range(2, 6))
def test_the_dealers_right_hand_neighbour_opens(num_players):
    for dealer in range(num_players):
        assert Table(num_players, list(range(52)), dealer).mover == (dealer + 1) % num_players


def test_the_deal_begins_on_the_dealers_left():
    # The cards go to seats 2, 0, 1, so seat 1 gets the hand of the first example.
    dealt = cards("3c 3d Ac 3h 3s 2h 5c 5d 4h 5h 5s 6h 7c 7d Qs 10c")
    table = Table(3, dealt + [card for card in range(52) if card not in dealt], dealer=0)
    assert table.legal(1) == [12, 13, 14, 15, 16, 17, 31, 44]


@pytest.mark.parametrize(("card", "legal"), [("5c", False), ("6d", True), ("9h", True), ("10s", False)])
def test_a_raise_is_by_one_to_four(card, legal):
    table = against_anyone(f"{card} Jc Qd Kh Ks", "5d")
    assert (table.raising(card) in table.legal()) == legal


@pytest.mark.parametrize(
    ("hand", "play", "legal"),
    [
        ("Ac 4d 6h 9s Kc", "Ac", True),
        ("2c 4d 6h 9s Kc", "2c", False),
        ("Ac Ad 6h 9s Kc", "Ac Ad", False),
        ("Ac Ad 6h 9s Jh", "Ac Ad Jh", True),
        ("10c 10d 6h 9s Kh", "10c 10d Kh", True),
        ("9c 9d 6h 2s 10h", "9c 9d 10h", False),
        ("Jc Jd 6h 9s Qh", "Jc Jd Qh", False),
        ("Kc Kd 6h 9s Qh", "Kc Kd 6h", False),
        ("4c 4d 6h Js Qh", "4c 4d Js Qh", False),
        ("2h 9h Kh 4c 5d", "2h 9h Kh", True),
        ("2h 9h Kh 4h 5d", "2h 9h Kh 4h", False),
        ("2h 9h Kh 4h 5h", "2h 9h Kh 4h 5h", False),
        ("2h 9h Kd 4c 5d", "2h 9h", False),
        ("Kc Kd Kh 4c 5d", "Kc Kd Kh", True),
        ("Ac Ad 10h 10s 5d", "Ac Ad 10h 10s", True),
        ("2c 2d Jh Js 5d", "2c 2d Jh Js", False),
        ("2c 2d 2h 5s 5d", "2c 2d 2h 5s", False),
        ("2c 2d 2h 5s 5d", "2c 2d 2h 5s 5d", False),
        ("5c 5d 5h 5s 9c", "5c 5d 5h 5s", False),
        ("5c 5d 5h 5s 9c", "5c 5d 5s", True),
    ],
)
def test_which_cards_are_a_pass_play(hand, play, legal):
    table = against_anyone(hand, "7s")
    assert (table.passing(play) in table.legal()) == legal


@pytest.mark.parametrize(("how", "beats_it"), [(Table.raise_with, "Kd"), (Table.pass_with, "Jd")])
def test_the_player_says_whether_cards_raise_or_pass(how, beats_it):
    table = deal(["Ac 2h 4h 6h Qs", "Jd Kd 8c 9s 10h"], "10c")
    how(table, "2h 4h 6h")
    assert table.legal()[0] == table.raising(beats_it)


def test_nobody_may_drop_by_choice():
    table = against_anyone("Ac Jd Qh Qs Kc", "2c")
    assert table.legal() == [table.passing("Ac")]


def test_a_player_must_beat_their_own_raise_when_everyone_else_passed():
    table = deal(["8c 8d 7h Qs Kc", "Ac 2c 3d 4h 5s"], "5c")
    table.raise_with("8c")
    table.pass_with("Ac")
    assert table.legal(0) == [table.raising("Qs")]


@pytest.mark.parametrize(("play", "draws"), [("Qs", 1), ("Ac Qs", 2), ("Ac 4h 6h", 3), ("Ac 2h 4h 6h", 3)])
def test_the_same_seat_draws_up_to_three_cards_and_holds_at_most_five(play, draws):
    table = against_anyone("Ac 2h 4h 6h Qs", "10c")
    table.step(table.raising(play))
    assert table.mover == 0
    assert table.legal() == [DRAW + number for number in range(draws + 1)]


def test_waiting_is_the_one_action_of_every_other_seat():
    table = Table(5, list(range(52)), dealer=0)
    assert [table.legal(seat) == [WAIT] for seat in range(5)] == [True, False, True, True, True]
    assert WAIT not in table.legal(1)


def test_a_dropped_seat_is_skipped_but_not_terminated():
    table = deal(["Ac Ad 6c 7c 8c", "2d 3d 4d 6d 7d", STUCK, "2h 3h 4h 6h 7h", "2s 3s 4s 6s 7s"], "2c")
    table.pass_with("Ac")
    table.pass_with("2d 3d 4d")
    assert (table.mover, table.legal()) == (2, [DROP])
    table.step(DROP)
    order = []
    for play in ["2h 3h 4h", "2s 3s 4s", "Ad"]:
        order.append(table.mover)
        table.pass_with(play)
    order.append(table.mover)
    table.raise_with("6d")
    assert [*order, table.mover] == [3, 4, 0, 1, 3]
    assert table.terminated == [False] * 5
    assert table.rewards == [0] * 5
    assert table.legal(2) == [WAIT]


def test_the_last_player_in_wins_without_moving():
    table = deal([STUCK, "Jh Js Qc Qd Kh", "9c 9d 10h 8s 7c"], "2c")
    table.step(DROP, DROP)
    assert table.terminated == [True] * 3
    assert table.rewards == pytest.approx([-0.5, -0.5, 1])
    assert [table.legal(seat) for seat in range(3)] == [[WAIT]] * 3


def test_an_empty_hand_may_win_before_its_next_turn():
    table = deal(["Ac 2c 3d 4h 5s", STUCK], "Kd")
    table.raise_with("Ac 2c 3d 4h 5s")
    assert table.terminated == [False] * 2
    table.step(DROP)
    assert table.rewards == [1, -1]


def test_an_empty_hand_drops_on_its_next_turn():
    table = deal(["Ac 2c 3d 4h 5s", "Ad 7c 8d 9h 10s"], "Kd")
    table.raise_with("Ac 2c 3d 4h 5s")
    table.pass_with("Ad")
    assert table.legal(0) == [DROP]


def test_a_draw_is_at_most_what_the_stock_holds():
    table = showdown(["6c 6d 6h 6s Ac", "5c 5d 5h 5s Ad", "4c 4d 4h 4s Ah", "3c 3d 3h 3s", "2c 2d 2h 2s As"])
    assert table.legal(3) == [DRAW, DRAW + 1, DRAW + 2]
    table.step(DRAW + 1)
    assert table.terminated == [False] * 5


@pytest.mark.parametrize(
    ("final_hands", "rewards"),
    [
        pytest.param(
            ["5c 5d 5h 5s Ad", "6c 6d 6h 6s Ac", "4c 4d 4h 4s Ah", "3c 3d 3h 3s", "2c 2d 2h 2s As"],
            [-1 / 4, 1, -1 / 4, -1 / 4, -1 / 4],
            id="the highest card wins",
        ),
        pytest.param(
            ["6c Ac Ad Ah As", "6d 6h 6s 5c 5d", "4c 4d 4h 4s 5h", "3c 3d 3h 3s", "2c 2d 2h 2s 5s"],
            [3 / 8, 3 / 8, -1 / 4, -1 / 4, -1 / 4],
            id="suits and second cards do not count",
        ),
        pytest.param(
            ["6c 5d 5h 5s Ad", "6d 6h 5c 3s Ac", "4c 4d 4h 4s Ah", "3c 3d 3h 6s", "2c 2d 2h 2s As"],
            [1 / 6, 1 / 6, -1 / 4, 1 / 6, -1 / 4],
            id="the drawer keeps the last card",
        ),
    ],
)
def test_the_showdown_comes_as_the_last_card_is_drawn(final_hands, rewards):
    table = showdown(final_hands)
    table.step(DRAW + 2)
    assert table.terminated == [True] * 5
    assert table.rewards == pytest.approx(rewards)


def test_an_empty_hand_loses_a_showdown():
    table = first_hand_where(lambda hand: not hand.stock and any(not hand.hands[seat] for seat in hand.still_in))
    empty = [seat for seat in table.referee.still_in if not table.referee.hands[seat]]
    assert [table.rewards[seat] for seat in empty] == [-0.25] * len(empty)


def test_dropped_cards_take_no_part_in_a_showdown():
    def holder_of_the_highest_card(hand):
        return max(range(5), key=lambda seat: (max(map(rank, hand.hands[seat]), default=0), seat in hand.still_in))

    table = first_hand_where(lambda hand: not hand.stock and holder_of_the_highest_card(hand) not in hand.still_in)
    assert table.rewards[holder_of_the_highest_card(table.referee)] == -0.25
    assert table.rewards == pytest.approx(table.referee.rewards())


def test_a_lone_reset_draws_a_fresh_dealer():
    env = baraha.env("1234", num_players=3)
    env.reset(seed=0)
    openers_after = {agent: set() for agent in env.possible_agents}
    for _ in range(150):
        while not env.terminations[env.agent_selection]:
            env.step(int(env.observe(env.agent_selection)["action_mask"].argmax()))
        winner = max(env.rewards, key=env.rewards.get)
        env.reset()
        openers_after[winner].add(env.agent_selection)
    assert all(openers == set(env.possible_agents) for openers in openers_after.values())
