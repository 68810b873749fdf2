"""Every example and ruling of 1-2-3 Pass, played through the parallel environment."""

import numpy as np
import pytest

import baraha
from referee.cards import cards
from referee.pass_123 import HAND_DOWN, WATCH, Round, stacked_deck

EXAMPLE = ["7s 7h 7d 5c", "5s 5h 6d 6c", "7c 5d 6s 6h"]
ANY_PASS = list(range(8))


class Table:
    """An environment that is played by naming cards. The referee follows it only to know each card's slot."""

    def __init__(self, hands, dealer=0, **options):
        deck = stacked_deck([cards(hand) for hand in hands], dealer)
        self.referee = Round(len(hands), deck, dealer)
        self.env = baraha.parallel_env("123pass", num_players=len(hands), on_illegal="raise", **options)
        self.observations, self.infos = self.env.reset(seed=0, options={"deck": deck, "dealer": dealer})

    @property
    def legal(self):
        return [np.flatnonzero(self.observations[agent]["action_mask"]).tolist() for agent in self.env.possible_agents]

    def step(self, *actions):
        agents = self.env.possible_agents
        self.observations, *results, self.infos = self.env.step(dict(zip(agents, actions, strict=True)))
        self.rewards, self.terminated, self.truncated = ([result[agent] for agent in agents] for result in results)
        self.referee.step(actions)

    def pass_on(self, text, watching=()):
        """Every seat passes its card of these, and all look at their cards but the seats named."""
        slots = [self.referee.slots(seat).index(card) for seat, card in enumerate(cards(text))]
        self.step(*(slot + WATCH * (seat in watching) for seat, slot in enumerate(slots)))

    def same_view(self, other, seat):
        mine, theirs = self.observations[f"player_{seat}"], other.observations[f"player_{seat}"]
        return all(np.array_equal(mine[key], theirs[key]) for key in mine)


def test_the_example():
    table = Table(EXAMPLE)
    assert table.legal == [ANY_PASS] * 3
    table.step(0, 2, 3)  # 5c, 6c and 7c
    assert table.legal == [[HAND_DOWN], ANY_PASS, ANY_PASS]
    assert (table.rewards, table.terminated) == ([0, 0, 0], [False] * 3)
    table.step(HAND_DOWN, WATCH, 0)
    assert (table.terminated, table.truncated) == ([True] * 3, [False] * 3)
    assert table.rewards in ([0.5, -1, 0.5], [0.5, 0.5, -1])
    assert table.legal == [[0]] * 3


def test_the_referee_agrees_with_the_example():
    table = Table(EXAMPLE)
    table.pass_on("5c 6c 7c")
    after = ["7c 7d 7h 7s", "5c 5h 5s 6d", "5d 6c 6h 6s"]
    assert [table.referee.slots(seat) for seat in range(3)] == [cards(hand) for hand in after]


@pytest.mark.parametrize("dealer", range(3))
def test_the_deal_begins_after_the_dealer(dealer):
    env = baraha.parallel_env("123pass", num_players=3)
    deck = cards("Ac 2c 3c Ad 2d 3d Ah 2h 3h As 3s 2s")
    observations, _ = env.reset(options={"deck": deck, "dealer": dealer})
    completers = [agent for agent, seen in observations.items() if seen["action_mask"][HAND_DOWN]]
    assert completers == [f"player_{(dealer + 1) % 3}"]


def test_four_of_a_kind_on_the_deal_makes_the_first_beat_the_race():
    table = Table(["7s 7h 7d 7c", "5s 5h 6d 6c", "5c 5d 6s 6h"])
    assert table.legal == [[HAND_DOWN], ANY_PASS, ANY_PASS]
    table.step(HAND_DOWN, 0, 0)
    assert table.terminated == [True] * 3
    assert table.rewards[0] == 0.5


def test_the_card_that_just_arrived_may_go_straight_on():
    table = Table(["7s 7h 7d 5c", "5s 7c 6d 6c", "5h 5d 6s 6h"])
    table.pass_on("5c 7c 5h")
    table.pass_on("5h 6c 7c")
    assert table.legal == [[HAND_DOWN], ANY_PASS, ANY_PASS]


def test_an_unseen_card_completes_no_set_until_its_holder_looks():
    table = Table(["7s 7h 5s 5c", "7d 5h 6d 6c", "7c 5d 6s 6h"])
    table.pass_on("5c 7d 7c", watching=[0])
    table.pass_on("5s 6c 7d", watching=[0])
    assert sorted(table.referee.slots(0)) == cards("7c 7d 7h 7s")
    assert table.legal == [ANY_PASS] * 3
    assert table.terminated == [False] * 3


