"""Solutions are equilibria, play as such, and come back whole from their file."""

import json

import numpy as np
import pytest

import baraha
from baraha.bots.loading import make_bot
from baraha.exact.histories import evaluate_histories
from baraha.exact.policies import policy_of
from baraha.exact.state_layers import StateLayers
from baraha.games import make_setup
from runs import run_command

SIX_CARDS = {"num_players": 2, "ranks": "A 2 3", "suits": 2, "hand_size": 2}


@pytest.fixture(scope="module")
def solution():
    return baraha.solve("1234-tiny")


def test_the_reference_values(solution):
    assert solution.exploitability <= 0.001
    assert solution.value == pytest.approx(0.1308, abs=0.001)
    assert baraha.solve("1234", tolerance=1e-5, **SIX_CARDS).value == pytest.approx(1 / 15, abs=2e-5)


def test_the_general_walk_finds_no_more_in_a_solution():
    solved, setup = (
        baraha.solve("1234", **SIX_CARDS),
        make_setup("1234", 2, {"ranks": "A 2 3", "suits": 2, "hand_size": 2}),
    )
    best, *_ = evaluate_histories(StateLayers(setup), policy_of(make_bot(solved.bot, setup)), lambda share: None)
    assert best.mean() == pytest.approx(solved.exploitability, abs=1e-5)


def test_it_beats_greedy_in_the_arena_and_from_its_file(solution, tmp_path):
    solution.save(path := tmp_path / "tiny.npz")
    scores = [
        baraha.evaluate("1234-tiny", [bot, "greedy"], hands=3000, seed=0).to_dict()["bots"][0]
        for bot in (solution.bot, path)
    ]
    assert scores[0]["reward_interval"] == scores[1]["reward_interval"]
    assert scores[0]["reward_interval"][0] > 0
    assert baraha.exploitability("1234-tiny", path).exploitability == pytest.approx(solution.exploitability, abs=1e-6)
    with np.load(path, allow_pickle=False) as archive:
        assert json.loads(archive["baraha_solution"].tobytes())["version"] == 1


def test_a_policy_of_observations_needs_no_history():
    plain = baraha.solve("1234-tiny", observations_only=True)
    step = baraha.batch("1234-tiny", 20, seed=0).reset()
    assert plain.bot.probabilities(step.observation[:, 0], step.action_mask[:, 0]).sum(axis=1) == pytest.approx(1)
    assert baraha.exploitability("1234-tiny", plain.bot).exploitability == pytest.approx(plain.exploitability, abs=1e-6)
    assert plain.exploitability < 0.01


def test_a_solution_is_refused_at_another_table_or_damaged(solution, tmp_path):
    solution.save(path := tmp_path / "tiny.npz")
    with pytest.raises(baraha.BarahaError, match="no other table"):
        baraha.load_bot(path, "1234-small")
    with pytest.raises(baraha.BarahaError, match="exists"):
        solution.save(path)
    whole = path.read_bytes()
    path.write_bytes(whole[:5000] + bytes(100) + whole[5100:])
    with pytest.raises(baraha.BarahaError, match="damaged"):
        baraha.load_bot(path, "1234-tiny")


def test_a_file_is_replaced_only_when_that_is_asked_for(tmp_path, capsys):
    (path := tmp_path / "mine.npz").write_text("my notes")
    with pytest.raises(baraha.BarahaError, match="overwrite"):
        baraha.solve("1234", out=path, **SIX_CARDS)
    assert run_command("solve 1234-tiny --out", path) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert path.read_text() == "my notes"

    plain = baraha.solve("1234", out=path, overwrite=True, observations_only=True, **SIX_CARDS)
    assert not baraha.load_bot(path, "1234", **SIX_CARDS).reads_history
    assert run_command("solve 1234-tiny --tolerance 0.1 --overwrite --out", path) == 0
    assert baraha.load_bot(path, "1234-tiny").reads_history
    plain.save(path, overwrite=True)
    assert not baraha.load_bot(path, "1234", **SIX_CARDS).reads_history


def test_the_command(tmp_path, capsys):
    assert run_command("solve 1234-tiny --json --out", tmp_path / "s.npz") == 0
    assert json.loads(capsys.readouterr().out)["value"] == pytest.approx(0.1308, abs=0.001)
    assert run_command("solve 1234 --players 2") == run_command("solve 123pass") == 2
    assert "1234-medium" in capsys.readouterr().err
