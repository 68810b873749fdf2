"""The arrays that a batch takes and returns."""

import numpy as np
import pytest
from scipy import stats

import baraha
from referee.views import step_values

FIELDS = ["observation", "action_mask", "seat", "reward", "done"]


@pytest.mark.parametrize(("game", "acting", "actions"), [("1234", 1, 68), ("123pass", 5, 9)])
def test_shapes_and_types(game, acting, actions):
    tables = baraha.batch(game, num_tables=3, num_players=5, seed=0, final_observation=True)
    size = baraha.env(game).observation_space("player_0")["observation"].shape[0]
    for step in (tables.reset(), tables.step(tables.sample())):
        assert (step.observation.shape, step.observation.dtype) == ((3, acting, size), np.int8)
        assert (step.action_mask.shape, step.action_mask.dtype) == ((3, acting, actions), np.int8)
        assert (step.seat.shape, step.seat.dtype.kind) == ((3, acting), "i")
        assert (step.reward.shape, step.reward.dtype) == ((3, 5), np.float32)
        assert (step.done.shape, step.done.dtype) == ((3,), bool)
        assert (step.final_observation.shape, step.final_observation.dtype) == ((3, 5, size), np.int8)
    assert tables.sample().shape == (3, acting)
    assert tables.state().shape == (3, *baraha.env(game, num_players=5).state_space.shape)


def test_kept_arrays_are_unchanged_by_later_steps(game):
    tables = baraha.batch(game, num_tables=8, seed=0, final_observation=True)
    step = tables.reset()
    kept = []
    for _ in range(45):
        actions = tables.sample()
        arrays = [getattr(step, field) for field in [*FIELDS, "final_observation"]] + [actions, tables.state()]
        kept += [(array, array.copy()) for array in arrays]
        step = tables.step(actions)
    assert all(np.array_equal(array, original) for array, original in kept)


@pytest.mark.parametrize("copy", [True, False])
def test_overwriting_the_arrays_does_not_affect_the_game(game, copy):
    vandalised, untouched = (baraha.batch(game, num_tables=8, seed=0, copy=copy) for _ in range(2))
    step = vandalised.reset()
    untouched.reset()
    for _ in range(45):
        for array in [getattr(step, field) for field in FIELDS] + [vandalised.state()]:
            array[...] = 1
        step = vandalised.step(vandalised.sample())
        assert step_values(step) == step_values(untouched.step(untouched.sample()))


def test_without_copying_the_arrays_are_reused(game):
    tables = baraha.batch(game, num_tables=2, seed=0, copy=False)
    first, second = tables.reset(), tables.step(tables.sample())
    assert all(np.shares_memory(getattr(first, field), getattr(second, field)) for field in FIELDS)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", ">i4"])
def test_actions_may_have_any_integer_type(game, dtype):
    one, other = (baraha.batch(game, num_tables=4, seed=0) for _ in range(2))
    one.reset()
    other.reset()
    actions = one.sample()
    assert step_values(one.step(actions)) == step_values(other.step(actions.astype(dtype)))


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda actions: np.repeat(actions, 2, axis=0)[::2],
        lambda actions: np.broadcast_to(actions, actions.shape),
    ],
    ids=["lists", "column-major", "strided", "read-only"],
)
def test_actions_may_have_any_layout(game, form):
    one, other = (baraha.batch(game, num_tables=4, seed=0) for _ in range(2))
    one.reset()
    other.reset()
    actions = one.sample()
    assert step_values(one.step(actions)) == step_values(other.step(form(actions)))


def test_a_finished_table_is_already_dealt_again_and_pays_once(game):
    tables = baraha.batch(game, num_tables=32, num_players=3, seed=0)
    step = tables.reset()
    assert not step.done.any()
    assert not step.reward.any()
    finished = 0
    for _ in range(70):
        step = tables.step(tables.sample())
        assert not step.reward[~step.done].any()
        assert step.action_mask.any(axis=-1).all()
        assert not step.action_mask[..., 67:].any()
        finished += step.done.sum()
    assert finished >= 64


def test_sample_is_uniform_over_the_legal_actions(game):
    tables = baraha.batch(game, num_tables=4000, num_players=3, seed=0)
    deck = np.arange(52 if game == "1234" else 12)
    step = tables.reset(decks=np.tile(deck, (4000, 1)), dealers=np.zeros(4000, int))
    actions, counts = np.unique(tables.sample()[:, 0], return_counts=True)
    assert actions.tolist() == np.flatnonzero(step.action_mask[0, 0]).tolist()
    assert len(actions) > 3
    assert stats.chisquare(counts).pvalue > 0.001
