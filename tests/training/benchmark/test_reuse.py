"""A report is always of the code, settings and bots that were asked for. What came before is kept, as earlier."""

import shutil

import pytest

import baraha
from baraha_checkpoints import shipped_bots
from baraha_training import run_benchmark
from benchmarks import BRIEF, DUEL, SMALL, results_in, values

pytestmark = pytest.mark.filterwarnings("ignore:with fewer than 10 seeds")
MINE = """
from baraha_training import PPO
from signs import SIGN

class Mine(PPO):
    def loss(self, batch, progress):
        loss, logged = super().loss(batch, progress)
        return SIGN * loss, logged
"""
TINY = {"game": "1234-tiny", "measure": "exploitability", "references": ["greedy"], "settings": SMALL, "steps": 4000}
TWO_TASKS = BRIEF | {"tasks": {"tiny": TINY, "duel": DUEL}}
CHAMPIONS = shipped_bots("1234-v0")


@pytest.fixture
def mine(write_module):
    write_module("signs.py", "SIGN = 1")
    write_module("mine.py", MINE)
    return lambda out, **more: run_benchmark(TWO_TASKS, out, algorithms=["mine:Mine"], **more)


def origins(result, task):
    return {name: one["provenance"]["origin"] for name, one in result.to_dict()["tasks"][task]["algorithms"].items()}


def test_edited_code_is_run_again_and_the_old_result_is_shown_as_earlier(mine, write_module, here, tmp_path):
    first = mine(tmp_path / "out")
    shutil.copy(tmp_path / "out/results.json", tmp_path / "old.json")
    here.done.clear()
    assert mine(tmp_path / "out").to_dict() == first.to_dict()
    assert values(mine(tmp_path / "beside", baselines=tmp_path / "old.json"), "tiny") == values(first, "tiny")
    assert not here.done and not (tmp_path / "out/earlier").exists()

    write_module("signs.py", "SIGN = -1")
    flipped = mine(tmp_path / "out", tasks=["tiny"])
    now = values(flipped, "tiny")
    assert now["Mine (earlier)"] == values(first, "tiny")["Mine"] < now["Mine"] - 0.05
    # The other task was not run again. It stays, and is no longer passed off as the present code's.
    assert origins(flipped, "duel") == {"Mine (earlier)": "earlier"}
    assert values(flipped, "duel")["Mine (earlier)"] == values(first, "duel")["Mine"]
    assert values(mine(tmp_path / "other", tasks=["tiny"], baselines=tmp_path / "old.json"), "tiny") == now

    write_module("signs.py", "SIGN = 1")
    here.done.clear()
    back = mine(tmp_path / "out", tasks=["tiny"])
    assert not here.done
    assert (values(back, "tiny")["Mine"], values(back, "tiny")["Mine (earlier)"]) == (
        now["Mine (earlier)"],
        now["Mine"],
    )
    assert origins(back, "duel") == {"Mine": "trained"}


def test_a_suite_run_in_parts_gives_the_results_of_a_whole_run(mine, here, tmp_path):
    mine(tmp_path / "out", tasks="Duel")
    in_parts = mine(tmp_path / "out", tasks=("tiny",))
    assert list(in_parts.to_dict()["tasks"]) == ["tiny", "duel"]
    assert in_parts.to_dict() == mine(tmp_path / "out").to_dict() and len(here.trained) == 2


def test_a_retrained_member_of_the_opponent_voids_its_baselines_and_scores(here, tmp_path):
    reference = shutil.copy(CHAMPIONS["champion-1"], tmp_path / "ref.onnx")
    task = DUEL | {
        "measure": "head_to_head",
        "against": baraha.mixture([reference, "random"]),
        "curve_against": "random",
    }
    suite = BRIEF | {"algorithms": {"ppo": {}}, "tasks": {"duel": task}}
    before = run_benchmark(suite, tmp_path / "out")
    shutil.copy(CHAMPIONS["champion-2"], reference)
    with pytest.warns(UserWarning, match=r"baselines for duel are left out: the bot mixture.*ref\.onnx"):
        after = run_benchmark(suite, tmp_path / "out", algorithms={"same": "ppo"}, baselines=tmp_path / "out")
    assert len(here.trained) == 1  # The run itself never met that bot.
    assert origins(after, "duel") == {"same": "trained"} and "are left out" in after.report.read_text(encoding="utf-8")
    assert values(after, "duel (earlier)")["ppo (earlier)"] == values(before, "duel")["ppo"]
    assert values(after, "duel")["greedy"] != values(before, "duel")["greedy"]


def test_a_retrained_training_opponent_trains_the_run_again(here, tmp_path):
    teacher = str(shutil.copy(CHAMPIONS["champion-1"], tmp_path / "teacher.onnx"))
    entry = {"algo": "ppo", "settings": {"opponents": {f"{teacher}@2": 1}}}
    suite = BRIEF | {"algorithms": {"pupil": entry}, "tasks": {"duel": DUEL}}
    run_benchmark(suite, tmp_path / "out")
    shutil.copy(CHAMPIONS["champion-2"], teacher)
    result = run_benchmark(suite, tmp_path / "out")
    assert origins(result, "duel") == {"pupil": "trained", "pupil (earlier)": "earlier"} and len(here.trained) == 2
    assert result.to_dict()["runs"][0]["recipe"]["settings"]["opponents"] == {f"{teacher}@2": 1}


def test_results_that_leave_the_report_are_kept_in_the_folder(here, tmp_path):
    suite = BRIEF | {"algorithms": {"ppo": {}}, "tasks": {"duel": DUEL}}
    both = run_benchmark(suite, tmp_path, seeds=2).to_dict()
    one = run_benchmark(suite, tmp_path, seeds=[1]).to_dict()
    assert [run["seed"] for run in one["runs"]] == [1] and len(here.trained) == 2
    assert results_in(tmp_path / "earlier/1") == both

    (tmp_path / "results.json").write_text("{")
    with pytest.warns(UserWarning, match="results.json is damaged"):
        assert run_benchmark(suite, tmp_path, seeds=2).to_dict() == both
    assert (tmp_path / "results.json.damaged-1").read_text() == "{"
