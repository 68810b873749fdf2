"""The race of 1-2-3 Pass loses each seat as many rounds as its model of reaction times says."""

import random

import numpy as np
import pytest

import baraha
from referee.cards import cards
from referee.pass_123 import HAND_DOWN, WATCH, Round, stacked_deck

ROUNDS = 10_000
LOOK = 0

ONE_SET = ["Ac Ad Ah As", "2c 2d 3c 3d", "2h 2s 3h 3s"]
TWO_SETS = ["Ac Ad Ah As", "2c 2d 2h 2s", "3c 3d 4c 4d", "3h 3s 4h 4s"]
ALL_SETS = ["Ac Ad Ah As", "2c 2d 2h 2s", "3c 3d 3h 3s"]


def loss_shares(hands, *beats, **options):
    deck = stacked_deck([cards(hand) for hand in hands])
    tables = baraha.batch("123pass", num_tables=ROUNDS, num_players=len(hands), seed=1, **options)
    tables.reset(decks=np.tile(deck, (ROUNDS, 1)), dealers=np.zeros(ROUNDS, int))
    for actions in beats:
        step = tables.step(np.tile(actions, (ROUNDS, 1)))
    assert step.done.all()
    assert ((step.reward == -1).sum(axis=1) == 1).all()
    return (step.reward == -1).mean(axis=0)


def referees_loss_shares(hands, actions, reaction_sigma=0.3, **medians):
    round_ = Round(len(hands), stacked_deck([cards(hand) for hand in hands]), 0)
    round_.step(actions)
    rng = random.Random(0)
    losses = np.zeros(len(hands))
    for _ in range(ROUNDS):
        landings = round_.landings(
            [median * rng.lognormvariate(0, reaction_sigma) for median in round_.medians(**medians)]
        )
        losses[landings.index(max(landings))] += 1
    return losses / ROUNDS


def test_the_example_seat_that_looks_loses_88_6_percent():
    example = ["7s 7h 7d 5c", "5s 5h 6d 6c", "7c 5d 6s 6h"]
    shares = loss_shares(example, [0, 2, 3], [HAND_DOWN, WATCH, LOOK])
    assert shares[0] == 0
    assert shares[2] == pytest.approx(0.886, abs=0.013)  # four standard errors


def test_only_the_gaze_on_the_beat_of_the_race_counts():
    example = ["7s 7h 7d 5c", "5s 5h 6d 6c", "7c 5d 6s 6h"]
    shares = loss_shares(example, [0, 2, WATCH + 3], [HAND_DOWN, WATCH, LOOK])
    assert shares[2] == pytest.approx(0.886, abs=0.013)


@pytest.mark.parametrize(
    ("hands", "actions", "options"),
    [
        (ONE_SET, [HAND_DOWN, LOOK, LOOK + 3], {}),
        (ONE_SET, [HAND_DOWN, WATCH + 3, WATCH], {}),
        (ONE_SET, [HAND_DOWN, LOOK, WATCH], {"reaction_sigma": 1.0}),
        (ONE_SET, [HAND_DOWN, LOOK, WATCH], {"watching_median": 0.45}),
        (ONE_SET, [HAND_DOWN, LOOK, WATCH], {"looking_median": 0.25}),
        (TWO_SETS, [HAND_DOWN, HAND_DOWN, WATCH, WATCH], {}),
        (TWO_SETS, [HAND_DOWN, HAND_DOWN, WATCH, LOOK], {"reaction_sigma": 0.8}),
        (ALL_SETS, [HAND_DOWN] * 3, {}),
    ],
)
def test_loss_shares_follow_the_model(hands, actions, options):
    expected = referees_loss_shares(hands, actions, **options)
    four_standard_errors = 4 * np.sqrt(2 * expected * (1 - expected) / ROUNDS)
    assert (abs(loss_shares(hands, actions, **options) - expected) <= four_standard_errors).all()


def test_a_lone_completer_is_safe_however_slow():
    assert loss_shares(ONE_SET, [HAND_DOWN, WATCH, WATCH], reaction_sigma=2.0, watching_median=0.01)[0] == 0


def test_without_any_spread_the_slower_gaze_always_loses():
    assert loss_shares(ONE_SET, [HAND_DOWN, LOOK, WATCH], reaction_sigma=0).tolist() == [0, 1, 0]
