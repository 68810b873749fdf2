"""What other systems bring about, and can be brought about here: code pages, and files that are held open."""

import errno
import io
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from baraha import BarahaError, files
from baraha_app.terminal import keyboard
from baraha_app.terminal.screen import Screen
from baraha_checkpoints import shipped_bots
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
    ],
)
def test_piped_lines_are_utf_8_whatever_the_code_page(encoding, typed, meant, monkeypatch):
    monkeypatch.setattr(sys, "stdin", pipe(encoding, typed))
    assert keyboard.Keyboard(Screen()).line("Play") == meant


def test_ctrl_d_at_a_windows_prompt_leaves_and_is_no_empty_line(monkeypatch):
    monkeypatch.setattr(sys, "stdin", pipe("utf-8", b"\x04\r\n"))
    reader = keyboard.Keyboard(Screen())
    reader.live = True
    with pytest.raises(EOFError):
        reader.line("Enter to drop")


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
