"""Each limit is refused before its memory is taken, and the manual states it as the code has it."""

import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import baraha
from app.people import play_out, seated
from baraha.arena import duplicate, playouts, scoring
from baraha.bots import bot_file, search
from baraha.engine.setup import MAX_TABLES
from baraha.engine.table import MAX_ACTIONS, MAX_SEATS
from baraha.errors import BarahaError
from baraha.games.pass_123.options import MOST_PASSES
from baraha.play import replay
from baraha.recording import record
from baraha_app.web import guard, match, rooms, store
from baraha_training import settings
from baraha_training.benchmark import suite
from baraha_training.run.recipe import MAX_TABLE_SIZES, make_recipe
from baraha_training.sb3 import vec_env
from bots.test_bot_files import RISING, model
from runs import run_command

MB = 10**6
COMMANDS = """
import sys
from baraha_app.cli import main

for line in sys.argv[1:]:
    try:
        main(line.split())
    except SystemExit as stopped:
        print(stopped.code, *{"torch", "onnxruntime", "fastapi"} & set(sys.modules))
"""


def blank_file(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


def memory_to_refuse(attempt, cause):
    tracemalloc.start()
    try:
        with pytest.raises(BarahaError, match=cause):
            attempt()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "make",
    [baraha.batch, vec_env, lambda game, count: gymnasium.make_vec(f"baraha/{game}-v0", count)],
    ids=["batch", "vec_env", "make_vec"],
)
def test_one_table_too_many(game, make):
    make(game, 1)
    assert memory_to_refuse(lambda: make(game, 1_048_577), "from 1 to 1,048,576, not 1048577") < MB


def test_one_pass_too_many():
    baraha.env("123pass", max_passes=10_000)
    with pytest.raises(BarahaError, match="max_passes must be from 1 to 10,000, not 10001"):
        baraha.env("123pass", max_passes=10_001)


@pytest.mark.parametrize("setting", ["clip=1e308", "opponents={self = 1e308, greedy = 1e308}"])
def test_a_setting_that_would_overflow(setting, tmp_path, capsys):
    assert run_command("train 1234 --threads 1 --steps 1 --out", tmp_path, "--set", setting) == 2
    assert "give a number up to 1e+12" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("read", "limit", "memory"),
    [
        (lambda path: baraha.load_bot(path, "1234"), 200, 1),
        (replay.read_replay, 10, 11),
        (lambda path: make_recipe(path), 1, 2),
        (lambda path: suite.read_suite(str(path)), 1, 2),
    ],
    ids=["bot file", "replay", "recipe", "suite"],
)
def test_a_file_that_is_too_large_is_not_read_whole(read, limit, memory, tmp_path):
    for size in (limit * MB + 1, 300 * MB):
        path = blank_file(tmp_path / "large.file", size)
        assert memory_to_refuse(lambda path=path: read(path), rf"large\.file: .*limit (of|is) {limit} MB") < memory * MB


def test_a_file_may_fill_its_limit(tmp_path):
    saved, path = play_out(seated("1234")).replay(), tmp_path / "full"
    path.write_bytes(saved.to_json().encode().ljust(10 * MB))
    assert replay.read_replay(path) == saved
    path.write_bytes(b"game = '1234' #".ljust(MB))
    assert make_recipe(path).game == "1234"
    bot_file.check_size(blank_file(path, 200 * MB))


@pytest.mark.parametrize("field", ["moves", "names", "rewards"])
def test_a_replay_s_endless_list_gets_one_complaint(field):
    fields = play_out(seated("1234")).replay().model_dump() | {field: [[0] if field == "moves" else None] * 100_001}
    with pytest.raises(BarahaError, match=f"{field}(.0)? is wrong"):
        replay.parse_replay(json.dumps(fields).encode())


