"""`on_illegal` in a batch, both ways."""

import copy

import numpy as np
import pytest

import baraha
from referee.views import step_values


def spoiled(game, num_tables=4, **options):
    """A batch, its first step, legal actions, and the same with one masked action at table 2."""
    tables = baraha.batch(game, num_tables, num_players=3, seed=0, **options)
    step, good = tables.reset(), tables.sample()
    bad = good.copy()
    bad[2, -1] = step.action_mask[2, -1].argmin()
    return tables, step, good, bad


@pytest.mark.parametrize("options", [{}, {"threads": 2, "num_tables": 128}], ids=str)
def test_by_default_it_raises_and_no_table_moves(game, options):
    tables, step, good, bad = spoiled(game, **options)
    twin = copy.deepcopy(tables)
    with pytest.raises(
        ValueError, match=rf"action {bad[2, -1]} \(.*player_{step.seat[2, -1]} at table 2.*legal actions"
    ):
        tables.step(bad)
    assert step_values(tables.step(good)) == step_values(twin.step(good))


def test_a_forfeit_ends_only_that_tables_hand(game):
    tables, first, good, bad = spoiled(game, on_illegal="forfeit")
    expected = copy.deepcopy(tables).step(good)
    with pytest.warns(UserWarning, match="forfeit"):
        step = tables.step(bad)
    assert step.done[2]
    assert step.reward[2].tolist() == [-1 if seat == first.seat[2, -1] else 0 for seat in range(3)]
    for ours, theirs in zip(step_values(step), step_values(expected), strict=True):
        assert [ours[table] for table in (0, 1, 3)] == [theirs[table] for table in (0, 1, 3)]
    assert not tables.step(tables.sample()).reward[2].any()


def test_every_offender_pays_and_it_warns_once():
    tables = baraha.batch("123pass", num_tables=1, num_players=4, seed=0, on_illegal="forfeit")
    tables.reset()
    with pytest.warns(UserWarning) as warned:
        rewards = [tables.step(np.array([[8, 0, 8, 0]])).reward[0].tolist() for _ in range(3)]
    assert rewards == [[-1, 0, -1, 0]] * 3
    assert len(warned) == 1


def test_ragged_actions_are_refused_by_name():
    tables = baraha.batch("1234", 2, seed=0)
    tables.reset()
    with pytest.raises(baraha.BarahaError, match="ragged"):
        tables.step([[1], [1, 2]])
