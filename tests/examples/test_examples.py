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


def test_a_chat_endpoint_that_delays_fails_and_talks_nonsense_is_scored_across_an_outage(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    example = runpy.run_path(str(EXAMPLES / "chat_endpoint.py"))
    hands, threads = 12, 3

    def score(server, folder):
        return example["score"](server.url, "none", "stand-in", tmp_path / folder, hands, threads, playouts=4)

    with example["serving"]() as server:
        unbroken = score(server, "unbroken")
        model, needed = unbroken.bots[0], server.requests
        assert needed > model.calls > model.retries > 0  # The client repeats a failed request, and it is no call.

        server.outage_from = needed + needed * 2 // 3
        with pytest.raises(baraha.BarahaError, match="overloaded"):
            score(server, "broken")
        assert server.requests - server.outage_from < threads * 6  # Each thread's last call, with the client's tries

        server.outage_from, before = None, server.requests
        assert score(server, "broken").to_dict() == unbroken.to_dict()
        assert 0 < server.requests - before < needed
