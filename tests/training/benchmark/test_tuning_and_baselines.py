"""The search that each algorithm gets, and other results beside new ones."""

import json
import runpy
import warnings
from pathlib import Path

import pytest

from baraha import BarahaError
from baraha_training import run_benchmark
from baraha_training.benchmark.entrants import enter
from baraha_training.benchmark.figures import learning_curves, overall
from baraha_training.benchmark.results import Results
from baraha_training.benchmark.suite import read_suite, shipped_baselines
from baraha_training.benchmark.tasks import prepare_task
from baraha_training.benchmark.tuning import list_trials
from benchmarks import BRIEF, SMALL, results_in, values, working_here
from runs import run_command

pytestmark = pytest.mark.filterwarnings("ignore:with fewer than 10 seeds")
ROOT = Path(__file__).parents[3]
LADDER_TOOL = runpy.run_path(ROOT / "tools/measure/ladder.py")
ship = LADDER_TOOL["ship"]
TIMID = {"algo": "ppo", "settings": SMALL | {"batch": 1024, "learning_rate": 5e-4}, "tune": ["Learning-Rate"]}
SUITE = BRIEF | {
    "seeds": 2,
    "steps": 12_000,
    "tuning": {"share": 0.5, "factor": 20},
    "algorithms": {"timid": TIMID},
    "tasks": {"exact": {"game": "1234-tiny", "measure": "exploitability", "references": ["greedy", "champion"]}},
}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A tuned benchmark, and the jobs that it trained."""
    with working_here() as pool:
        return run_benchmark(SUITE, tmp_path_factory.mktemp("first")), pool.trained


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    with working_here(), warnings.catch_warnings(action="error"), pytest.MonkeyPatch.context() as patch:
        # If the suite and its baselines drift apart, this must fail at once, and not train for hours.
        patch.setattr("baraha_training.benchmark.plan.enter", lambda *_: pytest.fail("an algorithm would be trained"))
        return run_benchmark("Ladder", tmp_path_factory.mktemp("ladder"))


def test_the_best_trial_is_found_on_other_seeds_and_reported_runs_take_it(first):
    result, trained = first
    trials = result.to_dict()["tuning"]
    assert [row["settings"] for row in trials] == [{}, {"learning_rate": 2.5e-5}, {"learning_rate": 0.01}]
    assert [row["chosen"] for row in trials] == [False, False, True]
    assert trials[2]["value"] < trials[0]["value"] < trials[1]["value"]
    assert [(job.seed, job.keys["steps"]) for job in trained] == [(1000, 6000)] * 3 + [(0, 12_000), (1, 12_000)]
    assert [run["recipe"]["settings"]["learning_rate"] for run in result.to_dict()["runs"]] == [0.01, 0.01]
    assert "learning_rate=0.01" in result.report.read_text(encoding="utf-8").partition("<h2>Settings")[0]


def test_every_algorithm_of_the_ladder_gets_as_many_trials():
    suite = read_suite("ladder")
    task = prepare_task(suite, *suite.select_tasks(["Pass_Small"]))
    trials = [list_trials(enter(suite, name, task, own=False), suite.tuning, "cpu") for name in suite.algorithms]
    assert list(map(len, trials)) == [5] * 6


def test_the_ladders_report_needs_no_training_and_has_every_shipped_figure(ladder):
    files = [json.loads(path.read_bytes()) for path in shipped_baselines("ladder")]
    shipped = {key: [row for file in files for row in file[key]] for key in ("runs", "matches")}
    results = ladder.to_dict()
    assert results["tasks"].keys() == read_suite("ladder").tasks.keys() and not results["notes"]
    assert len(results["runs"]) == len(shipped["runs"])
    assert "1234 at 2 seats, 5 seeds, 8,000,000 decisions a run" in ladder.report.read_text(encoding="utf-8")
    reported = {(row["kind"], row["task"], row["seed"], row["bot"], row.get("reward")) for row in results["matches"]}
    assert reported >= {(r["kind"], r["task"], r["seed"], r["bot"], r.get("reward")) for r in shipped["matches"]}
    for name, task in results["tasks"].items():
        assert {"champion-2", "champion-3"} & set(task["curve_lines"])
        for algorithm, entry in task["algorithms"].items():
            assert entry["provenance"]["origin"] == "shipped" and entry["release"] in str(ladder)
            rows = [r for r in shipped["matches"] if (r["kind"], r["task"], r["bot"]) == ("run", name, algorithm)]
            figure = "reward" if task["measure"] == "head_to_head" else task["measure"]
            assert entry["values"] == pytest.approx([row[figure] for row in rows])
            assert entry["cross_play"].keys() == task["algorithms"].keys()


def test_the_ladders_figure_tells_its_champions_apart(ladder):
    legend = learning_curves(Results.model_validate(ladder.to_dict())).legends[0]
    colours = {text.get_text(): line.get_color() for text, line in zip(legend.texts, legend.get_lines(), strict=True)}
    assert colours["champion-2"] != colours["champion-3"]


def test_the_manual_has_the_tables_of_the_ladders_report(ladder):
    results = Results.model_validate(ladder.to_dict())
    assert LADDER_TOOL["page_with"](results) == (ROOT / "docs/results/ladder.md").read_text(encoding="utf-8")
    results.tasks["small"].ranking[0].value += 0.001
    assert LADDER_TOOL["page_with"](results) != (ROOT / "docs/results/ladder.md").read_text(encoding="utf-8")


def test_only_a_whole_task_of_the_present_code_is_shipped(first, tmp_path):
    results = Results.model_validate(first[0].to_dict())
    assert "other code, settings or tuning" in ship(results, read_suite(SUITE, tuning=False), tmp_path)["exact"]
    assert "lacks some seeds" in ship(results, read_suite(SUITE, seeds=3), tmp_path)["exact"]
    assert "they had budget" in ship(results, read_suite(SUITE | {"steps": 5}), tmp_path)["exact"]
    assert not list(tmp_path.iterdir())


def test_a_task_is_shipped_alone_and_then_stands_in_whatever_the_code(first, here, tmp_path, monkeypatch):
    suite = SUITE | {"tasks": SUITE["tasks"] | {"later": {"game": "1234"}}}
    assert ship(Results.model_validate(first[0].to_dict()), read_suite(suite), tmp_path) == {"exact": None}
    file = tmp_path / "exact.json"
    file.write_text(file.read_text().replace('print":"', 'print":"0'))
    monkeypatch.setattr("baraha_training.benchmark.running.shipped_baselines", lambda _: [file])
    shipped = run_benchmark(suite, tmp_path / "out")
    assert not here.done and values(shipped, "exact") == values(first[0], "exact")
    assert shipped.to_dict()["tasks"]["exact"]["algorithms"]["timid"]["cross_play"].keys() == {"timid"}
    assert "The task later has no shipped baselines" in str(shipped)


def test_a_folder_that_holds_only_baselines_can_be_used_again(first, here, tmp_path):
    once, again = (run_benchmark(SUITE, tmp_path, baselines=first[0].folder / "results.json") for _ in range(2))
    assert not (tmp_path / "runs").exists() and again.to_dict() == once.to_dict()


def test_a_cheap_trial_keeps_the_baselines_says_what_was_unequal_and_is_marked(first, here, tmp_path):
    cheap = {"algorithms": {"timid": "mmd"}, "like": "timid", "settings": {"width": 8}, "seeds": 1, "tuning": False}
    both = run_benchmark(SUITE, tmp_path, baselines=first[0].folder, **cheap)
    assert [(job.keys["algo"], job.keys["settings"]["network"]) for job in here.trained] == [("mmd", "flat")]
    before, now = values(first[0], "exact"), values(both, "exact")
    assert now.keys() == {"timid", "timid (baseline)", "champion", "greedy", "random"}
    assert (now["timid (baseline)"], now["greedy"]) == (before["timid"], before["greedy"])
    assert now["timid"] != before["timid"]
    assert both.to_dict()["interquartile_mean"].keys() == {"timid", "timid (baseline)"}
    for sentence in ("2 seeds for timid (baseline); 1 seed for timid.", "none for timid.", "8 for timid."):
        assert sentence in str(both) and sentence in both.report.read_text(encoding="utf-8")

    results = Results.model_validate(both.to_dict())
    curves = learning_curves(results)
    legend = [text.get_text() for text in curves.legends[0].get_texts()]
    assert legend == ["timid (baseline)", "★ timid", "random", "champion"]
    assert [line.get_ydata()[0] for line in curves.axes[0].lines[2:]] == [now["random"], now["champion"]]
    assert [tick.get_text() for tick in overall(results).axes[0].get_yticklabels()] == ["★ timid over timid (baseline)"]


def test_baselines_of_a_task_that_has_changed_are_left_out_with_the_reason(first, here, tmp_path):
    changed = SUITE | {"steps": 1000, "seeds": 1, "tuning": None, "algorithms": {"new": TIMID}}
    with pytest.warns(UserWarning, match="baselines for exact are left out: they had budget = .*12000"):
        result = run_benchmark(changed, tmp_path, baselines=first[0].folder / "results.json")
    assert list(result.to_dict()["tasks"]["exact"]["algorithms"]) == ["new"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda _: "{", "damaged"),
        (lambda _: "[]", "damaged"),
        (lambda text: text.replace('"exploitability": 0', '"other": 0'), "damaged"),
        (lambda text: text.replace('"version": 2', '"version": 9', 1), "upgrade"),
    ],
)
def test_unreadable_baselines_are_refused_before_any_run(damage, cause, first, tmp_path):
    (tmp_path / "old.json").write_text(damage(json.dumps(results_in(first[0].folder))), encoding="utf-8")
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
def test_unsound_tuning_is_refused(change, cause, tmp_path):
    with pytest.raises(BarahaError, match=cause):
        run_benchmark(SUITE | change, tmp_path)


def test_an_unknown_task_is_refused_with_the_known_ones(tmp_path, capsys):
    assert run_command("benchmark ladder --task huge --out", tmp_path) == 2
    assert "'small', 'medium'" in capsys.readouterr().err
