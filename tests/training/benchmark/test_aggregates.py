import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from baraha_training.benchmark.aggregates import (
    clear_leads,
    interquartile_mean,
    mean_over_seeds,
    probability_of_improvement,
)

RUNS = st.lists(st.integers(0, 5), min_size=2, max_size=6).map(np.array)


def test_the_interquartile_mean_is_that_of_the_middle_half_of_all_runs():
    assert interquartile_mean([np.array([-100, 1, 2, 3]), np.array([4, 6, 7, 100])]).value == 3.75


def test_the_bootstrap_draws_seeds_within_tasks_and_never_across_them():
    assert dict(interquartile_mean([np.zeros(4), np.ones(4)])) == {"value": 0.5, "interval": (0.5, 0.5)}


def test_the_interval_agrees_with_scipys_bootstrap():
    tasks = list(np.random.default_rng(1).normal([[0], [0.5], [1]], size=(3, 10)))

    def middle(*samples, axis):
        return stats.trim_mean(np.concatenate(samples, axis=axis), 0.25, axis=axis)

    level = 1 - 2 * stats.norm.cdf(stats.t.ppf(0.025, 9) * (10 / 9) ** 0.5)
    expected = list(
        stats.bootstrap(tasks, middle, method="percentile", confidence_level=level, random_state=0).confidence_interval
    )
    assert interquartile_mean(tasks).interval == pytest.approx(expected, abs=0.03)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.tuples(RUNS, RUNS), min_size=1, max_size=3))
def test_the_probability_of_improvement_is_the_mean_of_mann_and_whitneys_statistic(tasks):
    expected = np.mean([stats.mannwhitneyu(x, y, method="asymptotic").statistic / (len(x) * len(y)) for x, y in tasks])
    found = probability_of_improvement(*zip(*tasks, strict=True))
    assert found.value == pytest.approx(expected)
    assert 0 <= found.interval[0] <= found.value + 1e-9 <= found.interval[1] + 2e-9


def test_a_clean_win_on_one_task_and_a_clean_loss_on_another_leave_doubt():
    low, high = np.arange(5.0), np.arange(5.0) + 10
    found = probability_of_improvement([high, low], [low, high])
    assert found.value == 0.5 and found.interval == pytest.approx([0.416, 0.584], abs=0.001)


def test_one_seed_gives_no_interval():
    one = [np.array([0.3])]
    for figure in (mean_over_seeds([0.3]), interquartile_mean(one), probability_of_improvement(one, one)):
        assert figure.interval is None


@settings(max_examples=10)
@given(st.lists(RUNS, min_size=1, max_size=3))
def test_the_interquartile_mean_is_rliables(tasks):
    """rliable's `aggregate_iqm` is SciPy's trimmed mean."""
    assert interquartile_mean([np.array([0, 0.9, 1])]).value == pytest.approx(0.633, abs=0.001)
    assert interquartile_mean(tasks).value == pytest.approx(stats.trim_mean(np.concatenate(tasks), 0.25))


def test_false_differences_are_rare_and_a_large_one_is_found():
    random = np.random.default_rng(0)

    def leads(gap):
        return clear_leads({str(number): random.normal(size=5) + gap * (number == 0) for number in range(4)})

    assert np.mean([any(leads(0).values()) for _ in range(200)]) < 0.08
    assert leads(8)["0"] == ["1", "2", "3"]


def test_a_lead_of_one_over_one_other_is_clear_just_where_scipys_welch_test_says():
    random = np.random.default_rng(0)
    pairs = [(random.normal(1.5, 1, size=3), random.normal(0, 0.3, size=7)) for _ in range(100)]
    found = [any(clear_leads({"a": first, "b": second}).values()) for first, second in pairs]
    assert found == [stats.ttest_ind(*pair, equal_var=False).pvalue <= 0.05 for pair in pairs] and 10 < sum(found) < 90


@pytest.mark.parametrize("seeds", [5, 10])
def test_intervals_over_seeds_cover_the_truth(seeds, monkeypatch):
    monkeypatch.setattr("baraha_training.benchmark.aggregates.RESAMPLES", 1000)
    random, covered = np.random.default_rng(0), []
    for _ in range(400):
        first, second = random.normal(size=(2, 3, seeds))
        figures = [(interquartile_mean(first), 0), (probability_of_improvement(first, second), 0.5)]
        covered.append([figure.interval[0] <= truth <= figure.interval[1] for figure, truth in figures])
    assert min(np.mean(covered, axis=0)) > 0.94
