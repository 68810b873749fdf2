"""The search that each algorithm gets, and earlier results beside new ones."""

import json
import warnings

import pytest

from baraha import BarahaError
from baraha_training import run_benchmark
from baraha_training.benchmark import running
from baraha_training.benchmark.baselines import read_baselines
from baraha_training.benchmark.job import run_job
from baraha_training.benchmark.report import ranking_rows
from baraha_training.benchmark.suite import read_suite, shipped_baselines
from baraha_training.benchmark.tuning import list_trials
from runs import run_command

pytestmark = pytest.mark.filterwarnings("ignore:with fewer than 10 seeds")
SMALL = {"network": "flat", "width": 16, "batch": 1024, "minibatch": 256}
TIMID = {"algo": "ppo", "settings": SMALL | {"learning_rate": 5e-4}, "tune": ["Learning-Rate"]}
SUITE = {
    **{"seeds": 2, "steps": 12_000, "hands": 100, "cross_play_hands": 100, "curve_points": 1, "curve_hands": 100},
    "tuning": {"share": 0.5, "factor": 20},
    "algorithms": {"timid": TIMID},
    "tasks": {"exact": {"game": "1234-tiny", "measure": "exploitability", "references": ["greedy"]}},
}


@pytest.fixture(scope="module")
def trained():
    """Every job that is run, here in this process."""
    jobs = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            running, "run_locally", lambda given, _: ((jobs.append(job) or job, run_job(job)) for job in given)
        )
        yield jobs


@pytest.fixture(scope="module")
def earlier(trained, tmp_path_factory):
    return run_benchmark(SUITE, tmp_path_factory.mktemp("earlier"))


def test_the_best_trial_is_found_on_other_seeds_and_reported_runs_take_it(earlier, trained):
    trials = earlier.to_dict()["tuning"]
    assert [row["settings"] for row in trials] == [{}, {"learning_rate": 2.5e-5}, {"learning_rate": 0.01}]
    assert [row["chosen"] for row in trials] == [False, False, True]
    assert trials[2]["value"] < trials[0]["value"] < trials[1]["value"]
    assert [(job.seed, job.recipe["steps"]) for job in trained[:5]] == [(1000, 6000)] * 3 + [(0, 12_000), (1, 12_000)]
    assert [run["recipe"]["settings"]["learning_rate"] for run in earlier.to_dict()["runs"]] == [0.01, 0.01]
    assert "learning_rate=0.01" in earlier.report.read_text(encoding="utf-8").partition("<h2>Settings")[0]


def test_every_algorithm_of_the_ladder_gets_as_many_trials():
    suite = read_suite("ladder", tasks=["Small"])
    assert list(suite.tasks) == ["small"] and len(suite.algorithms) == 6
    assert {len(list_trials(suite, [(name, "small")])) for name in suite.algorithms} == {5}


def test_the_ladder_needs_no_training_and_gives_the_shipped_rankings(trained, tmp_path):
    trained.clear()
    shipped = json.loads(shipped_baselines("Ladder").read_bytes())
    suite = read_suite("ladder")
    with warnings.catch_warnings(action="error"):
        taken = read_baselines(shipped_baselines("ladder"), suite)
    assert taken.algorithms == suite.algorithms  # Otherwise the next call would train for hours.
    assert len(taken.runs) == len(shipped["runs"]) == 240
    result = run_benchmark("ladder", tmp_path)
    assert not trained
    assert "1234 at 2 seats, 5 seeds, 8,000,000 decisions a run" in result.report.read_text(encoding="utf-8")
    for name, task in shipped["tasks"].items():
        assert ranking_rows(result.to_dict()["tasks"][name]) == ranking_rows(task)


def test_a_folder_that_holds_only_baselines_can_be_used_again(earlier, tmp_path):
    first, again = (run_benchmark(SUITE, tmp_path, baselines=earlier.folder / "results.json") for _ in range(2))
    assert not (tmp_path / "runs").exists() and again.to_dict() == first.to_dict()


def test_only_the_new_algorithm_runs_and_the_report_has_both(earlier, trained, tmp_path):
    trained.clear()
    mine = {"timid": TIMID | {"algo": "mmd", "tune": []}}
    both = run_benchmark(SUITE, tmp_path, algorithms=mine, baselines=earlier.folder / "results.json").to_dict()
    assert {job.recipe["algo"] for job in trained} == {"mmd"}
    before, now = (
        {row["name"]: row["value"] for row in each["tasks"]["exact"]["ranking"]} for each in (earlier.to_dict(), both)
    )
    assert now.keys() == {"timid", "timid (baseline)", "greedy", "random"}
    assert (now["timid (baseline)"], now["greedy"]) == (before["timid"], before["greedy"]) and now["timid"] != before[
        "timid"
    ]
    assert both["interquartile_mean"].keys() == {"timid", "timid (baseline)"}


def test_baselines_of_a_task_that_has_changed_are_left_out(earlier, trained, tmp_path):
    changed = SUITE | {"steps": 1000, "seeds": 1, "tuning": None, "algorithms": {"new": TIMID}}
    with pytest.warns(UserWarning, match="baselines for exact are left out"):
        result = run_benchmark(changed, tmp_path, baselines=earlier.folder / "results.json")
    assert list(result.to_dict()["suite"]["algorithms"]) == ["new"]


@pytest.mark.parametrize(
    ("content", "cause"), [("{", "damaged"), ("[]", "damaged"), (json.dumps({"version": 9}), "upgrade")]
)
def test_unreadable_baselines_are_refused_before_any_run(content, cause, tmp_path):
    (tmp_path / "old.json").write_text(content, encoding="utf-8")
    with pytest.raises(BarahaError, match=cause):
        run_benchmark(SUITE, tmp_path / "out", baselines=tmp_path / "old.json")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tuning": {"seeds": [1]}}, "seed 1 is both tuned on and reported"),
        ({"algorithms": {"a": TIMID | {"tune": ["network"]}}}, "tune names 'network'.*learning_rate"),
    ],
)
def test_unsound_tuning_is_refused(change, cause):
    with pytest.raises(BarahaError, match=cause):
        read_suite(SUITE | change)


def test_an_unknown_task_is_refused_with_the_known_ones(tmp_path, capsys):
    assert run_command("benchmark ladder --task huge --out", tmp_path) == 2
    assert "'small', 'medium'" in capsys.readouterr().err
