"""Each argument of the environments, and of a game of one's own, does what it says or is refused."""

import copy
import dataclasses
import pickle

import gymnasium
import numpy as np
import pytest
import supersuit

import baraha
import baraha.games
from baraha import BarahaError
from baraha.authoring import Field, Layout, Options
from baraha.games import find_game

SEVENS = "7s 5s 7c 7h 5h 5d 7d 6d 6s 5c 6c 6h"
KINGS = "Ks Js Kc Kh Jh Jd Kd Qd Qs Jc Qc Qh"
FORMS = {
    "env": lambda: baraha.env("123pass", 3),
    "parallel_env": lambda: baraha.parallel_env("123pass", 3),
    "gym_env": lambda: baraha.gym_env("123pass", 3),
    "vector": lambda: gymnasium.make_vec("baraha/123pass-v0", 2, num_players=3, seat=0),
}
every_form = pytest.mark.parametrize("make", FORMS.values(), ids=FORMS)


@every_form
def test_the_keys_of_a_fixed_deal_may_be_in_any_letter_case(make):
    plain, respelled = make(), make()
    plain.reset(seed=0, options={"deck": SEVENS, "dealer": 2})
    respelled.reset(seed=0, options={"Deck": SEVENS, "DEALER": 2})
    assert np.array_equal(respelled.state(), plain.state())


@every_form
@pytest.mark.parametrize("key", ["decks", "dealers", "seed", "num_players", "max_passes", "opponents"])
def test_a_reset_option_that_could_do_nothing_is_refused(make, key):
    with pytest.raises(BarahaError, match=f"cannot set {key}"):
        make().reset(options={key: 3})


@pytest.mark.parametrize("deck", [set(range(12)), dict.fromkeys(range(12), 0)], ids=["set", "dict"])
def test_a_deck_without_an_order_is_refused(deck):
    with pytest.raises(BarahaError, match="list"):
        baraha.env("123pass", 3).reset(options={"deck": deck})


@pytest.mark.parametrize("ranks", [{1: 4, 2: 2, 3: 1}, b"\x01\x02\x03", np.array(3)], ids=["dict", "bytes", "scalar"])
def test_ranks_are_a_list_or_a_text(ranks):
    with pytest.raises(BarahaError, match="ranks must be a list"):
        baraha.env("123pass", 3, ranks=ranks)


def test_a_batch_names_the_cards_of_its_fixed_decks_until_it_is_reset():
    tables = baraha.batch("123pass", 2, 3)
    step = tables.reset(decks=[SEVENS] * 2, dealers=[2, 2])
    for batch in (tables, tables.take([1]), tables.redealt(seat=0)):
        assert "You hold 5 7 7 7" in batch.describe_observation(step.observation[0, 0])
    tables.reset()
    assert "You hold A 3 3 3" in tables.describe_observation(step.observation[0, 0])


def test_a_vector_names_the_cards_of_its_fixed_deck_in_later_hands_too():
    vector = FORMS["vector"]()
    observations, infos = vector.reset(seed=0, options={"deck": SEVENS, "dealer": 2})
    for _ in range(35):  # past the end of the first hand
        assert "You hold 5 7 7 7" in vector.describe_observation(observations[0])
        infos = vector.step(infos["action_mask"].argmax(axis=1))[-1]


def test_words_are_refused_where_tables_hold_different_cards():
    tables = baraha.batch("123pass", 2, 3)
    step = tables.reset(decks=[SEVENS, KINGS], dealers=[2, 2])
    with pytest.raises(BarahaError, match="different cards"):
        tables.describe_observation(step.observation[1, 0])
    assert "You hold J K K K" in tables.take([1]).describe_observation(step.observation[1, 0])


def test_supersuit_deals_each_copy_of_a_reset_environment_its_own_hands():
    table = baraha.parallel_env("1234", num_players=2)
    table.reset(seed=0)  # as in PettingZoo's tutorial for Stable-Baselines3
    tables = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(table), 8)
    unseeded, seeded, again = (tables.reset(seed=seed)[0]["observation"].reshape(8, -1) for seed in (None, 1, 1))
    assert len(np.unique(unseeded, axis=0)) == 8
    assert np.array_equal(seeded, again)


def test_a_copy_of_an_unplayed_hand_and_a_pickle_that_plays_it_go_on_to_the_same_deals():
    env = baraha.env("1234")
    env.reset(seed=0)
    copies, thawed = [env.copy(), copy.deepcopy(env)], pickle.loads(pickle.dumps(env))
    thawed.step(thawed.last()[0]["action_mask"].argmax())
    for table in (env, *copies, thawed):
        table.reset()
        assert np.array_equal(table.state(), env.state())


@pytest.fixture
def no_registered_games(monkeypatch):
    monkeypatch.setattr(baraha.games, "_registered", {})


@pytest.mark.parametrize("changes", [{"yardsticks": {}}, {"name": "1234-tiny"}], ids=["game", "short deck"])
def test_a_game_cannot_be_registered_under_a_built_in_name(no_registered_games, changes):
    baraha.register_game(find_game("1234"))
    with pytest.raises(BarahaError, match="built-in"):
        baraha.register_game(dataclasses.replace(find_game("1234"), **changes))


def test_a_game_that_is_registered_again_is_replaced_in_every_registry(no_registered_games):
    first = dataclasses.replace(find_game("1234"), name="twice")
    second = dataclasses.replace(first, yardsticks={"bold": first.yardsticks["greedy"]})
    baraha.register_game(first)
    baraha.register_game(second)
    assert find_game("twice") is second
    assert gymnasium.make("baraha/twice-v0", opponents="bold").metadata["name"] == "twice-v0"


class Unsorted(Options):
    def cards(self):
        return 51, 43, 47


def unmarked(table, seat):
    return 0.0


def test_mistakes_in_a_game_are_named():
    game = find_game("1234")
    field = Field("card", (2,), 1, "")
    mistakes = {
        "unmarked of 1234 must be marked with @rule": {"rules": game.rules._replace(reward=unmarked)},
        "another name": {"yardsticks": {"random": game.yardsticks["greedy"]}},
        "same name": {"state": Layout(field, field)},
        "must be Search": {"search": game.search.determinize},
        "ascending order": {"options": Unsorted},
    }
    for cause, changes in mistakes.items():
        with pytest.raises(BarahaError, match=cause):
            baraha.env(dataclasses.replace(game, **changes))
