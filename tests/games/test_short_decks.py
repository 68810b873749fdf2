"""Short decks agree with the referee, and work wherever a game does."""

import random
from functools import partial

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo import test as checks

import baraha
from baraha.games.thai_1234.observation import OBSERVATION, STATE
from referee import players
from referee.fields import named, observation_1234, state_1234
from referee.thai_1234 import Hand
from referee.views import legal

NAMED = {
    "1234-tiny": ([1, 2, 3, 4], 2, 2),
    "1234-small": ([1, 2, 3], 3, 3),
    "1234-medium": ([1, 3, 5, 8, 11], 2, 3),
    "1234-large": ([1, 2, 3, 4, 5, 6], 2, 2),
}


def cards_of(ranks, suits):
    return [4 * (rank - 1) + suit for rank in sorted(ranks) for suit in range(suits)]


def play_beside_the_referee(env, cards, hand_size, rng):
    seats = len(env.possible_agents)
    deck, dealer = rng.sample(cards, len(cards)), rng.randrange(seats)
    hand, styles = Hand(seats, deck, dealer, hand_size), rng.choices(players.STYLES_1234, k=seats)
    env.reset(options={"deck": deck, "dealer": dealer})
    while True:
        for seat, agent in enumerate(env.possible_agents):
            seen = env.observe(agent)
            assert env.observation_space(agent).contains(seen)
            assert named(OBSERVATION, seen["observation"]) == observation_1234(hand, seat)
            assert legal(seen) == hand.legal(seat)
        assert named(STATE, env.state()) == state_1234(hand)
        assert list(env.rewards.values()) == pytest.approx(hand.rewards())
        if hand.over:
            return
        env.step(action := styles[hand.mover](hand, rng))
        hand.step(action)


@pytest.mark.parametrize("name", NAMED)
def test_the_named_decks_agree_with_the_referee(name):
    (ranks, suits, hand_size), rng, env = NAMED[name], random.Random(0), baraha.env(name, on_illegal="raise")
    assert len(env.possible_agents) == 2
    for _ in range(60):
        play_beside_the_referee(env, cards_of(ranks, suits), hand_size, rng)


@settings(max_examples=60)
@given(st.sets(st.integers(1, 13), min_size=1), st.integers(1, 4), st.integers(1, 5), st.integers(2, 5), st.randoms())
def test_any_deck_agrees_with_the_referee_or_is_refused_as_too_short(ranks, suits, hand_size, seats, rng):
    make = partial(baraha.env, "1234", seats, ranks=list(ranks), suits=suits, hand_size=hand_size, on_illegal="raise")
    if len(ranks) * suits < seats * hand_size + 2:
        with pytest.raises(baraha.BarahaError, match="too short"):
            make()
    else:
        play_beside_the_referee(make(), cards_of(ranks, suits), hand_size, random.Random(rng.random()))


def test_the_defaults_spelt_out_deal_the_full_game():
    plain, spelt = (
        baraha.batch("1234", 50, seed=3),
        baraha.batch("1234", 50, seed=3, ranks=range(1, 14), suits=4, hand_size=5),
    )
    np.testing.assert_array_equal(plain.reset().observation, spelt.reset().observation)


@pytest.mark.parametrize("name", NAMED)
def test_a_shuffle_deals_each_of_the_decks_cards_evenly_and_no_other(name):
    tables = baraha.batch(name, 20_000, seed=0)
    tables.reset()
    held, cards = STATE.split(tables.state())["hands"][:, 0].mean(axis=0), cards_of(*NAMED[name][:2])
    assert np.flatnonzero(held).tolist() == cards
    assert held[cards] == pytest.approx(NAMED[name][2] / len(cards), abs=0.015)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"suits": 5}, "suits"), ({"hand_size": 0}, "hand_size"), ({"ranks": "A A 2"}, "rank"), ({"ranks": "A X"}, "X")],
)
def test_an_impossible_option_is_named(options, cause):
    with pytest.raises(baraha.BarahaError, match=cause):
        baraha.env("1234", 2, **options)


@pytest.mark.filterwarnings("ignore:.*Such hands are forfeited")
def test_every_adapter_takes_a_short_deck():
    checks.api_test(baraha.env("1234-small"), num_cycles=20)
    checks.parallel_api_test(baraha.parallel_env("1234-medium"), num_cycles=20)
    for env in (
        gymnasium.make("baraha/1234-small-v0"),
        gymnasium.make("baraha/1234-v0", num_players=2, ranks="A 2 3", suits=3, hand_size=3),
    ):
        assert env.reset(seed=0)[0][OBSERVATION.at.stock] <= 2
    vector = gymnasium.make_vec("baraha/1234-tiny-v0", 8)
    assert (vector.reset(seed=0)[0][:, OBSERVATION.at.stock] <= 3).all()


def test_search_the_arena_and_replays_take_a_short_deck(tmp_path):
    result = baraha.evaluate("1234-medium", ["search:50", "random"], hands=400, seed=0, replays=tmp_path).to_dict()
    assert result["game"] == "1234-v0"
    assert result["options"] == {"ranks": [1, 3, 5, 8, 11], "suits": 2, "hand_size": 3}
    assert result["bots"][0]["reward_interval"][0] > 0
    replay = baraha.load_replay(min(tmp_path.iterdir()))
    assert replay.decisions[0].observation[OBSERVATION.at.stock] == 3
