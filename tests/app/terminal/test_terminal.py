"""`baraha play` and `baraha replay` in a pseudo-terminal."""

import functools
import io
import os
import re
import signal
import sys

import pexpect
import pytest

from app.people import play_out, seated
from baraha.play.replay import read_replay, write_replay

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:3[0-7]|4[0-7]|9[0-7]|10[0-7])[;m]")
STYLE = re.compile(r"\x1b\[[\d;]*m")


@pytest.fixture
def start(tmp_path):
    children = []

    def start(*args, **environment):
        inherited = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS")}
        env = {**inherited, "TERM": "xterm", "LC_ALL": "C.UTF-8", **environment}
        command = ["-m", "baraha_app", *args]
        # A test run that was started in the background ignores SIGINT, and the child would inherit that.
        heed_ctrl_c = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        terminal = {"encoding": "utf-8", "dimensions": (24, 80), "preexec_fn": heed_ctrl_c}
        child = pexpect.spawn(sys.executable, command, 180, cwd=tmp_path, env=env, **terminal)
        child.logfile_read = io.StringIO()
        children.append(child)
        return child

    yield start
    for child in children:
        child.close(force=True)


def transcript_at_exit(child):
    child.expect(pexpect.EOF)
    child.close()
    transcript = child.logfile_read.getvalue()
    assert child.exitstatus == 0 and "Traceback" not in transcript
    assert max(map(len, STYLE.sub("", transcript).splitlines())) <= 80
    return transcript


def best_hint(child, prompt):
    """What the hint says to type."""
    child.sendline("hint")
    child.expect(prompt)
    return re.search(r"type: (.*\S)", STYLE.sub("", child.before))[1]


def test_a_whole_hand_of_1234_in_colour(start, tmp_path):
    child = start("play", "1234", "--seed", "2", "--pace", "0")
    while (prompt := child.expect(["next hand, or save or quit> ", "Play> ", r"Enter (draws \d|to drop)> "])) != 0:
        if prompt == 1:
            child.sendline(best_hint(child, "Play> "))
        else:
            child.sendline()
    child.sendline("save")
    child.expect("Saved baraha-1234-1.json")
    child.sendline("quit")
    transcript = transcript_at_exit(child)
    assert COLOUR.search(transcript) and "♥" in transcript
    assert re.search(r"Champion \d raises to \d+ with", transcript) and re.search(r"\bwins?\.", transcript)
    assert "Human" in read_replay(tmp_path / "baraha-1234-1.json").names


def test_a_whole_timed_round_of_123pass_in_plain_ascii(start, tmp_path):
    table = ["--players", "3", "--bots", "greedy", "--seed", "2", "--hands", "1", "--save", "hands"]
    child = start("play", "123pass", *table, NO_COLOR="1", LC_ALL="C")
    while child.expect(["Hit SPACE!", "Pass> "]):
        child.sendline(best_hint(child, "Pass> "))
    child.send(" ")
    transcript = transcript_at_exit(child)
    assert transcript.isascii() and not COLOUR.search(transcript)
    assert "Pass!" in transcript and "You are down" in transcript and re.search(r"last\s+on\s+the\s+pile", transcript)
    reaction = float(re.search(r"You\s+reacted\s+in\s+([\d.]+)", transcript)[1])
    assert read_replay(tmp_path / "hands" / "baraha-123pass-1.json").measured[0].seconds >= reaction - 0.01


@pytest.mark.parametrize("key", ["c", "d"])
def test_ctrl_c_or_ctrl_d_in_the_middle_of_a_shout_leaves_cleanly(start, key):
    child = start("play", "123pass", "--bots", "greedy", "--seed", "2", "--option", "looking_median=100", "--ascii")
    child.expect("Pass> ")
    child.sendline(re.search(r"\|\s*(\w+)", STYLE.sub("", child.before))[1])
    child.expect("  1")
    child.send(" ")
    child.expect("false start")
    assert not child.getecho()
    child.sendcontrol(key)
    child.expect("Thanks for playing")
    assert child.getecho()
    transcript_at_exit(child)


def test_a_replay_is_stepped_through_forwards_and_back(start, tmp_path):
    write_replay(play_out(seated("1234")).replay(), tmp_path / "hand.json")
    child = start("replay", "hand.json")
    for typed, shown in [("", "Move 1 of"), ("", "Move 2 of"), ("b", "Move 1 of"), ("m", "the champion would")]:
        child.expect("uit> ")
        child.sendline(typed)
        child.expect(shown)
    child.sendline("a")
    assert "choices" in transcript_at_exit(child)
