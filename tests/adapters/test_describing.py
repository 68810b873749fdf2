"""Actions and observations in words, and arrays split into named fields."""

import numpy as np
import pytest

import baraha
from baraha.cards import parse_cards

SEVENS = {"deck": "7s 5s 7c 7h 5h 5d 7d 6d 6s 5c 6c 6h", "dealer": 2}


@pytest.fixture
def count_of_ten():
    """Seat 1 is to play, and holds Ac 2h 4h 6h Qs."""
    top = parse_cards("Ac 3c 2h 3d 4h 3h 6h 3s Qs 5c 10d")
    env = baraha.env("1234", 2)
    env.reset(options={"deck": [*top, *sorted(set(range(52)) - set(top))], "dealer": 0})
    return env


def test_an_action_is_told_for_the_agent_to_act_a_named_one_or_an_observation(count_of_ten):
    env = count_of_ten
    observation = env.observe("player_1")
    for whose in (None, "player_1", observation, observation["observation"], observation["observation"].astype("f4")):
        assert env.describe_action(np.int32(13), whose) == "raise to 12 with 2h 4h 6h"
    assert env.describe_action(44, "player_0") == "pass with 3d 3h 3s"
    assert baraha.batch("1234", 1).describe_action(31, observation) == "pass with Ac"


def test_an_observation_is_told_and_split(count_of_ten):
    observation = count_of_ten.observe("player_1")
    assert count_of_ten.describe_observation(observation).startswith("Count 10, stock 41\nYou hold Ac 2h 4h 6h Qs")
    fields = count_of_ten.split_observation(observation)
    assert (fields["count"], fields["stock"]) == (10, 41)
    assert fields["hand_rank"].argmax(axis=1).tolist() == [0, 1, 3, 5, 11]
    hands = count_of_ten.split_state(count_of_ten.state())["hands"]
    assert np.flatnonzero(hands[0]).tolist() == parse_cards("3c 3d 3h 3s 5c")


def test_words_use_the_ranks_of_a_fixed_deck():
    env = baraha.parallel_env("123pass", 3)
    observations, _ = env.reset(options=SEVENS)
    assert "You hold 5 7 7 7" in env.describe_observation(observations["player_0"])
    assert env.describe_action(4, "player_0") == "pass the 5 in slot 0 and watch the table"
    with pytest.raises(baraha.BarahaError, match="name one"):
        env.describe_action(4)


def test_in_the_aec_form_the_agent_to_act_moves_on_within_a_beat():
    env = baraha.env("123pass", 3)
    env.reset(options=SEVENS)
    env.step(0)
    assert env.describe_action(3) == "pass the 6 in slot 3 and look at the cards"


def test_a_batch_is_split_as_its_rows_are_and_no_value_is_lost(game):
    tables = baraha.batch(game, 6, seed=0)
    tables.reset()
    observations = tables.step(tables.sample()).observation
    fields, one = tables.split_observation(observations), tables.split_observation(observations[4, 0])
    for name, values in fields.items():
        np.testing.assert_array_equal(values[4, 0], one[name])
        assert not np.shares_memory(values, observations)
    for split, whole in ((fields, observations), (tables.split_state(tables.state()), tables.state())):
        assert sorted(np.concatenate([values.ravel() for values in split.values()])) == sorted(whole.ravel())


def test_every_legal_action_of_a_hand_has_words_of_its_own(game):
    env = baraha.env(game)
    env.reset(seed=2)
    bot = baraha.load_bot("greedy", game, seed=0)
    while not env.terminations["player_0"]:
        observation = env.observe(env.agent_selection)
        legal = np.flatnonzero(observation["action_mask"])
        assert len({env.describe_action(action) for action in legal}) == len(legal)
        assert "You hold" in env.describe_observation(observation)
        env.step(bot.act(observation))


def test_mistakes_are_named(game):
    env = baraha.parallel_env(game)
    with pytest.raises(baraha.BarahaError, match="reset"):
        env.describe_action(0)
    result = env.reset(seed=0)
    flat = result[0]["player_0"]["observation"]
    mistakes = [
        (result, "array of numbers"),
        (result[0], "key 'observation'"),
        (None, "array of numbers"),
        (flat[:-1], "shape"),
        (np.stack([flat, flat]), "shape"),
        (flat / 2, "not an observation"),
        (flat - 1, "not an observation"),
        (flat * np.nan, "not an observation"),
    ]
    for given, cause in mistakes:
        with pytest.raises(baraha.BarahaError, match=cause):
            env.describe_observation(given)
    with pytest.raises(baraha.BarahaError, match="last axis"):
        env.split_state(flat)
    with pytest.raises(baraha.BarahaError, match="an action must be"):
        env.describe_action(99, flat)
    with pytest.raises(baraha.BarahaError, match="unknown agent"):
        env.describe_action(0, "player_9")


def test_an_observation_from_a_larger_table_is_refused():
    observations, _ = baraha.parallel_env("123pass", 13).reset(seed=0)
    with pytest.raises(baraha.BarahaError, match="with 3 players"):
        baraha.env("123pass", 3).describe_observation(observations["player_0"])
