"""Both games keep OpenSpiel's contracts."""

import dataclasses
import itertools
import pickle
import random
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from absl import flags
from open_spiel.python.algorithms import exploitability, generate_playthrough
from open_spiel.python.observation import make_observation

import baraha
import baraha.openspiel
from baraha.cards import parse_cards

DECK = {"players": 2, "ranks": "A 2 3", "suits": 2, "hand_size": 2}


def dealt(name, parameters):
    state, generator = pyspiel.load_game(name, parameters).new_initial_state(), random.Random(0)
    while state.is_chance_node():
        state.apply_action(generator.choice(state.legal_actions()))
    return state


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


@pytest.mark.parametrize("name", ["baraha_1234", "baraha_123pass"])
def test_a_playthrough_is_as_it_was_recorded(name):
    """To record one afresh, use OpenSpiel's `generate_playthrough.update_path`."""
    flags.FLAGS.mark_as_parsed()
    recorded, replayed = generate_playthrough.replay(str(Path(__file__).with_name("playthroughs") / f"{name}.txt"))
    assert replayed == recorded
    assert "PublicObservationString" in recorded


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        *(("baraha_1234", DECK | {"ranks": ranks}) for ranks in ("A,2,3", "a, 2 ,3", " 1 2\t3\n", "10,j,Q")),
        ("baraha_1234", {"players": 2, "ranks": "5", "hand_size": 1}),
        ("baraha_1234", {"ranks": ""}),
        ("baraha_123pass", {"players": 3, "ranks": "J,Q,K", "attention": False, "max_passes": 0}),
        ("baraha_123pass", {"watching_median": 0.001, "looking_median": 1000.0, "reaction_sigma": 0.0}),
    ],
)
def test_every_spelling_of_a_parameter_is_serialised(name, parameters):
    state = dealt(name, parameters)
    game = state.get_game()
    read_game, read_state = pyspiel.deserialize_game_and_state(pyspiel.serialize_game_and_state(game, state))
    assert read_state.information_state_string(0) == state.information_state_string(0)
    for twin in (read_game, pyspiel.load_game(str(game)), pickle.loads(pickle.dumps(state)).get_game()):
        assert (twin.num_players(), twin.setup.options) == (game.num_players(), game.setup.options)


def test_a_simultaneous_node_asks_for_a_seat():
    state = dealt("baraha_123pass", {"players": 3})
    with pytest.raises(baraha.BarahaError, match=r"all seats act at once.*legal_actions\(0\)"):
        state.legal_actions()
    with pytest.raises(baraha.BarahaError, match="apply_actions"):
        state.apply_action(0)
    assert state.string_to_action(1, state.action_to_string(1, 5)) == 5


@pytest.mark.parametrize(("name", "parameters"), [("baraha_1234", DECK), ("baraha_123pass", {"players": 3})])
def test_each_kind_of_observer_shows_just_what_it_names(name, parameters):
    state = dealt(name, parameters)
    privates = pyspiel.PrivateInfoType
    hands = {privates.NONE: [], privates.SINGLE_PLAYER: [1], privates.ALL_PLAYERS: list(range(state.num_players()))}
    for public, recall, private in itertools.product((False, True), (False, True), hands):
        kind = pyspiel.IIGObservationType(public_info=public, perfect_recall=recall, private_info=private)
        observer = make_observation(state.get_game(), kind)
        observer.set_from(state, 1)
        if "events" in observer.dict:
            lines = [line.split() for line in observer.string_from(state, 1).splitlines() if "player_" not in line]
            assert [int(line[0]) for line in lines if line[1] == "dealt"] == hands[private]
            assert any(line[1] == "deal" for line in lines) == public
            assert observer.dict["events"].any(axis=1).sum() == len(lines)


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
    seen, stack = {}, [pyspiel.load_game("baraha_1234", DECK).new_initial_state()]
    while stack:
        state = stack.pop()
        stack += [state.child(action) for action in state.legal_actions()[:3]]
        if state.is_player_node():
            seat = state.current_player()
            own = [step.action for step in state.full_history() if step.player == seat]
            known = (np.array(state.information_state_tensor()).tobytes(), own, state.legal_actions())
            assert seen.setdefault(state.information_state_string(), known) == known
    assert len({tensor for tensor, _, _ in seen.values()}) == len(seen) > 100


def test_a_game_from_outside_the_package_is_registered_by_one_call(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    from kuhn_poker import GAME

    with pytest.raises(baraha.BarahaError, match="extensive_form"):
        baraha.openspiel.register(dataclasses.replace(GAME, extensive_form=None))
    game = pyspiel.load_game(baraha.openspiel.register(GAME))
    pyspiel.random_sim_test(game, num_sims=5, serialize=True, verbose=False)
    assert exploitability.exploitability(game, baraha.openspiel.policy("random", game)) == pytest.approx(11 / 24)
