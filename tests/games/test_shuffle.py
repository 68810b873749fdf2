"""Seeded deals are fair."""

import numpy as np
import pytest
from scipy import stats

import baraha
from baraha.games.pass_123.observation import STATE as STATE_123PASS
from baraha.games.thai_1234.observation import STATE as STATE_1234
from referee.thai_1234 import DRAW

TABLES = 20_000


def assert_even(counts):
    assert stats.chisquare(np.ravel(counts)).pvalue > 1e-4


@pytest.mark.parametrize("num_players", [2, 5])
def test_1234_deals_every_card_and_dealer_equally_often(num_players):
    tables = baraha.batch("1234", num_tables=TABLES, num_players=num_players, seed=0)
    openers = tables.reset().seat[:, 0]
    fields = STATE_1234.split(tables.state())
    assert_even(fields["hands"][:, :num_players].sum(axis=0))
    assert_even(np.bincount(52 * openers + fields["face_up"].argmax(axis=1)))


def test_1234_draws_evenly_from_the_stock():
    tables = baraha.batch("1234", num_tables=TABLES, num_players=2, seed=0)
    tables.reset()
    step = tables.step(tables.sample())
    before = STATE_1234.split(tables.state())
    tables.step(np.where(step.done[:, None], tables.sample(), DRAW + 1))
    drawn = (STATE_1234.split(tables.state())["hands"] - before["hands"]).sum(axis=1)[~step.done]
    stock = (1 - before["hands"].sum(axis=1) - before["face_up"])[~step.done]
    assert (drawn <= stock).all()
    assert_even(np.bincount((stock.cumsum(axis=1) * drawn).sum(axis=1) - 1))  # its place among the stock's cards


@pytest.mark.parametrize("num_players", [3, 13])
def test_123pass_deals_every_rank_to_every_seat_equally_often(num_players):
    tables = baraha.batch("123pass", num_tables=TABLES, num_players=num_players, seed=0)
    tables.reset()
    hands = STATE_123PASS.split(tables.state())["hands"][:, :num_players]
    assert_even([(hands == rank).sum(axis=(0, 2)) for rank in range(1, num_players + 1)])


def test_123pass_deals_four_of_a_kind_as_often_as_chance_does():
    masks = baraha.batch("123pass", num_tables=TABLES, num_players=3, seed=0).reset().action_mask
    for seat in range(3):
        assert stats.binomtest(int(masks[:, seat, 8].sum()), TABLES, 3 / 495).pvalue > 1e-4
