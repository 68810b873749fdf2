"""Gymnasium's vector form."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st

import baraha
from baraha.bots.seating import CALLER, Seating
from baraha.engine.chance import table_keys
from baraha.engine.setup import Setup
from baraha.engine.tables import Tables
from baraha.games import find_game
from learners import OPENER_DROPS, Counter, Lowest, assert_mean_is_zero, first_returns, lowest_legal, payoffs


def make(game, num_envs, **keywords):
    return gymnasium.make_vec(f"baraha:baraha/{game}-v0", num_envs, **keywords)


def run(env, steps):
    return [env.step(lowest_legal(env.action_masks())) for _ in range(steps)]


@settings(max_examples=8, deadline=None, derandomize=True)
@given(
    game=st.sampled_from(["1234", "123pass"]),
    num_players=st.integers(3, 5),
    seed=st.integers(0, 2**32),
    mode=st.sampled_from(["NextStep", "SameStep"]),
)
def test_it_plays_as_gymnasium_s_own_vector_of_single_tables_does(game, num_players, seed, mode):
    opponents = [Counter(), "greedy" if game == "1234" else Lowest(), Counter(), Lowest()][: num_players - 1]
    keywords = {"num_players": num_players, "opponents": opponents}
    native = make(game, 3, autoreset_mode=mode, **keywords)
    stock = make(game, 3, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **keywords)
    seeds = [seed, seed + 7, 0]
    assert data_equivalence(native.reset(seed=seeds), stock.reset(seed=seeds), exact=True)
    for _ in range(55):
        actions = lowest_legal(native.action_masks())
        ours, theirs = native.step(actions), stock.step(actions)
        assert all((mine == other).all() for mine, other in zip(ours[:4], theirs[:4], strict=True))
        assert ours[4].keys() == theirs[4].keys()
        assert (ours[4]["action_mask"] == theirs[4]["action_mask"]).all()
        if "final_obs" in ours[4]:
            assert (np.stack(ours[4]["final_obs"][ours[2]]) == np.stack(theirs[4]["final_obs"][ours[2]])).all()


def test_table_0_records_the_engine_s_payoffs(game):
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(make(game, 4, opponents=Lowest()))
    infos, seats, returns = env.reset(seed=9)[1], [], []
    while len(returns) < 6:
        observations, _, done, _, infos = env.step(lowest_legal(infos["action_mask"]))
        assert observations in env.observation_space
        if done[0]:
            seats.append(infos["seat"][0])
            returns.append(infos["episode"]["r"][0])
    assert returns == payoffs(game, 4, 9, 6, seats, lambda place: Lowest())


@pytest.mark.parametrize("num_players", [2, 4])
def test_greedy_among_greedy_gains_nothing(num_players):
    env, bot = make("1234", 2048, num_players=num_players), baraha.load_bot("greedy", "1234")
    seen = [env.reset(seed=0)[0]]

    def step():
        seen[0], rewards, done, _, _ = env.step(bot.act_batch(seen[0], env.action_masks()))
        return rewards, done

    assert_mean_is_zero(first_returns(step, 2048, 20))


def test_a_hand_that_ends_before_the_first_turn_is_one_wait():
    env = make("1234", 2, num_players=2, seat=0)
    assert (env.reset(seed=0, options=OPENER_DROPS)[1]["action_mask"].argmax(axis=1) == 67).all()
    paid, dealt = run(env, 2)
    assert (paid[1].tolist(), paid[2].tolist()) == ([1, 1], [True, True])
    assert (dealt[1].tolist(), dealt[2].tolist()) == ([0, 0], [False, False])


def test_without_autoreset_a_finished_table_waits_for_its_reset():
    env = make("1234", 2, num_players=2, seat=0, autoreset_mode="Disabled")
    env.reset(seed=0, options=OPENER_DROPS)
    paid, idle = run(env, 2)
    assert (paid[0] == idle[0]).all()
    assert not idle[1].any()
    observations, _ = env.reset(options={"reset_mask": np.array([False, True])})
    assert (observations == paid[0]).all(axis=1).tolist() == [True, False]


def test_a_refused_step_moves_no_table(game):
    env = make(game, 3, on_illegal="raise")
    with pytest.raises(baraha.BarahaError, match="call reset"):
        env.step([0, 0, 0])
    env.reset(seed=0)
    before, (first, second, _) = env.copy(), lowest_legal(env.action_masks())
    for last in (env.action_masks()[2].argmin(), -1, 68, 1.5, None, [0]):
        with pytest.raises(baraha.BarahaError):
            env.step([first, second, last])
    for bad in ({"seed": -1}, {"seed": [1]}, {"options": {"dealer": 9}}, {"options": {"reset_mask": [1]}}):
        with pytest.raises(baraha.BarahaError):
            env.reset(**bad)
    env.action_masks().fill(0)
    assert data_equivalence(run(env, 30), run(before, 30), exact=True)


def test_a_masked_action_forfeits_only_its_own_table(game):
    env = make(game, 3)
    masks = env.reset(seed=0)[1]["action_mask"]
    actions = lowest_legal(masks)
    actions[1] = masks[1].argmin()
    with pytest.warns(UserWarning, match="table 1"):
        _, rewards, done, _, infos = env.step(actions)
    assert infos["illegal_action"].tolist() == [False, True, False]
    assert (rewards[1], done[1]) == (-1, True)
    actions = lowest_legal(infos["action_mask"])
    actions[1] = infos["action_mask"][1].argmin()
    assert not env.step(actions)[4]["illegal_action"].any()


def test_copies_and_equal_seeds_go_on_alike(game):
    env, twin = (make(game, 4, opponents=["random", Counter(), "greedy"]) for _ in range(2))
    twin.reset(seed=99)
    run(twin, 5)
    for each in (env, twin):
        each.reset(seed=1)
        run(each, 3)
    futures = [run(each, 45) for each in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), twin, env)]
    assert all(data_equivalence(futures[0], future, exact=True) for future in futures[1:])


def test_tables_are_described_and_drawn_as_a_single_one_is(game):
    env, single = make(game, 2, render_mode="rgb_array"), baraha.gym_env(game, render_mode="rgb_array")
    observations, observation = env.reset(seed=6)[0], single.reset(seed=6)[0]
    assert env.describe_observation(observations[0]) == single.describe_observation(observation)
    assert len(env.split_observation(observations)["hand_rank"]) == 2
    assert (env.state()[0] == single.state()).all()
    assert (env.render()[0] == single.render()).all()


@pytest.mark.parametrize("name", ["random", "greedy"])
def test_a_yardstick_in_the_compiled_loop_plays_by_its_probabilities(name):
    tables, bot = (
        Tables([Setup(find_game("123pass"))], [20_000], recorded=True),
        baraha.load_bot(name, "123pass", seed=0),
    )
    tables.deal(table_keys(1, np.zeros(len(tables), int)))
    tables.vary_chance(tables.rows)
    seating = Seating(tables, [bot], [0, CALLER, CALLER, CALLER])
    seen = tables.ask(seating.holders, 0)
    seating.play()
    chosen = tables.moves[:, 0, 0]
    assert np.array_equal(chosen, seating.players[0].decide(seen))
    expected = bot.probabilities(seen.observation[:1], seen.mask[:1])[0]
    assert np.count_nonzero(expected) > 1
    assert np.bincount(chosen, minlength=9) / len(tables) == pytest.approx(expected, abs=0.012)
