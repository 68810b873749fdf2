"""A command that writes a bot file replaces nothing unasked."""

import shutil

import pytest

from baraha_checkpoints import shipped_bots
from runs import run_command


@pytest.mark.parametrize("line", ["exploit 1234 greedy --steps 1 --out", "export somewhere --out"])
def test_another_file_or_a_folder_is_refused_before_any_work(line, tmp_path, capsys):
    (notes := tmp_path / "notes.txt").write_text("mine")
    for out, cause in [(notes, "already exists"), (tmp_path, "is a folder")]:
        assert run_command(line, out) == 2
        assert cause in capsys.readouterr().err
    assert notes.read_text() == "mine"


def test_exploit_keeps_its_target(tmp_path, capsys):
    target = shutil.copy(shipped_bots("1234-v0")["champion"], tmp_path)
    assert run_command("exploit 1234", target, "--steps", 1, "--out", target) == 2
    assert "is the bot to exploit" in capsys.readouterr().err
