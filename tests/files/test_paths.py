"""Paths with spaces, Thai letters or `~`, wherever a path can be given."""

import io
import json
import shutil
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import baraha
from baraha.bots.loading import bot_file_of
from baraha.games import make_setup
from baraha_app.cli import app
from baraha_app.commands.arguments import read_path
from baraha_app.web.menu import Menu
from baraha_checkpoints import shipped_bots
from baraha_training.benchmark.suite import read_suite
from runs import TINY, run_command

FOLDER = "~/ไพ่ ของฉัน (2)"
BOT = f"{FOLDER}/บอท หนึ่ง.onnx"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """What `FOLDER` stands for. It holds a bot, and nothing may be written in the current folder."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "บ้าน"))
    (folder := Path(FOLDER).expanduser()).mkdir(parents=True)
    shutil.copy(shipped_bots("123pass-v0")["champion"], Path(BOT).expanduser())
    (current := tmp_path / "current").mkdir()
    monkeypatch.chdir(current)
    yield folder
    assert not list(current.iterdir())


def test_every_path_of_every_command_is_read_in_one_place():
    hints = [get_type_hints(each.callback, include_extras=True) for each in app.registered_commands]
    arguments = [get_args(hint) for each in hints for hint in each.values()]
    parsers = [each[1].parser for each in arguments if each and each[0] in (Path, Path | None)]
    assert len(parsers) >= 9 and set(parsers) == {read_path}


def test_load_bot_and_opponents_and_the_menu(folder):
    for spec in (BOT, Path(BOT)):
        assert baraha.load_bot(spec, "123pass").info.game == "123pass-v0"
    baraha.gym_env("123pass", opponents=BOT).reset(seed=0)
    assert Menu([BOT]).choose(make_setup("123pass").game, "บอท หนึ่ง").identity


def test_arena(folder):
    assert run_command("arena 123pass --hands 4", BOT, "--out", f"{FOLDER}/ผล") == 0
    assert BOT in (folder / "ผล" / "arena.csv").read_text(encoding="utf-8")


def test_play_and_replay(folder, monkeypatch):
    typed = f'A\n2\n3\nsave "{FOLDER}/ตา แรก.json"\n'
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert run_command("play 123pass --players 3 --seed 0 --option max_passes=1 --bots", BOT, "--save", FOLDER) == 0
    assert (folder / "ตา แรก.json").read_bytes() == (folder / "baraha-123pass-1.json").read_bytes()
    assert run_command("replay", f"{FOLDER}/ตา แรก.json") == 0


def test_train_and_export_with_paths_in_the_recipe(folder):
    settings = "".join(f"{name} = {json.dumps(value)}\n" for name, value in TINY.items())
    recipe = f"steps = 1\nthreads = 1\ncurve_points = 0\n[settings]\n{settings}opponents = {{ '{BOT}' = 1 }}\n"
    (folder / "สูตร.toml").write_text(recipe, encoding="utf-8")
    train = ["train 123pass --recipe", f"{FOLDER}/สูตร.toml", "--out"]
    assert run_command(*train, f"{FOLDER}/รอบ 1") == 0
    assert run_command("export", f"{FOLDER}/รอบ 1", "--out", f"{FOLDER}/ใหม่.onnx") == 0
    assert run_command(*train, f"{FOLDER}/รอบ 2", "--set", f"start_from={FOLDER}/ใหม่.onnx") == 0
    made = baraha.load_bot(folder / "รอบ 2" / "bot.onnx", "123pass").info.made["settings"]
    assert (made["start_from"], list(made["opponents"])) == ("ใหม่.onnx", ["บอท หนึ่ง.onnx"])


def test_a_suite_and_its_references(folder):
    text = f"steps = 1\n[algorithms.ppo.settings]\nwidth = 8\n[tasks.t]\ngame = '123pass'\nreferences = ['{BOT}']\n"
    (folder / "ชุด.toml").write_text(text, encoding="utf-8")
    [reference] = read_suite(f"{FOLDER}/ชุด.toml").tasks["t"].reference_bots(make_setup("123pass"))
    assert bot_file_of(reference, make_setup("123pass")) == folder / "บอท หนึ่ง.onnx"


@pytest.mark.parametrize(
    "line", ["replay", "arena 1234", "export --out x.onnx", "train 1234 --out x --recipe", "benchmark --out x"]
)
@pytest.mark.parametrize("path", ["~no such user/file", "x" * 300, ""], ids=["unknown user", "too long", "empty"])
def test_what_can_be_no_path_gets_one_line(line, path, folder, capsys):
    assert run_command(line, path) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
