"""PettingZoo's own checks pass for both games at the smallest and largest tables."""

from functools import partial

import pytest
from pettingzoo import test as checks

import baraha

pytestmark = pytest.mark.parametrize(
    ("game", "num_players"), [("1234", 2), ("1234", 5), ("123pass", 3), ("123pass", 13)]
)
ignores_masks = pytest.mark.filterwarnings("ignore:.*Such hands are forfeited")


def test_api(game, num_players):
    checks.api_test(baraha.env(game, num_players=num_players), num_cycles=200)


def test_parallel_api(game, num_players):
    checks.parallel_api_test(baraha.parallel_env(game, num_players=num_players), num_cycles=200)


def test_seed(game, num_players):
    checks.seed_test(partial(baraha.env, game, num_players=num_players), num_cycles=100)


@ignores_masks
def test_parallel_seed(game, num_players):
    checks.parallel_seed_test(partial(baraha.parallel_env, game, num_players=num_players), num_cycles=100)


def test_render(game, num_players):
    checks.render_test(partial(baraha.env, game, num_players=num_players))


@ignores_masks
def test_state(game, num_players):
    checks.state_test(baraha.env(game, num_players=num_players), baraha.parallel_env(game, num_players=num_players))
