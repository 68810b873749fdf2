"""The compile cache never runs old rules, and the engine works without one. Each test runs a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import baraha

# The opener faces a count of 10 with Ac 2h 4h 6h Qs. Only the kernel behind `reset` is needed, to keep compiling short.
PRINT_LEGAL_ACTIONS = """
import baraha
from baraha.cards import parse_cards
dealt = parse_cards("Ac 3c 2h 3d 4h 3h 6h 3s Qs 5c 10c")
env = baraha.env("1234", num_players=2)
env.reset(options={"deck": dealt + [card for card in range(52) if card not in dealt], "dealer": 1})
print(baraha.__file__)
print(*env.observe("player_0")["action_mask"].nonzero()[0])
"""
LEGAL = "12 13 14 15 16 17 31 44"


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(
        Path(baraha.__file__).parent, tmp_path / "baraha", ignore=shutil.ignore_patterns("__pycache__")
    )


def legal_actions(package, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")} | variables
    command = [sys.executable, "-c", PRINT_LEGAL_ACTIONS]
    result = subprocess.run(command, cwd=package.parent, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    imported, actions = result.stdout.splitlines()
    assert Path(imported).parent.samefile(package)
    return actions


def cached(package):
    return {path: path.stat().st_mtime_ns for path in package.rglob("*.nbc")}


def test_a_warm_cache_is_used_until_a_rule_is_edited(package):
    assert legal_actions(package) == LEGAL
    warm = cached(package)
    assert warm
    assert legal_actions(package) == LEGAL
    assert cached(package) == warm

    rules = package / "games" / "thai_1234" / "plays.py"
    source = rules.read_text(encoding="utf-8")
    assert "HIGHEST_RISE = 4" in source
    rules.write_text(source.replace("HIGHEST_RISE = 4", "HIGHEST_RISE = 3  # edited"), encoding="utf-8")
    assert legal_actions(package) == LEGAL.replace(" 17", "")  # 2 + Q would raise by four


def test_play_works_where_no_cache_folder_can_be_made(package):
    # A file in the folder's place stops even root, whom permissions do not.
    for folder in {source.parent for source in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (home := package.parent / "home").touch()
    assert legal_actions(package, HOME=str(home), XDG_CACHE_HOME=str(home), LOCALAPPDATA=str(home)) == LEGAL
    assert not cached(package.parent)
