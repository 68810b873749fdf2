"""Outputs are checked first and written first, damage is told, and users' text stays text."""

import os
import subprocess
import sys
import tracemalloc

import onnx
import pytest

import baraha
from baraha import BarahaError
from baraha_checkpoints import shipped_bots
from baraha_training.run.recipe import make_recipe
from runs import run_command, tiny_recipe, train

ESCAPE = "\x1b]0;owned\x07"


def test_a_checkpoint_with_a_damaged_tensor_is_refused_and_kept(tmp_path, capsys):
    path = train(tiny_recipe(settings={"width": 64}, steps=1), tmp_path).folder / "checkpoint.pt"
    whole = path.read_bytes()
    path.write_bytes(damaged := whole[:20_000] + bytes(4096) + whole[24_096:])
    assert run_command("export --out", tmp_path / "new.onnx", tmp_path) == 2
    assert run_command("train 1234 --resume --steps 999 --out", tmp_path) == 2
    assert capsys.readouterr().err.count("is damaged") == 2
    assert path.read_bytes() == damaged


def test_an_arenas_files_are_written_before_anything_is_printed(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-u", "-m", "baraha_app", "arena", "1234", "greedy", "--hands", "8", "--out", tmp_path]
    subprocess.run(command, stdout=writer, check=False)
    os.close(writer)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["arena.csv", "arena.json"]


@pytest.mark.parametrize(
    "line",
    [
        "exploit 1234 greedy --minutes 99 --out file/x.onnx",
        "train 1234 --minutes 99 --out file/run",
        "arena 1234 search --hands 1e7 --out file/o",
        "arena 1234 search --hands 1e7 --out new/o --replays file/o",
        "arena 1234 nobody --out new/o --replays new/r",
        "benchmark standard --out file/b",
        "export missing --out file/x.onnx",
        "play 1234 --save file/hands",
    ],
)
def test_outputs_are_checked_first_and_a_refusal_leaves_nothing(line, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    assert run_command(line) == 2
    assert "nobody" in line or "file is a file" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_text_from_a_file_or_its_name_cannot_steer_the_terminal(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model = onnx.load(shipped_bots("1234-v0")["champion"])
    onnx.save(model, f"{ESCAPE}.onnx")
    next(each for each in model.metadata_props if each.key == "baraha.game").value = '"\\u001b]0;owned\\u0007"'
    onnx.save(model, "odd.onnx")
    assert run_command("arena 1234 odd.onnx") == 2
    assert run_command("arena 1234-tiny --hands 4 greedy", f"{ESCAPE}.onnx") == 0
    assert run_command("replay", f"{ESCAPE}.json") == 2
    out, err = capsys.readouterr()
    assert err.count("owned") == 3 and "owned" in out
    assert not {"\x1b", "\x07"} & set(out + err)


@pytest.mark.parametrize(("given", "kept"), [({}, "1"), ({"ORT_DISABLE_TELEMETRY": "0"}, "0")])
def test_onnx_runtimes_telemetry_is_off_unless_the_user_chose(given, kept):
    code = "import baraha, os, sys; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"} | given
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split() == [kept, "False"]


@pytest.mark.parametrize(
    ("read", "content", "cause"),
    [
        (make_recipe, "a." * 20_000 + "a = 1", "dotted parts"),
        (make_recipe, "[" + "'a' . " * 20_000 + "a]", "dotted parts"),
        (
            baraha.load_replay,
            '{"version": 1, "moves": [' + ",".join(['["",""' + ',""' * 13 + "]"] * 99_000) + "]}",
            "field",
        ),
        (baraha.load_replay, '{"version": 1, "moves": [' + "[]," * 3_000_000 + "[]]}", "limit"),
    ],
    ids=["dotted key", "dotted table", "bad moves", "endless moves"],
)
def test_a_small_file_takes_little_memory_to_refuse(read, content, cause, tmp_path):
    (path := tmp_path / "file").write_text(content)
    tracemalloc.start()
    try:
        with pytest.raises(BarahaError, match=cause):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 60e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train 1234 --algo sb3 --set tables=65536 --set rollout=4,096", "268,435,456 decisions would take 2"),
        ("train 1234 --set batch=4e6 --set minibatch=4e6 --set width=4096", "an update would take"),
        ("train 1234 --steps " + "9" * 400, "at most 30 digits"),
        ("train 1234 --steps 1e20", "steps = "),
        ("train 1234 --steps 1,5", "not a whole number"),
        ("benchmark suite.toml", "algorithms has 21 entries, and the limit is 20"),
    ],
    ids=lambda text: text[:30],
)
def test_too_much_gets_one_short_line(line, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    entries = "".join(f"algorithms.a{number}.algo = 'ppo'\n" for number in range(21))
    (tmp_path / "suite.toml").write_text(f"steps = 1\ntasks.t.game = '1234'\n{entries}")
    assert run_command(f"{line} --out run") == 2
    [complaint] = capsys.readouterr().err.splitlines()
    assert cause in complaint and len(complaint) < 260
    assert not (tmp_path / "run").exists()
