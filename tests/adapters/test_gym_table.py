"""One learner among bots, at one table."""

import copy
import dataclasses
import pickle

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env

import baraha
from baraha.adapters.gymnasium import register_ids
from baraha.games import find_game
from learners import OPENER_DROPS, Counter, Lowest, assert_mean_is_zero, lowest_legal, payoffs


def play(env, act=None):
    """Each step's result, to the end of the hand."""
    steps = []
    while not (steps and steps[-1][2]):
        observation, mask = steps[-1][0] if steps else None, env.get_wrapper_attr("action_masks")()
        steps.append(env.step(act(observation, mask) if act else lowest_legal(mask)))
    return steps


def trace(env):
    return [(step[0].tobytes(), step[1]) for step in play(env)]


@pytest.mark.filterwarnings("ignore:.*forfeited")
@pytest.mark.parametrize("opponents", ["greedy", "random"])
def test_gymnasium_s_own_check_passes(game, opponents):
    check_env(gymnasium.make(f"baraha:baraha/{game}-v0", num_players=3, opponents=opponents), skip_render_check=False)


def test_recorded_returns_are_the_engine_s_payoffs(game):
    env = gymnasium.wrappers.RecordEpisodeStatistics(baraha.gym_env(game, opponents=[Counter(), Lowest(), Counter()]))
    seats, returns = [], []
    for hand in range(20):
        seats.append(env.reset(seed=None if hand else 3)[1]["seat"])
        steps = play(env)
        assert not any(step[1] for step in steps[:-1])
        returns.append(steps[-1][4]["episode"]["r"])
    assert set(seats) == {0, 1, 2, 3}
    assert returns == payoffs(game, 4, 3, 20, seats, lambda place: Counter() if place % 2 else Lowest())


def test_greedy_among_greedy_gains_nothing():
    env, bot, returns = baraha.gym_env("1234"), baraha.load_bot("greedy", "1234"), []
    for hand in range(1000):
        (observation, info), done = env.reset(seed=None if hand else 0), False
        while not done:
            action = bot.act({"observation": observation, "action_mask": info["action_mask"]})
            observation, reward, done, _, info = env.step(action)
        returns.append(reward)
    assert_mean_is_zero(np.array(returns))


def test_a_hand_that_ends_before_the_first_turn_is_one_wait_and_is_paid_once():
    env = baraha.gym_env("1234", 2, seat=0)
    _, info = env.reset(options=OPENER_DROPS)
    assert np.flatnonzero(info["action_mask"]).tolist() == [67]
    assert env.step(67)[1:4] == (1.0, True, False)
    assert env.step(67)[1:4] == (0.0, True, False)


def test_a_masked_action_forfeits_or_raises(game):
    env = baraha.gym_env(game, on_illegal="raise")
    masked = env.reset(seed=1)[1]["action_mask"].argmin()
    before = env.copy()
    for action in (masked, -1, 68, 3.5, "3", None):
        with pytest.raises(baraha.BarahaError):
            env.step(action)
    assert trace(env) == trace(before)

    env = baraha.gym_env(game)
    env.reset(seed=1)
    with pytest.warns(UserWarning, match="forfeited"):
        _, reward, done, _, info = env.step(masked)
    assert (reward, done, info["illegal_action"]) == (-1, True, True)
    assert not env.reset()[1]["illegal_action"]


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"opponents": ["greedy"] * 2}, "list of 3"),
        ({"opponents": "nobody"}, "unknown bot"),
        ({"opponents": None}, "object with act"),
        ({"seat": 4}, "seat must be from 0 to 3"),
        ({"attention": False}, "unknown keyword"),
    ],
)
def test_bad_keywords_are_refused(keywords, cause):
    for make in (lambda: baraha.gym_env("1234", **keywords), lambda: gymnasium.make_vec("baraha/1234-v0", **keywords)):
        with pytest.raises(baraha.BarahaError, match=cause):
            make()


def test_an_opponent_s_illegal_move_is_named_and_ends_the_hand():
    class Cheat:
        def act(self, observation):
            return 8

    env = baraha.gym_env("123pass", opponents=Cheat())
    with pytest.raises(baraha.BarahaError, match="call reset"):
        env.step(0)
    env.reset(seed=0)
    with pytest.raises(baraha.BarahaError, match="'Cheat' played illegally"):
        env.step(0)
    with pytest.raises(baraha.BarahaError, match="call reset"):
        env.step(0)


def test_seeding_leaves_the_user_s_own_bot_alone():
    bot, twin = (baraha.load_bot("random", "123pass", seed=5) for _ in range(2))
    env = baraha.gym_env("123pass", opponents=bot)
    observation, info = env.reset(seed=0)
    play(env)
    batch = np.tile(observation, (20, 1)), np.tile(info["action_mask"], (20, 1))
    assert (bot.act_batch(*batch) == twin.act_batch(*batch)).all()


def test_copies_go_on_alike(game):
    env = baraha.gym_env(game, opponents=["random", Counter(), "greedy"])
    env.reset(seed=2)
    env.step(lowest_legal(env.action_masks()))
    futures = []
    for each in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        futures.append((trace(each), each.reset()[0].tobytes(), trace(each)))
    assert futures[0] == futures[1] == futures[2]


def test_a_redealt_copy_keeps_what_the_learner_knows_and_opponents_recall_the_new_hand(game):
    class Diarist(Lowest):
        def reset(self):
            self.seen = []

        def act(self, observation):
            self.seen.append(observation["observation"].tobytes())
            return super().act(observation)

    env = baraha.gym_env(game, opponents=Diarist(), seat=0)
    env.reset(seed=4, options={"dealer": 0})
    env.step(lowest_legal(env.action_masks()))
    guess = env.redealt(seed=0)
    assert guess.history() == env.history()
    assert guess.describe_action(0) == env.describe_action(0)
    assert (guess.state() != env.state()).any()
    real, guessed = (
        [copy.target.seen for copy in table._seating.players[0]._states[0] if copy] for table in (env, guess)
    )
    assert list(map(len, real)) == list(map(len, guessed))
    assert real != guessed


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="older versions of PettingZoo have no registry")
def test_the_ids_make_every_form(game):
    name = f"baraha/{game}-v0"
    assert pettingzoo.make("aec", name, num_players=3).possible_agents == ["player_0", "player_1", "player_2"]
    assert isinstance(pettingzoo.make("parallel", name), pettingzoo.ParallelEnv)
    env = gymnasium.make(name, render_mode="ansi_list")
    env.reset(seed=0)
    assert "player_0" in env.render()[0]


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="older versions of PettingZoo have no registry")
def test_an_added_game_gets_ids_even_where_pettingzoo_has_no_registry(monkeypatch):
    monkeypatch.setattr(baraha.games, "_registered", {})
    baraha.register_game(dataclasses.replace(find_game("1234"), name="again"))
    assert pettingzoo.make("aec", "baraha/again-v0").metadata["name"] == "again-v0"
    monkeypatch.delattr(pettingzoo, "register")
    register_ids(dataclasses.replace(find_game("1234"), name="again", version=1))
    assert gymnasium.make("baraha/again-v1").metadata["name"] == "again-v1"
    for version in (0, 1):
        del gymnasium.registry[f"baraha/again-v{version}"]
