"""Bots follow `--bots`, and nothing else is taken for one."""

import pytest

from runs import run_command


@pytest.mark.parametrize("line", ["serve 8000", "play 1234 greedy", "play 1234 --bots greedy random --bots search"])
def test_a_stray_word_is_refused(line, capsys):
    assert run_command(line) == 2
    assert "is an extra argument" in capsys.readouterr().err
