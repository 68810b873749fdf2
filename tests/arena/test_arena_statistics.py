import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import baraha
from baraha.arena import statistics
from baraha.arena.duplicate import play_duplicate
from baraha.arena.statistics import Moments, bounded_mean, seats_outdone
from baraha.bots.loading import make_bot
from baraha.engine.setup import Setup
from baraha.games import find_game


def table(game, players, *names, seed=0):
    setup = Setup(find_game(game), players)
    return setup, [make_bot(name, setup, seed * 100 + place) for place, name in enumerate(names)]


def score(setup, bots, hands, seed):
    return baraha.evaluate(setup, bots, hands=hands, seed=seed).to_dict()


def cross_play(setup, bots, hands, seed):
    return baraha.cross_play(setup, bots, hands=hands, seed=seed).to_dict()


def rate(wins):
    return statistics.rate(Moments.of(wins.reshape(len(wins), -1)))


def test_the_interval_is_students_with_a_sample_at_each_bound():
    samples = np.random.default_rng(0).random(7)
    expected = stats.ttest_1samp([*samples, 0, 1], 0).confidence_interval()
    assert bounded_mean(samples, 0, 1) == pytest.approx((samples.mean(), *expected))
    assert bounded_mean(np.array([0.5]), 0, 1) == (0.5, 0, 1)


@pytest.mark.parametrize("count", [2, 5, 20, 100, 1000])
def test_intervals_cover_rare_and_common_outcomes_at_any_size(count):
    wins = np.arange(count + 1)
    _, low, high = np.transpose([bounded_mean(np.arange(count) < won, 0, 1) for won in wins])
    for chance in (0.001, 0.003, 0.01, 0.03, 0.1, 0.25, 0.5):
        assert stats.binom.pmf(wins, count, chance) @ ((low <= chance) & (chance <= high)) > 0.915, chance


@pytest.mark.parametrize(("hands", "most"), [(10, 1), (500, 0.985)])
def test_an_arenas_intervals_cover_the_truth(hands, most):
    covered, bots = [], table("1234", 5, "random", "random")
    for seed in range(400):
        results = score(*bots, hands, seed)
        bot, lead = results["bots"][0], results["differences"][0]
        truths = [(bot["share_interval"], 0.2), (lead["reward_interval"], 0), (bot["rating_interval"], 0)]
        covered.append([low <= truth <= high for (low, high), truth in truths])
    assert 0.925 <= min(np.mean(covered, axis=0)) <= most


def test_a_few_hands_that_agree_show_how_little_is_known():
    for seed in range(30):
        low, high = baraha.evaluate("1234", ["greedy", "random"], hands=8, seed=seed).bots[0].share_interval
        assert high - low > 0.8


def test_intervals_are_over_deals_so_equal_fixed_bots_tie_exactly():
    for bot in score(*table("1234", 4, "greedy", "greedy"), 4000, 0)["bots"]:
        assert bot["win_share"] == pytest.approx(0.25)
        assert bot["share_interval"] == pytest.approx([0.25] * 2, abs=0.0025)


def test_figures_are_per_seat_and_differences_are_paired():
    results = score(*table("1234", 4, "greedy", "random"), 400, 3)
    rewards = play_duplicate(*table("1234", 4, "greedy", "random"), 100, 3).astype(float)
    first, rest = rewards[:, :, 0].mean(axis=1), rewards[:, :, 1:].mean(axis=(1, 2))
    greedy, random = results["bots"]
    assert (greedy["seats"], random["seats"]) == (1, 3)
    assert (greedy["reward"], random["reward"]) == pytest.approx((first.mean(), rest.mean()))
    assert greedy["win_share"] + 3 * random["win_share"] == pytest.approx(1)
    [lead] = results["differences"]
    assert lead["bots"] == [0, 1]
    assert lead["reward_interval"] == pytest.approx(bounded_mean(first - rest, -2, 2).interval)


def test_a_table_of_watchers_reaches_the_limit_and_nobody_is_safe():
    results = score(*table("123pass", 5, "watcher"), 100, 0)
    assert results["limit_share"] == results["bots"][0]["loss_share"] == 1


def test_only_seats_that_are_paid_more_count_as_wins():
    hands = np.array([[[1, -0.5, -0.5], [-0.5, 1, -0.5], [0.25, 0.25, -0.5]]]).T
    assert seats_outdone(hands[:1], hands[1:]).tolist() == [3]
    assert seats_outdone(hands[1:], hands[:1]).tolist() == [1]


def test_ratings_find_known_strengths_and_allow_for_results_that_come_together():
    truth, random, covered = np.array([150.0, 0, -150]), np.random.default_rng(0), []
    chance = 1 / (1 + 10 ** ((truth - truth[:, None]) / 400))
    for _ in range(300):
        won = np.triu(random.random((200, 3, 3)) < chance, 1)
        # Each result is counted five times, which tells no more than counting it once.
        ratings = rate(5 * (won + np.triu(~won, 1).transpose(0, 2, 1)))
        covered.extend(rating.low <= true <= rating.high for rating, true in zip(ratings, truth, strict=True))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(arrays(np.int16, (3, 4, 4), elements=st.sampled_from([0, 0, 1, 5000])))
def test_ratings_are_finite_average_zero_and_follow_the_bots_order(wins):
    wins = wins * (1 - np.eye(4, dtype=np.int16))
    ratings = np.array(rate(wins))
    assert np.isfinite(ratings).all()
    assert ratings[:, 0].sum() == pytest.approx(0, abs=1e-3)
    assert np.array(rate(wins[:, ::-1, ::-1]))[::-1] == pytest.approx(ratings, abs=1e-2)


def test_an_unbeaten_bot_has_a_wide_interval():
    winner, _ = rate(np.tile([[0, 1], [0, 0]], (100, 1, 1)))
    assert winner.high - winner.low > 200


def test_a_cross_play_cell_is_the_row_in_one_seat_against_the_column():
    results = cross_play(*table("1234", 4, "random", "greedy"), 1000, 0)
    [[_, random_among_greedy], [greedy_among_random, all_greedy]] = results["cross_play"]
    assert random_among_greedy["win_share"] < 0.06
    assert greedy_among_random["win_share"] > 0.75
    assert all_greedy["win_share"] == pytest.approx(0.25)
    random, greedy = results["bots"]
    assert greedy["reward"] == pytest.approx((greedy_among_random["reward"] + all_greedy["reward"]) / 2)
    assert greedy["rating_interval"][0] > random["rating_interval"][1]
    assert results["differences"][0]["reward"] == pytest.approx(random["reward"] - greedy["reward"])


def test_a_cell_does_not_depend_on_the_other_bots_named():
    two = cross_play(*table("123pass", 3, "random", "greedy"), 90, 4)["cross_play"]
    three = cross_play(*table("123pass", 3, "watcher", "greedy", "random"), 90, 4)["cross_play"]
    assert (two[0][1], two[1][0]) == (three[2][1], three[1][2])
