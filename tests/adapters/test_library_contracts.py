"""What other libraries rely on and their own checks miss, and the promises that every form of a table keeps."""

import copy
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from pettingzoo.utils.conversions import aec_to_parallel
from sb3_contrib import MaskablePPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

import baraha
from baraha_training.run.learner import Learner
from baraha_training.sb3 import vec_env
from learners import OPENER_DROPS, lowest_legal
from runs import tiny_recipe


def make_vec(game, **keywords):
    return gymnasium.make_vec(f"baraha/{game}-v0", 2, **keywords)


FORMS = {
    "parallel": baraha.parallel_env,
    "gym": baraha.gym_env,
    "vector": make_vec,
    "sb3": partial(vec_env, num_envs=2),
}


def reset(env):
    if hasattr(env, "seed"):
        env.seed(2)
        return env.reset()
    return env.reset(seed=2)


def step(env):
    if hasattr(env, "agents"):
        return env.step({agent: lowest_legal(env.observe(agent)["action_mask"]) for agent in env.agents})
    return env.step(lowest_legal(env.action_masks()))


def arrays_in(told):
    if isinstance(told, dict | list | tuple):
        return [array for each in (told.values() if isinstance(told, dict) else told) for array in arrays_in(each)]
    return [told] if isinstance(told, np.ndarray) else []


@pytest.mark.parametrize("form", FORMS)
def test_what_is_returned_may_be_kept_or_overwritten(game, form):
    kept_from, spoilt = FORMS[form](game), FORMS[form](game)
    kept, originals = [], []
    for act in (reset, step, step, step):
        kept.append(act(kept_from))
        originals.append(copy.deepcopy(kept[-1]))
        told = act(spoilt)
        assert data_equivalence(told, kept[-1], exact=True)
        for array in arrays_in(told):
            array[...] = 1
    assert data_equivalence(kept, originals, exact=True)