def test_looking_shows_every_card_not_yet_seen():
    table = Table(["7s 7h 5s 5c", "7d 5h 6d 6c", "7c 5d 6s 6h"])
    table.pass_on("5c 7d 7c", watching=[0])
    table.pass_on("5s 6c 7d")
    assert table.legal[0] == [HAND_DOWN]


@pytest.mark.parametrize(("slot", "completes"), [(2, True), (3, False)])
def test_unseen_cards_follow_the_seen_ones_oldest_first(slot, completes):
    table = Table(["Ac Ad 2c 4c", "3c 3d 3h 2d", "4d 4h Ah As", "3s 2h 2s 4s"])
    table.pass_on("2c 2d Ah 3s", watching=[0])
    table.pass_on("4c 2c 4d 2h", watching=[0])  # seat 0 now holds two aces, then 3s and 2h unseen
    table.step(slot, table.referee.slots(1).index(cards("4c")[0]), 0, 0)
    assert (table.legal[1] == [HAND_DOWN]) == completes


def test_the_holder_never_learns_a_card_passed_on_unseen():
    one, other = Table(EXAMPLE), Table(EXAMPLE)
    for table, card in [(one, "7c"), (other, "6s")]:
        table.pass_on(f"5c 6c {card}", watching=[0])
        table.pass_on(f"{card} 5c 5d")
    assert one.same_view(other, 0)
    assert one.env.history("player_0") == other.env.history("player_0")


def test_the_others_cannot_tell_that_a_beat_is_the_race():
    race, ordinary = Table(EXAMPLE), Table(EXAMPLE)
    race.pass_on("5c 6c 7c")
    ordinary.pass_on("5c 6c 5d")
    assert (race.legal[0], ordinary.legal[0]) == ([HAND_DOWN], ANY_PASS)
    assert race.same_view(ordinary, 1)
    assert race.infos["player_1"] == ordinary.infos["player_1"]
    assert race.env.history("player_1") == ordinary.env.history("player_1")


def test_gaze_is_private():
    one, other = Table(EXAMPLE), Table(EXAMPLE)
    one.pass_on("5c 6c 5d")
    other.pass_on("5c 6c 5d", watching=[1, 2])
    assert one.same_view(other, 0)


def test_without_attention_only_looking_is_legal():
    assert Table(EXAMPLE, attention=False).legal == [[0, 1, 2, 3]] * 3


def test_which_ranks_and_suits_are_dealt_makes_no_difference():
    one = Table(EXAMPLE)
    other = Table(["Kc Kh Kd Ad", "Ac As 9h 9s", "Ks Ah 9c 9d"])
    for actions in [(1, 0, 0), (4, 3, 1), (3, 6, 2)]:
        assert all(one.same_view(other, seat) for seat in range(3))
        one.step(*actions)
        other.step(*actions)


@pytest.mark.parametrize(
    ("num_players", "max_passes", "passes"), [(3, None, 30), (13, None, 130), (4, 1, 1), (4, 7, 7)]
)
def test_the_pass_limit_terminates_the_round_and_nobody_is_safe(num_players, max_passes, passes):
    options = {} if max_passes is None else {"max_passes": max_passes}
    env = baraha.parallel_env("123pass", num_players=num_players, **options)
    env.reset(options={"deck": list(range(4 * num_players)), "dealer": 0})
    for number in range(1, passes + 1):
        _, rewards, terminated, truncated, _ = env.step(dict.fromkeys(env.possible_agents, WATCH))
        assert set(terminated.values()) == {number == passes}
        assert set(truncated.values()) == {False}
    assert rewards == dict.fromkeys(env.possible_agents, -1)


def test_a_set_completed_by_the_last_pass_is_still_raced():
    table = Table(EXAMPLE, max_passes=1)
    table.pass_on("5c 6c 7c")
    assert table.terminated == [False] * 3
    table.step(HAND_DOWN, 0, 0)
    assert sorted(table.rewards) == [-1, 0.5, 0.5]


def test_an_unseen_set_does_not_save_the_round_at_the_limit():
    table = Table(EXAMPLE, max_passes=1)
    table.pass_on("5c 6c 7c", watching=[0])
    assert table.rewards == [-1, -1, -1]


def test_the_passes_left_are_observed():
    assert not Table(EXAMPLE, max_passes=5).same_view(Table(EXAMPLE, max_passes=6), 0)
