"""Compiled rules are the rules as written, however they get their constants."""

import dataclasses
import importlib
import os
import subprocess
import sys
import types
from pathlib import Path

import numba
import numpy as np
import pytest

import baraha
from baraha.authoring import rule
from baraha.engine.compiling import Snapshots

EXAMPLES = Path(__file__).parents[2] / "examples"
STAKE, STAKES, config = 1, np.ones(2), types.ModuleType("config")


def closure_over(stake):
    @rule
    def reward(table, seat):
        return float(stake)

    return reward


def default_of(stake):
    @rule
    def paid(amount=stake):
        return float(amount)

    return rule(lambda table, seat: paid())


@rule
def from_global(table, seat):
    return float(STAKE)


@rule
def from_array(table, seat):
    return STAKES[seat]


@rule
def from_module(table, seat):
    return float(config.stake)


@pytest.fixture
def paid_by(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    kuhn = importlib.import_module("kuhn_poker").GAME

    def paid_by(reward):
        env = baraha.env(dataclasses.replace(kuhn, rules=kuhn.rules._replace(reward=reward)))
        env.reset(seed=0)
        env.step(0)
        env.step(0)
        return env.rewards["player_0"]

    return paid_by


def test_each_game_pays_the_stake_that_its_rule_has_now(paid_by, monkeypatch):
    for stake in (1, 7):
        monkeypatch.setitem(globals(), "STAKE", stake)
        config.stake, STAKES[:] = stake, stake
        rules = [closure_over(stake), default_of(stake), from_global, from_array, from_module]
        assert list(map(paid_by, rules)) == [stake] * 5


def test_what_cannot_be_fingerprinted_is_not_kept_on_disk():
    helper = numba.njit(lambda: 1.0)
    assert Snapshots().of(closure_over(1)).cacheable
    assert not Snapshots().of(rule(lambda table, seat: helper())).cacheable


PLAY = """
import dataclasses, sys, baraha
from baraha.authoring import rule
from kuhn_poker import GAME
def game(stake):
    return dataclasses.replace(GAME, rules=GAME.rules._replace(reward=rule(lambda table, seat: float(stake))))
env = baraha.env(game(int(sys.argv[1])))
env.reset(); env.step(0); env.step(0)
print(env.rewards["player_0"])
"""


def test_another_process_and_a_damaged_cache(tmp_path):
    def play(stake, **variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), **variables}
        done = subprocess.run(
            [sys.executable, "-c", PLAY, stake], cwd=EXAMPLES, env=environment, capture_output=True, text=True
        )
        return (done.stdout or done.stderr).strip()

    assert [play("1"), play("7")] == ["1.0", "7.0"]
    for path in tmp_path.rglob("*deal*.nbi"):
        path.write_bytes(b"")
    for path in tmp_path.rglob("*.nbc"):
        content = path.read_bytes()
        path.write_bytes(content[:300] + bytes(100) + content[400:])
    assert play("7") == "7.0"
    assert "NUMBA_DISABLE_JIT is not supported" in play("7", NUMBA_DISABLE_JIT="1")
