"""A task's measure, and the ranking by it."""

import numpy as np
import pytest

import baraha
from baraha_training import PPO, run_benchmark
from baraha_training.benchmark import scoring
from baraha_training.benchmark.measures import MEASURES, ranking
from baraha_training.benchmark.suite import read_suite

SMALL = {"network": "flat", "width": 16, "batch": 1024, "minibatch": 256}
SUITE = {
    **{"seeds": 1, "steps": 1000, "hands": 200, "cross_play_hands": 100, "curve_points": 2, "curve_hands": 100},
    "algorithms": {
        "quick_%": {"algo": "ppo", "settings": SMALL | {"learning_rate": 0.02}},
        "stuck": {"algo": "ppo", "settings": SMALL | {"learning_rate": 1e-9}},
    },
    "tasks": {
        "exact": {"game": "1234-tiny", "measure": "Exploitability", "steps": 12_000, "seeds": 3},
        "duel": {"game": "1234", "players": 2, "measure": "head_to_head", "against": "champion-1"},
        "answered": {
            "game": "123pass",
            "players": 3,
            "measure": "response",
            "response_steps": 1,
            "references": ["random", "greedy"],
        },
    },
}


@pytest.mark.filterwarnings("ignore:with fewer than 10 seeds", "ignore:.*trained for")
def test_each_measure_ranks_the_learners_among_the_fixed_bots(tmp_path):
    result = run_benchmark(SUITE, tmp_path, workers=1)
    exact, duel, answered = (
        {row["name"]: row for row in task["ranking"]} for task in result.to_dict()["tasks"].values()
    )
    assert (exact["random"]["value"], exact["greedy"]["value"]) == pytest.approx((0.466534, 0.190873), abs=1e-6)
    assert exact["quick_%"]["beats"] == ["stuck"] and list(exact).index("quick_%") < list(exact).index("stuck")
    runs = [run for run in result.to_dict()["runs"] if (run["task"], run["algorithm"]) == ("exact", "quick_%")]
    judged = [baraha.exploitability("1234-tiny", tmp_path / run["folder"] / "bot.onnx").exploitability for run in runs]
    assert len(runs) == 3 and runs[0]["progress"]["decisions"] >= 12_000
    assert exact["quick_%"]["value"] == pytest.approx(np.prod(judged) ** (1 / 3))
    assert next(iter(duel)).startswith("champion") and duel["random"]["value"] < -0.5
    assert answered["random"]["value"] > 0.3
    assert "lower is better" in str(result) and "higher is better" in str(result)
    assert r"quick\_\%" in (tmp_path / "ranking.tex").read_text(encoding="utf-8")
    assert (tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")


def test_false_differences_are_rare_and_a_large_one_is_found():
    random = np.random.default_rng(0)

    def differences(gap):
        learned = {str(each): (random.normal(size=5) + gap * (each == 0)).tolist() for each in range(4)}
        return {row["name"]: row["beats"] for row in ranking(learned, {}, MEASURES["head_to_head"])}

    assert np.mean([any(differences(0).values()) for _ in range(200)]) < 0.08
    assert differences(8)["0"] == ["1", "2", "3"]


def test_an_exact_measure_of_a_large_game_is_refused_before_any_run():
    with pytest.raises(baraha.BarahaError, match=r"task 'full'.*exact answer takes up to"):
        read_suite(SUITE | {"tasks": {"full": {"game": "1234", "measure": "exploitability"}}})


def test_bots_of_one_file_and_classes_of_one_name_are_told_apart():
    def make():
        return type("Mine", (PPO,), {})

    suite = read_suite(SUITE | {"tasks": {"one": {"game": "1234"}}}, {"a": make(), "b": make()})
    assert len({job.key for job in suite.jobs()}) == 2
    specs = ["champion", "expert", "champion+search:50", "casual", "champion-1", "champion-2"]
    assert len({scoring._content(spec, suite.tasks["one"].setup()) for spec in specs}) == 5
