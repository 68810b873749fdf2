"""Copying a batch's tables, and playing the copies to their end. tests/games/test_batch_redealt.py has redealing."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import baraha
from baraha import BarahaError

TABLES = 40


def in_play(game, steps=6, tables=TABLES, **keywords):
    batch = baraha.batch(game, tables, 3, seed=0, **keywords)
    step = batch.reset()
    for _ in range(steps):
        step = batch.step(batch.sample())
    return batch, step


def assert_same(step, expected, rows=slice(None)):
    for name, array in step._asdict().items():
        wanted = getattr(expected, name)
        assert array is wanted is None or np.array_equal(array, wanted[rows]), name


@pytest.mark.parametrize("name", ["1234", "123pass"])
@given(rows=st.lists(st.integers(-TABLES, TABLES - 1), max_size=60), steps=st.integers(0, 40))
def test_a_copy_goes_on_exactly_as_its_table_through_later_hands(name, rows, steps):
    batch, step = in_play(name, steps, final_observation=True)
    branches = batch.take(rows)
    assert branches.num_tables == len(rows)
    assert_same(branches.current(), step, rows)
    for _ in range(60):
        actions = batch.sample()
        assert_same(branches.step(actions[rows]), batch.step(actions), rows)
    assert np.array_equal(branches.state(), batch.state()[rows])


@pytest.mark.parametrize("copy", [True, False])
def test_branches_leave_their_batch_alone(game, copy):
    (batch, step), (untouched, expected) = in_play(game, copy=copy), in_play(game)
    for branches in (batch.take(range(TABLES)), batch.redealt(0, seat=0 if game == "123pass" else None)):
        for _ in range(20):
            branches.step(branches.sample())
        branches.reset(seed=5)
    assert_same(step, expected)
    assert_same(batch.step(batch.sample()), untouched.step(untouched.sample()))


def test_current_repeats_the_last_step_in_fresh_arrays_and_moves_nothing(game):
    batch, step = in_play(game, final_observation=True)
    twin, _ = in_play(game, final_observation=True)
    while not step.done.any():
        step = batch.step(batch.sample())
        twin.step(twin.sample())
    for array in batch.current():
        array.fill(0)
    assert_same(batch.current(), step)
    assert_same(batch.step(batch.sample()), twin.step(twin.sample()))


@pytest.mark.parametrize("on_illegal", ["raise", "forfeit"])
def test_without_autoreset_a_table_keeps_the_end_of_its_hand_and_ignores_actions(game, on_illegal):
    batch, _ = in_play(game, on_illegal=on_illegal)
    branches = batch.take(range(TABLES), autoreset=False)
    step = branches.current()
    assert not step.done.any()
    first_rewards = np.zeros_like(step.reward)
    while not step.done.all():
        actions = batch.sample()
        dealing_on = batch.step(actions)
        ends_now = dealing_on.done & ~step.done
        first_rewards[ends_now] = dealing_on.reward[ends_now]
        actions[step.done] = -1
        step = branches.step(actions)
    assert np.array_equal(step.reward, first_rewards)
    assert_same(branches.step(branches.sample()), step)
    assert_same(branches.current(), step)


def test_an_illegal_action_beside_a_finished_table_forfeits_only_its_own_hand():
    batch, step = in_play("1234", 0, autoreset=False, on_illegal="forfeit")
    while not step.done.any():
        step = batch.step(batch.sample())
    row = step.done.argmin()
    actions = batch.sample()
    actions[row] = 67
    with pytest.warns(UserWarning, match=f"at table {row}"):
        after = batch.step(actions)
    assert sorted(after.reward[row]) == [-1, 0, 0]
    assert np.array_equal(after.reward[step.done], step.reward[step.done])
    assert after.done[step.done].all()


def test_finished_tables_are_dealt_their_next_hands_by_reset_or_by_autoreset(game):
    batch, step = in_play(game, 0, autoreset=False)
    while not step.done.all():
        step = batch.step(batch.sample())
    second_hands = in_play(game, 0)[0].reset().observation
    assert np.array_equal(batch.take(range(TABLES), autoreset=True).current().observation, second_hands)
    assert np.array_equal(batch.reset().observation, second_hands)


def test_copies_of_one_table_sample_different_actions(game):
    batch, _ = in_play(game, 0)
    assert len(np.unique(batch.take([0] * 100).sample())) > 1


def test_play_out_gives_what_stepping_the_same_bot_does_and_moves_no_table():
    batch, step = in_play("1234")
    greedy = baraha.load_bot("greedy", "1234", 3)
    rewards = batch.play_out(greedy)
    assert_same(batch.current(), step)
    branches = batch.take(range(TABLES), autoreset=False)
    step = branches.current()
    while not step.done.all():
        step = branches.step(greedy.act_batch(step.observation[:, 0], step.action_mask[:, 0])[:, None])
    assert np.array_equal(rewards, step.reward)


def test_play_out_seats_each_bot_and_follows_its_seed():
    copies = in_play("1234", 0, tables=200)[0].take(np.arange(2000) % 200)
    bots = ["random", baraha.mixture(["greedy", "greedy"]), "random"]
    first, again, other = (copies.play_out(bots, seed) for seed in (0, 0, 1))
    assert first.mean(axis=0).argmax() == 1 and first[:, 1].mean() > 0.3
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert not np.array_equal(first[:200], first[200:400])


def test_play_out_refuses_a_bot_that_would_have_missed_the_start_of_the_hand():
    class Remembering:
        def reset(self): ...
        def act(self, observation): ...

    for bot in (Remembering(), baraha.mixture(["greedy", Remembering()])):
        with pytest.raises(BarahaError, match="mid-hand"):
            in_play("1234")[0].play_out(bot)


def test_rows_may_be_given_in_any_usual_form():
    batch, step = in_play("1234")
    chosen = np.arange(TABLES) % 3 == 0
    numbers = np.flatnonzero(chosen)
    for rows in (
        chosen,
        chosen.tolist(),
        range(0, TABLES, 3),
        numbers.astype(np.uint8),
        tuple(numbers),
        numbers - TABLES,
    ):
        assert_same(batch.take(rows).current(), step, numbers)
    assert_same(batch.take(3).current(), step, [3])
    assert_same(pickle.loads(pickle.dumps(batch.take(numbers))).current(), step, numbers)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([TABLES], "no table 40"),
        ([-TABLES - 1], "no table -41"),
        (np.array([2**64 - 1], np.uint64), "no table"),
        ([True, False], "2 booleans"),
        ([0.5], "must be integers"),
        ([[0], [1]], "one axis"),
        ([[0], [1, 2]], "one axis"),
        ("0", "must be integers"),
        ({0: 2}, "must be integers"),
        (None, "must be integers"),
        (range(10**12), "up to 1,048,576"),
        (np.broadcast_to(0, 2**21), "up to 1,048,576"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_rows_are_refused(rows, cause):
    with pytest.raises(BarahaError, match=cause):
        in_play("1234", 0)[0].take(rows)


def test_branching_needs_a_deal():
    batch = baraha.batch("1234", 2)
    for call in (batch.current, batch.redealt, lambda: batch.take([0])):
        with pytest.raises(BarahaError, match="call reset"):
            call()


def test_threads_change_nothing_in_branches(game):
    rows = np.arange(1000) % 200
    (one, _), (two, _) = (in_play(game, tables=200, threads=threads) for threads in (1, 2))
    one, two = one.take(rows), two.take(rows)
    for _ in range(10):
        assert_same(one.step(one.sample()), two.step(two.sample()))


def test_the_spaces_hold_what_the_batch_gives(game):
    batch, step = in_play(game)
    assert step.observation[0, 0] in batch.single_observation_space
    assert batch.single_observation_space == baraha.gym_env(game, 3).observation_space
    assert batch.single_action_space.n == batch.num_actions
    assert batch.state()[0] in batch.state_space
