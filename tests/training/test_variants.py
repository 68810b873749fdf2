"""A variant's name keeps its options in training, whatever other options and table sizes are given beside it."""

import pytest

from baraha_training.run.learner import Learner
from runs import tiny_recipe


@pytest.mark.parametrize(
    ("game", "keys", "options"),
    [
        ("123pass-small", {"players": [3, 4]}, {"max_passes": 4}),
        ("123pass-small", {"options": {"attention": False}}, {"max_passes": 4, "attention": False}),
        ("1234-small", {"options": {"hand_size": 2}}, {"ranks": [1, 2, 3], "suits": 3, "hand_size": 2}),
    ],
)
def test_the_algorithm_gets_the_variants_options(game, keys, options):
    assert Learner(tiny_recipe(game, **keys)).algorithm.task.options == options
