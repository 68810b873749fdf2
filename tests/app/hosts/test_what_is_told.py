import random

import pytest

import baraha
from app.people import all_that_is_told, any_move, cards_in, make, seated
from baraha.errors import BarahaError
from baraha.play.bot_seats import BotSeats


@pytest.mark.parametrize("seed", range(4))
def test_no_card_is_told_that_the_seat_has_not_seen(game, seed):
    match, rng = seated(game, 5, seed), random.Random(seed)
    while not match.host.over:
        make(match, **any_move(match.view()["prompt"], rng))
    steps = match.deal()
    if steps[0]["events"][0]["kind"] == "cut":  # Those cards go back into the deck.
        steps = steps[1:]
    while True:
        view = match.view()
        known = {card for event in match.hand.history(match.seat) for card in event.cards}
        told = cards_in([steps, all_that_is_told(match)])
        assert told and told <= known
        if not view["prompt"]:
            break
        steps = make(match, **any_move(view["prompt"], rng))


def test_swapping_the_bots_cards_changes_nothing_that_is_told(game):
    match = seated(game, 4, seed=2)
    before = all_that_is_told(match)
    hands, (first, second, *_) = match.hand.tables.records["hands"][0], {0, 1, 2, 3} - {match.seat}
    hands[[first, second]] = hands[[second, first]]
    assert all_that_is_told(match) == before


class Counting:
    """A bot with memory. It notes how many moves it had made since it was last reset, each time that it is asked."""

    asked_after = []  # noqa: RUF012 (shared by its copies)

    def reset(self):
        self.moves = 0

    def act(self, observation):
        Counting.asked_after.append(self.moves)
        self.moves += 1
        return int(observation["action_mask"].argmax())


class Cheat:
    def act(self, observation):
        return int(observation["action_mask"].argmin())


def test_a_bot_with_memory_has_a_copy_for_each_seat_that_is_reset_each_hand(monkeypatch):
    monkeypatch.setattr(baraha, "Counting", Counting, raising=False)
    monkeypatch.setattr(Counting, "asked_after", [])
    match = seated("123pass", bots=["baraha:Counting"], options={"max_passes": 2})
    for _ in range(2):
        make(match, kind="pass", slot=0)
    match.deal()
    make(match, kind="pass", slot=0)
    assert Counting.asked_after == [0, 0, 0, 1, 1, 1, 0, 0, 0]


def test_a_bot_with_memory_that_sits_down_in_mid_hand_catches_up_and_is_asked_once(monkeypatch):
    monkeypatch.setattr(Counting, "asked_after", [])
    match = seated("123pass", 13)
    for _ in range(2):
        make(match, kind="pass", slot=0)
    bots = BotSeats(match.host.setup, [baraha.load_bot(Counting(), "123pass", 13), *[None] * 12])
    assert bots.choose(match.host.position) == bots.choose(match.host.position) == {0: 0}
    assert Counting.asked_after == [0, 1, 2]


def test_an_illegal_move_of_a_bot_names_the_bot_and_is_not_played(monkeypatch):
    monkeypatch.setattr(baraha, "Cheat", Cheat, raising=False)
    match = seated("123pass", bots=["baraha:Cheat"])
    with pytest.raises(BarahaError, match="'baraha:Cheat' played illegally: action 8"):
        make(match, kind="pass", slot=0)
    assert match.hand.moves == []
