"""What a batch plays depends on its seed and the actions alone."""

import copy
import pickle

import numpy as np
import pytest

import baraha
from referee.views import step_values


def play(tables, steps):
    return [step_values(tables.step(tables.sample())) for _ in range(steps)]


def from_reset(game, steps=60, **options):
    tables = baraha.batch(game, **{"num_tables": 7, "num_players": 3, "seed": 5} | options)
    return [step_values(tables.reset()), *play(tables, steps)]


def deals(tables, choose, number):
    """The full state at the start of each table's first hands."""
    step = tables.reset()
    dealt = [[state] for state in tables.state().tolist()]
    while min(map(len, dealt)) < number:
        step = tables.step(choose(step))
        for table in np.flatnonzero(step.done):
            dealt[table].append(tables.state()[table].tolist())
    return [states[:number] for states in dealt]


def first_legal(step):
    return step.action_mask.argmax(axis=-1)


def test_the_seed_decides_everything(game):
    assert from_reset(game) == from_reset(game)
    assert from_reset(game) != from_reset(game, seed=6)


def test_results_do_not_depend_on_threads_in_a_large_batch(game):
    one, three = (baraha.batch(game, num_tables=5000, num_players=3, seed=0, threads=threads) for threads in (1, 3))
    one.reset()
    three.reset()
    for _ in range(35):
        ours, theirs = one.step(one.sample()), three.step(three.sample())
        assert np.array_equal(ours.observation, theirs.observation)
        assert np.array_equal(ours.reward, theirs.reward)


def test_results_do_not_depend_on_copying_or_final_observations(game):
    assert from_reset(game, copy=False) == from_reset(game, final_observation=True) == from_reset(game)


def test_deals_do_not_depend_on_earlier_play(game):
    one, other = (baraha.batch(game, num_tables=6, num_players=3, seed=2) for _ in range(2))
    assert deals(one, first_legal, 5) == deals(other, lambda _: other.sample(), 5)


def test_a_tables_deals_do_not_depend_on_how_many_tables_there_are(game):
    few, many = (baraha.batch(game, num_tables=number, num_players=3, seed=2) for number in (2, 9))
    assert deals(few, first_legal, 3) == deals(many, first_legal, 3)[:2]


def test_no_deal_comes_twice_across_tables_hands_and_neighbouring_seeds(game):
    batches = [baraha.batch(game, num_tables=8, num_players=5, seed=seed) for seed in range(3)]
    dealt = [tuple(state) for tables in batches for table in deals(tables, first_legal, 4) for state in table]
    assert len(set(dealt)) == len(dealt)


def test_sampling_disturbs_neither_deals_nor_reaction_times(game):
    results = []
    for samples in (0, 2):
        tables = baraha.batch(game, num_tables=50, num_players=3, seed=0)
        step, rng, steps = tables.reset(), np.random.default_rng(0), []
        for _ in range(40):
            for _ in range(samples):
                tables.sample()
            step = tables.step((step.action_mask * rng.uniform(1, 2, step.action_mask.shape)).argmax(axis=-1))
            steps.append(step_values(step))
        results.append(steps)
    assert results[0] == results[1]


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda tables: pickle.loads(pickle.dumps(tables))], ids=["copy", "pickle"]
)
@pytest.mark.parametrize("options", [{}, {"threads": 2}, {"copy": False}], ids=str)
def test_a_clone_goes_on_identically_and_independently(game, clone, options):
    tables = baraha.batch(game, num_tables=128, num_players=3, seed=0, **options)  # enough for two threads
    tables.reset()
    play(tables, 3)
    twin = clone(tables)
    assert play(tables, 70) == play(twin, 70)
