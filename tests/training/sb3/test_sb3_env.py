"""The Stable-Baselines3 environment, under SB3's own wrappers and checks."""

import copy
import pickle
from functools import partial

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

import baraha
from baraha_training.sb3 import vec_env
from learners import OPENER_DROPS, Counter, Lowest, assert_mean_is_zero, first_returns, lowest_legal, payoffs


def run(env, steps):
    return [env.step(lowest_legal(get_action_masks(env))) for _ in range(steps)]


def at_table_0(steps):
    return [
        (seen[0].tobytes(), rewards[0], done[0], np.asarray(infos[0].get("terminal_observation", 0)).tobytes())
        for seen, rewards, done, infos in steps
    ]


@pytest.mark.filterwarnings("ignore:.*forfeited")
def test_sb3_s_own_check_passes(game):
    check_env(baraha.gym_env(game))


def test_table_0_plays_as_sb3_s_own_vector_of_single_tables_does(game):
    native, stock = (
        vec_env(game, 3, opponents=Counter()),
        DummyVecEnv([partial(baraha.gym_env, game, opponents=Counter())]),
    )
    for env in (native, stock):
        env.seed(5)
        env.reset()
    assert at_table_0(run(native, 90)) == at_table_0(run(stock, 90))


def test_single_tables_work_in_spawned_processes():
    spawned = VecMonitor(SubprocVecEnv([partial(baraha.gym_env, "1234")], start_method="spawn"))
    native = vec_env("1234", 1, seed=5)
    spawned.seed(5)
    try:
        assert (spawned.reset() == native.reset()).all()
        assert at_table_0(run(spawned, 40)) == at_table_0(run(native, 40))
    finally:
        spawned.close()


def test_the_monitor_records_the_engine_s_payoffs(game):
    env = VecMonitor(vec_env(game, 2, opponents=Lowest(), seat=1, seed=8))
    env.reset()
    returns = [infos[0]["episode"]["r"] for _, _, done, infos in run(env, 200) if done[0]]
    assert len(returns) >= 4
    assert returns == payoffs(game, 4, 8, len(returns), [1] * len(returns), lambda place: Lowest())


def test_greedy_among_greedy_gains_nothing():
    env, bot = vec_env("1234", 1024, seed=1), baraha.load_bot("greedy", "1234")
    seen = [env.reset()]

    def step():
        seen[0], rewards, done, _ = env.step(bot.act_batch(seen[0], env.action_masks()))
        return rewards, done

    assert_mean_is_zero(first_returns(step, 1024, 20))


def test_seeds_and_options_apply_at_the_next_reset_only():
    env = vec_env("1234", 2, 2, seat=0, seed=0)
    env.set_options([{}, OPENER_DROPS])
    first = env.reset()
    assert [info["action_mask"][67] for info in env.reset_infos] == [0, 1]
    _, rewards, done, infos = run(env, 1)[0]
    assert (rewards[1], done[1]) == (1, True)
    assert (infos[1]["terminal_observation"] == first[1]).all()
    assert (infos[1]["action_mask"] == env.env_method("action_masks", indices=1)[0]).all()
    assert (env.reset() != first).any(axis=1).all()
    env.seed(0)
    assert (env.reset()[0] == first[0]).all()


def test_copies_go_on_alike(game):
    env = vec_env(game, 2, opponents="random", seed=0)
    env.reset()
    run(env, 3)
    futures = [at_table_0(run(each, 50)) for each in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env)]
    assert futures[0] == futures[1] == futures[2]


def test_the_tables_are_drawn_side_by_side():
    env = vec_env("1234", 2, render_mode="rgb_array", seed=0)
    env.reset()
    assert env.render().size == 2 * env.get_images()[0].size


def test_maskable_ppo_trains_and_its_evaluations_record_the_engine_s_payoffs(tmp_path):
    model = MaskablePPO("MlpPolicy", VecMonitor(vec_env("1234", 8, on_illegal="raise")), n_steps=8, n_epochs=1, seed=0)
    judged = VecMonitor(vec_env("1234", 1, seat=0, seed=3, on_illegal="raise"))
    callback = MaskableEvalCallback(judged, n_eval_episodes=8, eval_freq=8, log_path=str(tmp_path), verbose=0)
    untrained = copy.deepcopy(model.policy)
    model.learn(64, callback)

    class Learner:
        def act(self, seen):
            return untrained.predict(seen["observation"], deterministic=True, action_masks=seen["action_mask"])[0]

    expected = payoffs(
        "1234", 4, 3, 8, [0] * 8, lambda place: baraha.load_bot("greedy", "1234") if place else Learner()
    )
    assert callback.evaluations_results == [expected]
