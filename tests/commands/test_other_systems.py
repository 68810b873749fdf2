"""The ways of Windows and macOS, with mocks in their place."""

import ctypes
import errno
import io
import runpy
import signal
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from baraha import BarahaError
from baraha.engine import threads
from baraha_app import cli
from baraha_app.terminal import keyboard
from baraha_app.terminal.screen import Screen
from baraha_app.web import server
from baraha_checkpoints import shipped_bots
from baraha_training import files, signals
from baraha_training.benchmark import processes
from runs import run_command

THAI = "ไพ่"
WINDOWS = SimpleNamespace(platform="win32")


def pipe(encoding, content=b""):
    return io.TextIOWrapper(io.BytesIO(content), encoding=encoding, write_through=True)


@pytest.mark.parametrize(("encoding", "shown"), [("cp1252", r"\u0e44\u0e1e\u0e48"), ("cp874", THAI)])
def test_a_thai_name_in_the_results_goes_through_a_code_page(encoding, shown, tmp_path, monkeypatch):
    champion = shipped_bots("1234-v0")["champion"]
    (tmp_path / f"{THAI}.onnx").write_bytes(champion.read_bytes())
    monkeypatch.setattr(sys, "stdout", out := pipe(encoding))
    assert run_command("arena 1234 --hands 8", tmp_path / f"{THAI}.onnx", "greedy") == 0
    assert shown in out.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize(
    ("encoding", "shown"), [("cp1252", "??? plays 7h"), ("cp874", f"{THAI} plays 7h"), ("utf-8", f"{THAI} plays 7♥")]
)
def test_the_table_shows_what_the_encoding_has(encoding, shown, monkeypatch):
    monkeypatch.setattr(sys, "stdout", out := pipe(encoding))
    monkeypatch.setattr("locale.getencoding", lambda: "cp1252")
    screen = Screen()
    screen.heading("Hand 1")
    screen.cards([26, "?"])
    screen.say(f"{THAI} plays 7♥")
    assert out.buffer.getvalue().decode(encoding).splitlines()[-1] == shown


@pytest.mark.parametrize(
    ("encoding", "typed", "meant"),
    [
        ("cp1252", "\ufeff7♥ 7♠\r\n".encode(), "7♥ 7♠"),
        ("cp874", f"save {THAI}\r\n".encode(), f"save {THAI}"),
        ("cp874", f"save {THAI}\r\n".encode("cp874"), f"save {THAI}"),
        ("cp1252", "save años\r\n".encode("cp1252"), "save años"),
    ],
)
def test_piped_lines_are_utf_8_or_else_in_the_code_page(encoding, typed, meant, monkeypatch):
    monkeypatch.setattr(sys, "stdin", pipe(encoding, typed))
    assert keyboard.Keyboard(Screen()).line("Play") == meant


def test_ctrl_d_at_a_windows_prompt_leaves_and_is_no_empty_line(monkeypatch):
    monkeypatch.setattr(sys, "stdin", pipe("utf-8", b"\x04\r\n"))
    reader = keyboard.Keyboard(Screen())
    reader.live = True
    with pytest.raises(EOFError):
        reader.line("Enter to drop")


@pytest.mark.parametrize(("key", "raised"), [("\x03", KeyboardInterrupt), ("\x04", EOFError), ("\x1a", EOFError)])
def test_single_keys_on_windows(key, raised, monkeypatch):
    waiting = list("typed before")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setitem(sys.modules, "msvcrt", SimpleNamespace(kbhit=lambda: waiting, getwch=lambda: waiting.pop(0)))
        for module in ("termios", "tty"):
            patch.setitem(sys.modules, module, None)
        single_keys = runpy.run_path(keyboard.__file__)["single_keys"]
    with single_keys() as read:
        assert read(0) == ""
        waiting.extend(" x")
        assert read(60) == " x"
        waiting.append(key)
        with pytest.raises(raised):
            read(60)


@pytest.mark.parametrize("refusals", [3, 100])
def test_a_save_on_windows_waits_a_while_for_a_reader_to_let_go(refusals, tmp_path, monkeypatch):
    path, pauses, replace = tmp_path / "run.json", [], Path.replace
    path.write_bytes(b"old")

    def replace_unless_open(source, target):
        if len(pauses) < refusals:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(files, "sys", WINDOWS)
    monkeypatch.setattr(files, "time", SimpleNamespace(sleep=pauses.append))
    monkeypatch.setattr(Path, "replace", replace_unless_open)
    if refusals == 3:
        files.write_atomically(path, b"new")
    else:
        with pytest.raises(BarahaError, match="Access is denied; the previous one is whole"):
            files.write_atomically(path, b"new")
    assert path.read_bytes() == (b"new" if refusals == 3 else b"old")


def test_ctrl_break_stops_a_run_as_ctrl_c_does(monkeypatch):
    if not hasattr(signal, "SIGBREAK"):
        monkeypatch.setattr(signal, "SIGBREAK", signal.SIGWINCH, raising=False)
    with signals.stop_signals() as received:
        signal.raise_signal(signal.SIGBREAK)
    assert received == [signal.SIGBREAK]


def test_windows_is_given_no_more_workers_than_it_can_wait_on(monkeypatch):
    class Worker:
        pipe = SimpleNamespace(send=id)
        stop = outcome = list

    waited = []
    monkeypatch.setattr(processes, "sys", WINDOWS)
    monkeypatch.setattr(processes, "_Worker", Worker)
    monkeypatch.setattr(processes, "wait", lambda pipes: waited.append(len(pipes)) or pipes)
    next(processes.run_locally([SimpleNamespace(recipe={})] * 100, 100))
    assert waited == [61]


def test_a_closed_pipe_is_known_by_its_windows_name(monkeypatch):
    monkeypatch.setattr(cli, "sys", WINDOWS)
    assert cli._reader_has_left(OSError(errno.EINVAL, "Invalid argument"))
    assert not cli._reader_has_left(OSError(errno.EINVAL, "Invalid argument", "no|such?name"))


@pytest.mark.parametrize(
    ("number", "words"),
    [(10048, "Only one usage of each socket address is normally permitted"), (8, "nodename nor servname provided")],
    ids=["Windows", "macOS"],
)
def test_a_failure_to_listen_is_told_in_the_systems_own_words(number, words, monkeypatch):
    def refuse(address, **_):
        raise OSError(number, f"{words} (while attempting to bind on address {address!r})")

    monkeypatch.setattr(socket, "create_server", refuse)
    with pytest.raises(BarahaError, match=f"port 8123: {words}; try"):
        server._listen("127.0.0.1", 8123)


def test_threads_on_windows_give_way_by_its_own_call(monkeypatch):
    switch = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 7)
    windll = SimpleNamespace(kernel32=SimpleNamespace(SwitchToThread=switch))
    monkeypatch.setattr(threads, "sys", WINDOWS)
    monkeypatch.setattr(ctypes, "windll", windll, raising=False)
    assert type(switch)(threads._address_of_give_way())() == 7