@pytest.mark.parametrize("mode", ["ansi", "human", "rgb_array"])
@pytest.mark.parametrize("form", ["aec", *FORMS])
def test_every_render_mode_shows_the_table_with_no_display(game, form, mode, monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    env = FORMS.get(form, baraha.env)(game, render_mode=mode)
    reset(env)
    frame = env.env_method("render") if form == "sb3" else env.render()
    if mode == "rgb_array":
        assert len(np.unique(np.asarray(frame)[..., ::8, ::8, 0])) > 20
    else:
        assert "player_3" in (capsys.readouterr().out if mode == "human" else str(frame))
    env.close()


def test_a_learner_s_action_may_be_any_kind_of_integer():
    env = baraha.gym_env("123pass")
    reset(env)
    plain, *others = (env.copy().step(kind(3)) for kind in (int, np.int32, np.uint8, np.array))
    assert all(data_equivalence(other, plain, exact=True) for other in others)


@pytest.mark.parametrize("form", ["vector", "sb3"])
def test_actions_of_the_wrong_shape_or_type_move_no_table(game, form):
    env = FORMS[form](game)
    reset(env)
    twin, good = env.copy(), lowest_legal(env.action_masks())
    for actions in (good[:1], good[:, None], good[0], good.astype(float), good.astype(bool), [good[0], 68]):
        with pytest.raises(baraha.BarahaError, match="must"):
            env.step(actions)
    assert data_equivalence(step(env), step(twin), exact=True)


@pytest.mark.parametrize(
    ("game", "players", "deal"),
    [
        ("1234", 5, None),
        ("1234", 2, OPENER_DROPS),
        ("123pass", 13, None),
        ("123pass", 3, {"deck": "Ac 2c 3c Ad 2d 3d Ah 2h 3h As 2s 3s", "dealer": 2}),
    ],
)
def test_pettingzoo_gets_its_types_and_its_seed_under_legal_play(game, players, deal):
    def play():
        env, states = baraha.parallel_env(game, players, on_illegal="raise"), []
        observations, _ = env.reset(seed=1, options=deal)
        assert env.agents == env.possible_agents
        while env.agents:
            states.append(env.state())
            assert states[-1] in env.state_space
            for agent, seen in observations.items():
                assert env.observation_space(agent) is env.observation_space(agent)
                assert seen in env.observation_space(agent)
                assert seen["action_mask"].dtype == np.int8 and set(seen["action_mask"]) == {0, 1}
            observations, _, terminations, truncations, _ = step(env)
            assert {type(flag) for flag in [*terminations.values(), *truncations.values()]} == {bool}
        return states

    assert np.array_equal(play(), play())
    env = baraha.env(game, players)
    env.reset(seed=1, options=deal)
    assert all(flag is False for flag in [*env.terminations.values(), *env.truncations.values()])


def test_gymnasium_s_vector_is_native_and_declares_how_it_resets(game):
    env = make_vec(game)
    assert (env.num_envs, isinstance(env, SyncVectorEnv)) == (2, False)
    assert env.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert all(make_vec(game, autoreset_mode=mode).metadata["autoreset_mode"] is mode for mode in AutoresetMode)


@pytest.mark.parametrize("form", ["gym", "vector"])
def test_a_learner_s_infos_are_numeric_with_the_same_keys_from_reset_on(game, form):
    env = FORMS[form](game)
    infos = [reset(env)[1], *(step(env)[4] for _ in range(50))]
    assert all(info.keys() == infos[0].keys() for info in infos)
    assert {np.asarray(value).dtype.kind for info in infos for value in info.values()} <= set("biu")


def test_sb3_finds_the_masks_and_an_evaluation_that_ignores_them_is_warned():
    env = VecMonitor(vec_env("1234", 2, seed=0))
    env.reset()
    assert env.has_attr("action_masks")
    assert np.array_equal(np.stack(env.env_method("action_masks")), env.unwrapped.action_masks())
    with pytest.warns(UserWarning, match="forfeited"):
        rewards, _ = evaluate_policy(MaskablePPO("MlpPolicy", env, seed=0), env, 4, return_episode_rewards=True)
    assert -1 in rewards


@pytest.mark.filterwarnings("ignore:.*forfeited")
@pytest.mark.parametrize("offenders", [[0], [1], [3], [0, 2]])
def test_a_forfeit_through_aec_to_parallel_pays_as_the_parallel_form_does(offenders):
    actions, outcomes = {f"player_{seat}": 8 if seat in offenders else 0 for seat in range(4)}, []
    for env in (aec_to_parallel(baraha.env("123pass")), baraha.parallel_env("123pass")):
        env.reset(seed=0)
        outcomes.append((*map(dict, env.step(actions)[1:]), env.agents))
    assert outcomes[0] == outcomes[1]
    assert list(outcomes[0][0].values()) == [-1 if seat in offenders else 0 for seat in range(4)]


def test_a_trainer_can_tell_the_action_space_by_its_name(game):
    for space in (baraha.env(game).action_space("player_0"), baraha.gym_env(game).action_space):
        assert type(space).__name__ == "Discrete"


def test_a_list_of_seeds_means_what_it_does_in_a_vector_of_single_tables(game):
    ours = gymnasium.make_vec(f"baraha/{game}-v0", 3, opponents="random")
    singles = gymnasium.make_vec(f"baraha/{game}-v0", 3, vectorization_mode="sync", opponents="random")
    for seeds in ([1, 2, 3], [9, 2, 3], [4, None, None]):
        (seen, infos), expected = ours.reset(seed=seeds), singles.reset(seed=seeds)[0]
        for _ in range(30):
            assert np.array_equal(seen, expected)
            actions = infos["action_mask"].argmax(axis=1)
            (seen, *_, infos), expected = ours.step(actions), singles.step(actions)[0]


def test_threads_keep_to_omp_num_threads_and_to_a_containers_quota(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda _: 3)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert Learner(tiny_recipe(threads=None), "cpu").threads == 3
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert Learner(tiny_recipe(threads=None), "cpu").threads == 1
