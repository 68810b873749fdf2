"""What holds for any seed, table and hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import baraha
from referee.cards import RANKS, rank, suit
from referee.thai_1234 import Hand
from referee.views import legal, snapshot

quick = settings(derandomize=True, database=None, deadline=None, max_examples=40)
seeds = st.integers(0, 2**64 - 1)
tables = st.tuples(st.just("1234"), st.integers(2, 5)) | st.tuples(st.just("123pass"), st.integers(3, 13))


@quick
@given(tables, seeds)
def test_observations_stay_in_their_space_and_rewards_add_up(table, seed):
    game, num_players = table
    space = baraha.env(game).observation_space("player_0")["observation"]
    batch = baraha.batch(game, num_tables=16, num_players=num_players, seed=seed, final_observation=True)
    batch.reset()
    for _ in range(40):
        step = batch.step(batch.sample())
        for observations in (step.observation, step.final_observation):
            assert ((space.low <= observations) & (observations <= space.high)).all()
        nobody_safe = (step.reward == -1).all(axis=1)
        assert (nobody_safe | (abs(step.reward.sum(axis=1)) < 1e-5)).all()


@quick
@given(tables, seeds)
def test_an_environment_plays_like_the_first_table_of_a_batch(table, seed):
    game, num_players = table
    batch, env = baraha.batch(game, 3, num_players, seed=seed), baraha.parallel_env(game, num_players)
    step, (observations, _) = batch.reset(), env.reset(seed=seed)
    for _ in range(35):
        agents, actions = [f"player_{seat}" for seat in step.seat[0]], batch.sample()
        assert np.array_equal([observations[agent]["observation"] for agent in agents], step.observation[0])
        step = batch.step(actions)
        observations, rewards, *_ = env.step(dict(zip(agents, actions[0], strict=True)))
        assert list(rewards.values()) == pytest.approx(step.reward[0].tolist())
        if step.done[0]:
            observations, _ = env.reset()


@quick
@given(st.permutations(range(52)), st.integers(2, 5))
def test_the_opening_mask_of_any_deck(deck, num_players):
    env, hand = baraha.env("1234", num_players), Hand(num_players, deck, 0)
    env.reset(options={"deck": deck, "dealer": 0})
    assert legal(env.observe("player_1")) == hand.legal(1)


@quick
@given(
    st.permutations(range(52)),
    st.sampled_from(["cdhs", "CDHS", "♣♦♥♠"]),
    st.sampled_from(["10", "T", "t"]),
    st.booleans(),
)
def test_typed_cards_deal_as_their_numbers_do(deck, suits, ten, lower_case):
    ranks = [ten if name == "10" else name.lower() if lower_case else name for name in RANKS]
    snapshots = []
    for cards in (deck, np.array(deck), [ranks[rank(card) - 1] + suits[suit(card)] for card in deck]):
        env = baraha.env("1234", num_players=5)
        env.reset(options={"deck": cards, "dealer": 0})
        snapshots.append(snapshot(env))
    assert snapshots[0] == snapshots[1] == snapshots[2]
