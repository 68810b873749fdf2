"""A task's measure, and the ranking by it."""

import numpy as np
import pytest

import baraha
from baraha.games.pass_123.observation import OBSERVATION
from baraha_training import PPO, run_benchmark
from baraha_training.benchmark.latex import escaped
from baraha_training.benchmark.suite import read_suite
from benchmarks import BRIEF, SMALL, jobs_of

pytestmark = pytest.mark.filterwarnings("ignore:with fewer than 10 seeds", "ignore:.*trained for")
LARGER = SMALL | {"batch": 1024}
SUITE = BRIEF | {
    "algorithms": {
        "quick_%": {"algo": "ppo", "settings": LARGER | {"learning_rate": 0.02}},
        "stuck": {"algo": "ppo", "settings": LARGER | {"learning_rate": 1e-9}},
    },
    "tasks": {
        "exact": {"game": "1234-tiny", "measure": "Exploitability", "steps": 12_000, "seeds": 3},
        "duel": {"game": "1234", "players": 2, "measure": "head_to_head", "against": "champion-1"},
    },
}


class Staller:
    """Always looks, and passes a card of the rank that it holds most of, so that no round ends."""

    def probabilities(self, observations, masks):
        ranks = observations[:, OBSERVATION.positions["hand_rank"]].reshape(-1, 4, 13)
        copies = (ranks * ranks.sum(axis=1, keepdims=True)).sum(axis=2)
        return np.eye(9, dtype=np.float32)[np.where(masks[:, 8], 8, copies.argmax(axis=1))]

    def act(self, observation):
        return int(self.probabilities(observation["observation"][None], observation["action_mask"][None])[0].argmax())


def rankings(result):
    return [{row["name"]: row for row in task["ranking"]} for task in result.to_dict()["tasks"].values()]


def test_each_measure_ranks_the_learners_among_the_fixed_bots(here, tmp_path):
    result = run_benchmark(SUITE, tmp_path)
    exact, duel = rankings(result)
    assert (exact["random"]["value"], exact["greedy"]["value"]) == pytest.approx((0.466534, 0.190873), abs=1e-6)
    assert exact["quick_%"]["beats"] == ["stuck"] and list(exact).index("quick_%") < list(exact).index("stuck")
    runs = [run for run in result.to_dict()["runs"] if (run["task"], run["algorithm"]) == ("exact", "quick_%")]
    judged = [baraha.exploitability("1234-tiny", tmp_path / run["folder"] / "bot.onnx").exploitability for run in runs]
    assert len(runs) == 3 and runs[0]["progress"]["decisions"] >= 12_000
    assert exact["quick_%"]["value"] == pytest.approx(np.prod(judged) ** (1 / 3))
    assert next(iter(duel)).startswith("champion") and duel["random"]["value"] < -0.5
    assert "lower is better" in str(result) and "higher is better" in str(result)
    assert r"quick\_\%" in (tmp_path / "ranking.tex").read_text(encoding="utf-8")

    # Exploitability is scored by factors, and no overall score is shown for measures on different scales.
    task = result.to_dict()["tasks"]["exact"]
    span = np.log(exact["random"]["value"] / exact["champion"]["value"])
    assert task["algorithms"]["quick_%"]["scores"] == pytest.approx(
        np.log(exact["random"]["value"] / np.array(judged)) / span
    )
    assert "nterquartile" not in str(result) + result.report.read_text(encoding="utf-8")
    assert task["curve_lines"] == {name: exact[name]["value"] for name in ("random", "champion")}


@pytest.mark.parametrize(
    ("measure", "options"), [("response", {}), ("shortfall", {"max_passes": 2}), ("exploitability", {"max_passes": 2})]
)
def test_a_bot_that_lets_no_round_end_is_last_by_its_shortfall(measure, options, here, tmp_path):
    task = {"game": "123pass", "players": 3, "options": options, "measure": measure, "response_steps": 1}
    suite = BRIEF | {"tasks": {"pass": task | {"references": ["greedy", Staller()], "settings": SMALL}}}
    with pytest.MonkeyPatch.context() as patch:
        if not options:  # The search's own default batch and look-ahead would take seconds for each bot.
            patch.setattr("baraha_training.exploit.responders._SHARP", SMALL)
            patch.setattr("baraha_training.exploit.responders._IMITATION_ROUNDS", 0)
            patch.setattr("baraha_training.exploit.contest.Contest.try_looking_ahead", lambda _: None)
        result = run_benchmark(suite, tmp_path, algorithms="ppo")
    [ranking] = rankings(result)
    staller, greedy = ranking["<Staller object 1>"], ranking["greedy"]
    assert staller["beside"]["gain"] < 0.05 and staller["value"] > greedy["value"] + 0.2
    for row in ranking.values():
        assert row["value"] == pytest.approx(row["beside"]["gain"] - row["beside"]["own_reward"])
    assert "Shortfall" in str(result) and not result.failures
    if options:
        assert greedy["beside"] == pytest.approx({"own_reward": -0.5213, "gain": 0.1761}, abs=1e-4)
        assert result.to_dict()["tasks"]["pass"]["curve_of"] == "shortfall"


def test_an_exact_measure_of_a_large_game_is_refused_before_any_run(tmp_path):
    with pytest.raises(baraha.BarahaError, match=r"task 'full'.*exact answer takes up to"):
        run_benchmark(SUITE | {"tasks": {"full": {"game": "1234", "measure": "exploitability"}}}, tmp_path)


def test_classes_of_one_name_are_told_apart():
    def make(sign):
        return type("Mine", (PPO,), {"sign": sign})

    suite = read_suite(BRIEF | {"tasks": {"one": {"game": "1234", "settings": SMALL}}}, {"a": make(1), "b": make(-1)})
    assert len({job.fingerprint for job in jobs_of(suite)}) == 2


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("lr<1e-3", r"lr\textless{}1e-3"),
        ("a|b>c", r"a\textbar{}b\textgreater{}c"),
        ("--fast", r"-\kern0pt-fast"),
        ("[é]", r"{[}\barahaletter{é}{00E9}]"),
    ],
)
def test_a_name_is_written_so_that_latex_prints_it_as_typed(name, written):
    assert escaped(name) == written
