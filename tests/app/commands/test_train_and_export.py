"""`baraha train` and `baraha export`, and how any command reports a mistake."""

import json
import signal

import pytest

import baraha
from baraha_training.run.learner import Learner
from runs import TINY, run_command

SMALL = "--threads 1 " + " ".join(f"--set {name}={value}" for name, value in TINY.items())


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_one_line(status, printed, cause):
    assert (status, printed.out) == (2, "")
    assert printed.err.startswith("baraha: error: ")
    assert printed.err.count("\n") == 1
    assert cause in printed.err


def test_train_then_export_then_arena(tmp_path, capsys):
    (tmp_path / "recipe.toml").write_text("seed = 3\nminutes = 60\ncurve_points = 1\ncurve_hands = 100\n")
    line = f"train 123pass --out run --recipe recipe.toml --steps 300 --players 3-4 --option Attention=False {SMALL}"
    assert run_command(line, "--set", "opponents={self = 3, greedy = 1}") == 0
    printed = capsys.readouterr()
    assert "decisions/s" in printed.err
    assert "against greedy" in printed.out
    assert printed.out.endswith("bot.onnx\n")
    info = baraha.load_bot("run/bot.onnx", "123pass", attention=False).info
    assert (info.players, info.options["attention"], info.made["seed"]) == ([3, 4], False, 3)
    assert info.made["settings"]["opponents"] == {"self": 3, "greedy": 1}

    assert run_command("export run/checkpoint.pt --out bots/mine.onnx") == 0
    assert (tmp_path / "bots/mine.onnx").read_bytes() == (tmp_path / "run/bot.onnx").read_bytes()
    capsys.readouterr()
    assert_one_line(run_command("export run --out run/checkpoint.pt"), capsys.readouterr(), "--overwrite")
    assert_one_line(run_command("export run --out bots/mine.onnx"), capsys.readouterr(), "--overwrite")
    assert run_command("export run --out bots/mine.onnx --overwrite") == 0
    capsys.readouterr()
    assert_one_line(run_command("export run/bot.onnx --out x.onnx"), capsys.readouterr(), "not a checkpoint")
    assert_one_line(run_command(line), capsys.readouterr(), "add --resume")

    assert run_command("arena 123pass bots/mine.onnx greedy --players 5 --hands 10 --json") == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["hands"] == 10
    assert printed.err.startswith("baraha: warning: bot 'bots/mine.onnx' was trained for 3, 4 players")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_in_mid_update_saves_and_sets_the_status(number, status, tmp_path, monkeypatch, capsys):
    update = Learner.update
    monkeypatch.setattr(Learner, "update", lambda learning: signal.raise_signal(number) or update(learning))
    (tmp_path / "recipe.toml").write_text("curve_points = 0")
    assert run_command(f"train 1234 --out run --recipe recipe.toml --minutes 60 {SMALL}") == status
    assert "--resume" in capsys.readouterr().out
    assert json.loads((tmp_path / "run/run.json").read_text())["progress"]["updates"] == 1
    assert (tmp_path / "run/bot.onnx").is_file()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("trian", "No such command"),
        ("train 1234", "--out"),
        ("train poker --out run", "choose from 1234, 123pass"),
        ("train 1234 --out run --players 2-6", "from 2 to 5, not 6"),
        ("train 1234 --out run --players four", "such as 4, 2-5"),
        ("train 1234 --out run --minutes 1 --steps 5", "one budget"),
        ("train 1234 --out run --minutes 0", "minutes = 0"),
        ("train 1234 --out run --minutes nan", "minutes = nan"),
        ("train 1234 --out run --steps many", "--steps"),
        ("train 1234 --out run --seed -1", "seed = -1"),
        ("train 1234 --out run --algo dqn", "choose from ppo"),
        ("train 1234 --out run --algo learners:Lowest", "not a subclass"),
        ("train 1234 --out run --set entropy", "NAME=VALUE"),
        ("train 1234 --out run --set entropy=-1", "entropy = -1"),
        ("train 1234 --out run --set opponents={self=", "opponents"),
        ("train 1234 --out run --option attention=false", "its options are ranks"),
        ("train 1234 --out run --recipe missing.toml", "cannot read missing.toml"),
        ("train 1234 --out run --device abacus", "try cpu or auto"),
        (f"train 1234 --out file {SMALL}", "is a file; name a folder"),
        (f"train 1234 --out file/run {SMALL}", "file"),
        ("export nowhere --out bot.onnx", "no checkpoint at nowhere"),
        ("export file --out bot.onnx", "damaged, or is not a checkpoint"),
        ("export file --out .", "is a folder"),
        ("export file --out bot.onnx --players 3", "a checkpoint records its own"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(line, cause, tmp_path, capsys):
    (tmp_path / "file").write_text("kept")
    threads = ["--threads", 1] if line.startswith("train") else []
    assert_one_line(run_command(line, *threads), capsys.readouterr(), cause)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "kept"}
