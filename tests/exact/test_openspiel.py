"""Both games pass OpenSpiel's own checks, and its algorithms agree with ours."""

import pickle

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import exploitability

import baraha
import baraha.openspiel
from baraha.cards import parse_cards
from policies import OfFirstObservation, OfHistory, OfObservation

DECK = {"ranks": "A 2 3", "suits": 2, "hand_size": 2}


ONE_CARD = {"ranks": "A 2 3", "suits": 2, "hand_size": 1}  # for what OpenSpiel walks many times


def load(deck):
    return pyspiel.load_game("baraha_1234", {"players": 2, **deck})


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        *(("baraha_1234", {"players": players}) for players in range(2, 6)),
        ("baraha_1234", {"players": 3, "ranks": "A 3 5 8 J", "suits": 2, "hand_size": 2}),
        ("baraha_123pass", {"players": 3}),
        ("baraha_123pass", {"players": 4, "attention": False, "ranks": "5 6 7 K"}),
        ("baraha_123pass", {"players": 13, "max_passes": 3}),
    ],
)
def test_openspiels_own_check(name, parameters):
    loaded = pyspiel.load_game(name, parameters)
    pyspiel.random_sim_test(loaded, num_sims=2, serialize=True, verbose=False)
    assert str(pickle.loads(pickle.dumps(loaded))) == str(loaded)


@pytest.mark.parametrize(
    ("bot", "deck"),
    [
        (OfObservation(), DECK),
        (OfFirstObservation(), ONE_CARD),
        (OfHistory(), ONE_CARD),
        (baraha.mixture(["greedy", "random"]), ONE_CARD),
    ],
)
def test_its_best_response_agrees_with_ours(bot, deck):
    game = load(deck)
    theirs = exploitability.nash_conv(game, baraha.openspiel.policy(bot, game), return_only_nash_conv=False)
    assert baraha.exploitability("1234", bot, 2, **deck).gains == pytest.approx(theirs.player_improvements, abs=1e-5)
    assert theirs.nash_conv > 0.01


def test_its_cfr_converges_and_is_scored_here():
    solver = pyspiel.CFRPlusSolver(game := load(ONE_CARD))
    for _ in range(8):
        solver.evaluate_and_update_policy()
    bot = baraha.openspiel.bot(average := solver.average_policy(), game)
    exact, uniform = (baraha.exploitability("1234", each, 2, **ONE_CARD).exploitability for each in (bot, "random"))
    assert exact == pytest.approx(pyspiel.exploitability(game, average), abs=1e-5)
    assert exact < uniform / 10
    scored = baraha.evaluate("1234", [bot, "random"], 2, hands=600, seed=0, **ONE_CARD)
    assert scored.to_dict()["bots"][0]["reward_interval"][0] > 0


def test_the_race_is_one_chance_event_with_the_rules_own_odds():
    state = pyspiel.load_game("baraha_123pass", {"players": 3, "ranks": "5 6 7"}).new_initial_state()
    for cards in zip(*map(parse_cards, ("7s 7h 7d 5c", "5s 5h 6d 6c", "7c 5d 6s 6h")), strict=True):
        for card in cards:
            state.apply_action(card)
    state.apply_actions([0, 2, 3])  # 5c, 6c and 7c, all looking
    assert state.legal_actions(0) == [8]
    state.apply_actions([8, 4, 0])
    assert dict(state.chance_outcomes()) == pytest.approx({1: 0.114, 2: 0.886}, abs=0.001)
    state.apply_action(1)
    assert state.returns() == [0.5, -1, 0.5]


def test_information_states_recall_all_and_tensors_tell_them_apart():
    seen, stack = {}, [load(DECK).new_initial_state()]
    while stack:
        state = stack.pop()
        stack += [state.child(action) for action in state.legal_actions()[:3]]
        if state.is_player_node():
            seat = state.current_player()
            own = [each.action for each in state.full_history() if each.player == seat]
            known = (np.array(state.information_state_tensor()).tobytes(), own, state.legal_actions())
            assert seen.setdefault(state.information_state_string(), known) == known
    assert len({tensor for tensor, _, _ in seen.values()}) == len(seen) > 100
