"""A hint agrees with itself."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.people import any_move, make, seated
from baraha.bots.lookahead import Estimate
from baraha_app.hosts.advice import advise


class Expert:
    """Each action's probability, reward and the error of its loss."""

    def __init__(self, *actions):
        self.actions = actions

    def estimates(self, observation):
        own_reward = self.actions[0][1]
        return [
            Estimate(action, probability, reward, 0.1, own_reward - reward, error * bool(action))
            for action, (probability, reward, error) in enumerate(self.actions)
        ]


def advice_of(*actions):
    advice = advise(Expert(*actions), None, np.ones(len(actions)), str, (-1, 1))
    return [(move.action, move.standing, move.percent) for move in advice]


def test_a_move_that_looks_better_only_by_chance_is_called_equal_and_gets_the_same_figure():
    assert advice_of((0.9, 0, 0), (0.1, 0.2, 0.2), (0, -0.4, 0.05)) == [
        (0, "best", 50),
        (1, "equal", 50),
        (2, "worse", 30),
    ]


def test_a_move_that_is_clearly_better_than_the_experts_own_is_the_one_advised():
    assert advice_of((0.9, 0, 0), (0.1, 0.2, 0.02)) == [(1, "best", 60), (0, "worse", 50)]


def test_no_move_costs_more_than_the_whole_chance():
    assert advice_of((1, -0.8, 0), (0, -1.06, 0.02)) == [(0, "best", 13), (1, "worse", 0)]


@given(
    st.lists(st.tuples(st.just(0), st.floats(-2, 2), st.floats(0, 0.5)), min_size=1, max_size=6), st.floats(-1.2, 1.2)
)
def test_whatever_the_estimates_the_figures_fall_with_the_standing(others, reward):
    best, *rest = advice = advice_of((1, reward, 0), *others)
    percents = [percent for _, _, percent in advice]
    assert best[1] == "best" and percents == sorted(percents, reverse=True) and 0 <= percents[-1] <= percents[0] <= 100
    assert all(standing == ("equal" if percent == best[2] else "worse") for _, standing, percent in rest)


def test_a_real_hint_says_what_it_assumes_and_its_moves_are_the_ones_that_it_names(game):
    match, rng, hints = seated(game, 4, seed=2), random.Random(0), []
    while (prompt := match.view()["prompt"]) and len(hints) < 6 and not match.host.racing:
        hints.append(hint := match.hint())
        observation, mask = match.hand.observe(match.seat)
        for option in hint["moves"]:
            [action] = [
                a
                for a in np.flatnonzero(mask).tolist()
                if match.host.move_for(match.seat, a).model_dump() == option["move"]
            ]
            assert match.host.describe(action, observation, match.hand.faces) == option["text"]
        percents = [option["percent"] for option in hint["moves"]]
        assert hint["moves"][0]["standing"] == "best" and percents == sorted(percents, reverse=True)
        make(match, **any_move(prompt, rng))
    assert "champion" in hints[0]["assumes"]
    assert hints[0]["moves"][0]["percent"] == pytest.approx({"1234": 25, "123pass": 75}[game], abs=25)
