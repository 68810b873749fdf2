"""The bots greedy, watcher and random choose as the rules define them."""

import random

import numpy as np
import pytest
from scipy import stats

import baraha
from referee import pass_123, players, thai_1234


def positions_1234(num_players, number):
    """The mover's observation, and the referee, at each moment of some hands."""
    rng = random.Random(num_players)
    env = baraha.env("1234", num_players=num_players)
    for _ in range(number):
        deck, styles = players.deck_1234(rng), rng.choices(players.STYLES_1234, k=num_players)
        hand = thai_1234.Hand(num_players, deck, 0)
        env.reset(options={"deck": deck, "dealer": 0})
        while not hand.over:
            yield env.observe(env.agent_selection), hand
            env.step(action := styles[hand.mover](hand, rng))
            hand.step(action)


def positions_123pass(num_players, styles):
    """Each seat's observation, the referee and the seat, at each moment of some rounds."""
    rng = random.Random(num_players)
    env = baraha.parallel_env("123pass", num_players=num_players, max_passes=8)
    for _ in range(20):
        deck = players.deck_123pass(num_players, 0, rng)
        round_ = pass_123.Round(num_players, deck, 0, max_passes=8)
        observations, _ = env.reset(options={"deck": deck, "dealer": 0})
        while env.agents:
            for seat, seen in enumerate(observations.values()):
                yield seen, round_, seat
            actions = [rng.choice(styles)(round_, seat, rng) for seat in range(num_players)]
            observations, *_ = env.step(dict(zip(env.agents, actions, strict=True)))
            round_.step(actions)


def assert_uniform_over(actions, bot, seen):
    expected = np.zeros(len(seen["action_mask"]))
    expected[actions] = 1 / len(actions)
    assert abs(bot.probabilities(seen["observation"][None], seen["action_mask"][None])[0] - expected).max() < 1e-6
    assert bot.act(seen) in actions


@pytest.mark.parametrize("num_players", [2, 5])
def test_1234_greedy(num_players):
    bot = baraha.load_bot("greedy", "1234", num_players=num_players, seed=0)
    for seen, hand in positions_1234(num_players, 100):
        assert_uniform_over([thai_1234.greedy(hand)], bot, seen)


def test_1234_random():
    bot = baraha.load_bot("random", "1234", seed=0)
    for seen, hand in positions_1234(4, 10):
        assert_uniform_over(hand.legal(hand.mover), bot, seen)


@pytest.mark.parametrize("num_players", [3, 13])
def test_123pass_greedy(num_players):
    bot = baraha.load_bot("greedy", "123pass", num_players=num_players, seed=0)
    for seen, round_, seat in positions_123pass(num_players, [players.collects]):
        assert_uniform_over(pass_123.greedy(round_, seat), bot, seen)


@pytest.mark.parametrize("num_players", [3, 13])
def test_123pass_watcher(num_players):
    bot = baraha.load_bot("watcher", "123pass", num_players=num_players, seed=0)
    for seen, round_, seat in positions_123pass(num_players, players.STYLES_123PASS):
        assert_uniform_over(pass_123.watcher(round_, seat), bot, seen)


def test_123pass_random():
    bot = baraha.load_bot("random", "123pass", seed=0)
    for seen, round_, seat in positions_123pass(4, players.STYLES_123PASS):
        assert_uniform_over(round_.legal(seat), bot, seen)


def test_the_watcher_is_refused_without_attention():
    with pytest.raises(ValueError, match="attention"):
        baraha.load_bot("watcher", "123pass", attention=False)


@pytest.mark.parametrize(("name", "actions"), [("greedy", [2, 3]), ("watcher", [6, 7]), ("random", list(range(8)))])
def test_choices_are_drawn_evenly(name, actions):
    env = baraha.parallel_env("123pass", num_players=3)
    seen = env.reset(options={"deck": list(range(12)), "dealer": 2})[0]["player_0"]  # two aces, a two and a three
    bot = baraha.load_bot(name, "123pass", num_players=3, seed=0)
    chosen = bot.act_batch(np.tile(seen["observation"], (4000, 1)), np.tile(seen["action_mask"], (4000, 1)))
    values, counts = np.unique(chosen, return_counts=True)
    assert values.tolist() == actions
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize(
    ("game", "name"), [("1234", "random"), ("1234", "greedy"), ("123pass", "greedy"), ("123pass", "watcher")]
)
def test_a_yardstick_is_legal_in_any_position_even_waiting_or_after_the_end(game, name):
    env, bot = baraha.parallel_env(game, num_players=3), baraha.load_bot(name, game, num_players=3, seed=0)
    anyone = baraha.load_bot("random", game, num_players=3, seed=0)
    for seed in range(15):
        observations, _ = env.reset(seed=seed)
        while env.agents:
            observations, *_ = env.step({agent: anyone.act(seen) for agent, seen in observations.items()})
            assert all(seen["action_mask"][bot.act(seen)] for seen in observations.values())
