"""The light examples run. `make examples` runs those that train."""

import re
import runpy
from pathlib import Path

import pytest

import baraha

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_random_loop_pays_every_seat(capsys):
    runpy.run_path(str(EXAMPLES / "random_loop.py"), run_name="__main__")
    paid = [float(reward) for reward in re.findall(r"is paid (\S+)", capsys.readouterr().out)]
    assert len(paid) == 4
    assert sum(paid) == pytest.approx(0, abs=0.02)


def test_the_hand_written_bot_wins_hands_in_the_arena(capfd):
    runpy.run_path(str(EXAMPLES / "own_bot.py"), run_name="__main__")
    assert float(re.search(r"Thrifty\s+1\s+([\d.]+)%", capfd.readouterr().out)[1]) > 15


def test_scoring_passes_a_good_bot_and_fails_a_random_one():
    report = runpy.run_path(str(EXAMPLES / "scoring.py"))["report"]
    report("greedy", baraha.load_bot("greedy", "1234").act_batch)
    with pytest.raises(SystemExit, match="not measurably above"):
        report("another random", baraha.load_bot("random", "1234", seed=1).act_batch)


def test_the_text_agent_s_bad_answers_are_counted_and_can_be_read(capsys):
    runpy.run_path(str(EXAMPLES / "text_agent.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert "Forfeits" in printed and "'I fold' is no action" in printed
