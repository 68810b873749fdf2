"""Lambda-returns and importance weights, against their equations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from baraha_training.algorithms.returns import importance_weights, lambda_returns

REWARDS = [1, -0.25, -0.75]


def returns(seats, values, gae_lambda, rewards=REWARDS, ratios=None, costs=None):
    """For the decisions of one hand."""
    seat, value = np.array(seats), np.array(values, np.float32)
    return lambda_returns(
        hand=0 * seat,
        seat=seat,
        players=0 * seat + len(rewards),
        value=value,
        outcome=np.array(rewards, np.float32)[seat],
        ratio=np.ones_like(value) if ratios is None else np.array(ratios, np.float32),
        cost=np.zeros_like(value) if costs is None else np.array(costs, np.float32),
        gae_lambda=gae_lambda,
    )


def test_a_return_looks_to_the_same_seat_s_next_decision():
    assert returns([0, 1, 0, 1], [9, 9, 0.5, 0.25], 0.5, [1, -1]).tolist() == [0.75, -0.375, 1, -1]


@given(st.lists(st.tuples(st.integers(0, 2), st.floats(-1, 1)), min_size=1, max_size=12), st.floats(0, 1))
def test_a_return_is_the_weighted_mean_of_all_that_lies_ahead_of_a_seat(moves, gae_lambda):
    for index, target in enumerate(returns(*zip(*moves, strict=True), gae_lambda)):
        seat = moves[index][0]
        ahead = [value for who, value in moves[index + 1 :] if who == seat]
        expected = sum((1 - gae_lambda) * gae_lambda**k * value for k, value in enumerate(ahead))
        assert target == pytest.approx(expected + gae_lambda ** len(ahead) * REWARDS[seat], abs=1e-5)


@given(st.lists(st.tuples(st.integers(0, 2), st.floats(0, 1.5)), min_size=1, max_size=8))
def test_without_a_baseline_the_reward_counts_by_the_ratios_of_all_later_moves(moves):
    seats, ratios = zip(*moves, strict=True)
    expected = [REWARDS[seat] * np.prod(ratios[index + 1 :]) for index, seat in enumerate(seats)]
    assert returns(seats, [0] * len(seats), 1, ratios=ratios) == pytest.approx(expected, abs=1e-4)


def test_what_a_seat_pays_for_a_decision_the_others_are_paid():
    seats = [0, 1, 2, 0, 1]
    change = returns(seats, [0.3] * 5, 1, costs=[0, 0, 0, 0.5, 0]) - np.array(REWARDS)[seats]
    assert change == pytest.approx([-0.5, 0.25, 0.25, 0, 0], abs=1e-6)


def test_a_decision_is_weighted_by_its_own_ratio_and_the_earlier_moves_of_the_other_seats_in_its_hand():
    columns = {"hand": np.array([0, 1, 0, 0]), "seat": np.array([0, 1, 1, 0])}
    ratio = np.array([0, 0.5, 1.2, 1], np.float32)
    assert importance_weights(**columns, ratio=ratio, least=0) == pytest.approx([0, 0.5, 0, 1.2])
    assert importance_weights(**columns, ratio=ratio, least=0.1) == pytest.approx([0, 0.5, 0.12, 1.18])
