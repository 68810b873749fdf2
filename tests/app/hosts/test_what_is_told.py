import json
import random
import re

import numpy as np
import pytest

import baraha
from app.people import any_move, make, seated
from baraha.cards import parse_card
from baraha.errors import BarahaError


def cards_in(told):
    """Every card in what a host tells, whether as a number or in a sentence."""
    text = json.dumps(told, ensure_ascii=False)
    lists = re.findall(r'"(?:hand|cards|shown|plays)": (\[[\d\[\], nul]*\])', text)
    numbers = {int(number) for number in re.findall(r"\d+", " ".join(lists))}
    return numbers | {parse_card(name) for name in re.findall(r"(?:10|[2-9AJQK])[♣♦♥♠]", text)}


@pytest.mark.parametrize("seed", range(4))
def test_no_card_is_told_that_the_seat_has_not_seen(game, seed):
    host, chance = seated(game, 5, seed), random.Random(seed)
    while not host.match.over:
        make(host, **any_move(host.view()["prompt"], chance))
    steps = host.deal()
    if steps[0]["events"][0]["kind"] == "cut":  # Those cards go back into the deck.
        steps, host._log = steps[1:], host._log[len(steps[0]["events"]) :]
    while True:
        view = host.view()
        known = {card for event in host.match.hand.history(host.person) for card in event.cards}
        told = cards_in([steps, view, host.hint() if view["prompt"] else None])
        assert told and told <= known
        if not view["prompt"]:
            break
        steps = make(host, **any_move(view["prompt"], chance))


def test_swapping_the_bots_cards_changes_nothing_that_is_told(game):
    host = seated(game, 4, seed=2)
    before = host.view(), host.hint()
    hands, (first, second, *_) = host.match.hand.tables.records["hands"][0], {0, 1, 2, 3} - {host.person}
    hands[[first, second]] = hands[[second, first]]
    assert (host.view(), host.hint()) == before


def test_a_hint_is_the_experts_best_moves_and_can_be_played(game):
    host = seated(game, 4, seed=2)
    observation, mask = host.match.hand.observe(host.person)
    chances = np.zeros(len(mask))
    for each in baraha.load_bot("expert", game).estimates({"observation": observation, "action_mask": mask}):
        chances[each.action] = each.probability
    hints = host.hint()
    assert all(0 <= hint["chance"] <= 1 for hint in hints) and hints[1]["chance"] >= hints[-1]["chance"]
    assert hints[0]["chance"] == pytest.approx({"1234": 0.25, "123pass": 0.75}[game], abs=0.25)
    make(host, **hints[0]["move"])
    moves = host.match.hand.moves[-1]
    played = host.describe(moves[host.person if len(moves) > 1 else 0], observation, host.match.hand.faces)
    alike = [each for each in mask.nonzero()[0] if host.describe(each, observation, host.match.hand.faces) == played]
    assert hints[0]["text"] == played
    assert hints[0]["probability"] == pytest.approx(chances[alike].sum())
    assert hints[0]["probability"] >= chances.max() - 1e-6


class Forgetful:
    """A bot with memory that counts its moves since it was last reset."""

    def reset(self):
        self.moves = 0

    def act(self, observation):
        self.moves += 1
        return int(observation["action_mask"].argmax())


class Cheat:
    def act(self, observation):
        return int(observation["action_mask"].argmin())


def test_a_bot_with_memory_has_a_copy_for_each_seat_that_is_reset_each_hand(monkeypatch):
    monkeypatch.setattr(baraha, "Forgetful", Forgetful, raising=False)
    host = seated("123pass", bots=["baraha:Forgetful"], options={"max_passes": 2})
    for _ in range(2):
        make(host, kind="pass", slot=0)
    assert [copy.target.moves for copy in host.match._seating.players[0]._states[0] if copy] == [2, 2, 2]
    host.deal()
    make(host, kind="pass", slot=0)
    assert [copy.target.moves for copy in host.match._seating.players[0]._states[0] if copy] == [1, 1, 1]


def test_an_illegal_move_of_a_bot_names_the_bot_and_is_not_played(monkeypatch):
    monkeypatch.setattr(baraha, "Cheat", Cheat, raising=False)
    host = seated("123pass", bots=["baraha:Cheat"])
    with pytest.raises(BarahaError, match="'baraha:Cheat' played illegally: action 8"):
        make(host, kind="pass", slot=0)
    assert host.match.hand.moves == []
