"""Each game's page agrees with the code."""

import dataclasses
import re
import runpy
from pathlib import Path

import pytest
from PIL import Image

import baraha
from baraha.games import find_game

DOCS = Path(__file__).parents[2] / "docs"
REGENERATE = runpy.run_path(str(DOCS / "regenerate.py"))


def page_of(game):
    return (DOCS / "reference" / f"{game}.md").read_text(encoding="utf-8")


def rows_under(heading, game):
    """A section's table, by the name in the first column."""
    section = page_of(game).split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"^\| `(\w+)` \|(.*)", section, re.M))


def test_the_tables_of_fields_are_fresh(game):
    page = page_of(game)
    assert REGENERATE["with_fresh_tables"](page) == page, "run python docs/regenerate.py"
    assert list(rows_under("Observation space", game)) == list(find_game(game).observation.fields)
    assert list(rows_under("State space", game)) == list(find_game(game).state.fields)


def test_a_stale_table_is_put_right():
    page = page_of("1234")
    stale = page.replace("| `stock` |", "| `pile` |")
    assert stale != page == REGENERATE["with_fresh_tables"](stale)


def test_every_option_and_yardstick_is_listed(game):
    assert list(rows_under("Arguments", game)) == [field.name for field in dataclasses.fields(find_game(game).options)]
    assert set(rows_under("Fixed bots", game)) == {"random", *find_game(game).yardsticks}


@pytest.mark.filterwarnings("ignore:.*forfeited")
def test_the_kinds_of_event_are_those_that_happen(game):
    env, private = baraha.env(game, 4), {}
    for seed in range(12):
        bot = baraha.load_bot("greedy" if seed % 2 else "random", game, seed=seed)
        env.reset(seed=seed)
        while not env.terminations["player_0"]:
            observation = env.observe(env.agent_selection)
            env.step(bot.act(observation) if seed else observation["action_mask"].argmin())
        private |= {event.kind: event.private for event in env.history("player_0")}
    assert private == {kind: row.endswith("Yes |") for kind, row in rows_under("History", game).items()}


def test_the_animation_is_small_and_shows_its_whole_hand(game):
    path = DOCS / "images" / f"{game}.gif"
    with Image.open(path) as animation:
        assert animation.n_frames == len(REGENERATE["frames_of_a_hand"](game, *REGENERATE["ANIMATIONS"][game]))
    assert path.stat().st_size < 400_000