def test_commands_refuse_before_their_slow_imports(tmp_path):
    blank_file(tmp_path / "large.file", 300 * MB)
    (tmp_path / "suite.toml").write_text(
        "steps = 1\n[algorithms.ppo]\n[tasks.t]\ngame = 1234\nreferences = ['large.file']"
    )
    lines = [
        *(f"{line} large.file" for line in ("train 1234 --out run --recipe", "benchmark --out run", "replay")),
        *(f"{line} large.file" for line in ("arena 1234", "exploit 1234", "play 1234 --bots", "serve --bots greedy")),
        *(f"{line} --option max_passes=10001" for line in ("train 123pass --out run", "exploit 123pass greedy")),
        "benchmark suite.toml --out run",
        "train 1234 --out run --set start_from=large.file",
    ]
    done = subprocess.run([sys.executable, "-c", COMMANDS, *lines], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["2"] * len(lines)
    assert [" MB" in line or "10,000" in line for line in done.stderr.splitlines()] == [True] * len(lines)


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (model(RISING * np.nan), "NaN"),
        (model(last=("Identity", "total")), "probabilities of shape"),
        (model(leak=1e-6), "weight on illegal actions"),
    ],
    ids=["nan", "shape", "illegal"],
)
def test_a_bot_file_that_plays_unsoundly_is_refused_by_name(content, fault, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("odd.onnx").write_bytes(content.SerializeToString())
    refusal = f"bot 'odd.onnx' is refused: it gave {fault}"
    assert run_command("arena 123pass greedy odd.onnx --hands 4") == 2
    assert capsys.readouterr().err.startswith(f"baraha: error: {refusal}")
    for env in (baraha.gym_env("123pass", opponents="odd.onnx"), vec_env("123pass", 1, opponents="odd.onnx")):
        with pytest.raises(BarahaError, match=refusal):
            env.reset()
            env.step(env.action_masks().argmax(axis=-1))


def test_the_manual_states_the_limits_that_the_code_has():
    page = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text(encoding="utf-8")
    rows = [[cell.strip() for cell in line.split("|")] for line in page.splitlines() if line.startswith("| ")]
    stated = {row[1]: row[2] for row in rows}
    limits = {
        "Tables": f"{MAX_TABLES:,}",
        "`max_passes`": f"{MOST_PASSES:,}",
        "Seats in a game of your own": f"{MAX_SEATS}",
        "Actions in a game of your own": f"{MAX_ACTIONS}",
        "A bot file": f"{bot_file.MAX_BYTES // MB} MB",
        "A replay": f"{replay.MAX_BYTES // MB} MB",
        "Moves in a replay": f"{replay.MAX_MOVES:,}",
        "A recipe or a suite": f"{settings.MAX_BYTES // MB} MB, and {settings.MOST_KEY_PARTS} dotted parts in a key",
        "Play-outs of `search:N` and `BOT+search:N`": f"{search.MAX_BUDGET:,}",
        "Play-outs in an arena": f"{playouts.MAX_PLAYOUTS:,}",
        "Hands in an arena": f"{duplicate.MAX_HANDS:,}",
        "Hands in a recording": f"{record.MAX_HANDS:,}",
        "Bots in cross-play": f"{scoring.MAX_BOTS}",
        "Table sizes in a recipe": f"{MAX_TABLE_SIZES}",
        "A real-valued setting": f"{settings.LARGEST_REAL:g}",
        "Algorithms in a suite": f"{suite.MAX_ENTRIES}",
        "Tasks in a suite": f"{suite.MAX_ENTRIES}",
        "Seeds in a suite": f"{suite.MAX_SEEDS}",
        "A request's body, a replay to open included": f"{guard.MAX_BODY // 1024} KB",
        "Matches open at once": f"{rooms.MOST_OPEN}",
        "Matches kept for one browser": f"{store.MOST_MATCHES_A_BROWSER}",
        "Matches kept in all": f"{store.MOST_MATCHES:,}",
        "Hands in a match": f"{match.MOST_HANDS:,}",
        "Characters in a person's name": f"{match.LONGEST_NAME}",
    }
    assert {name: stated.get(name) for name in limits} == limits
