"""docs/guides/training.md and docs/guides/algorithms.md against the code."""

import re
import tomllib
from pathlib import Path

import pytest
import typer

from baraha_app.cli import app
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import Recipe, make_recipe

DOCS = Path(__file__).parents[2] / "docs" / "guides"
PAGE = "\n".join((DOCS / name).read_text(encoding="utf-8") for name in ("training.md", "algorithms.md"))


def section(heading):
    return PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def rows(heading):
    """The cells of a section's first table."""
    table = re.search(r"^\|---.*?\n(.*?)\n\n", section(heading), re.M | re.S)[1]
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines()]


def names(cell):
    return re.findall("`(.+?)`", cell)


def defaults(game, algo):
    return Learner(make_recipe(game=game, algo=algo, threads=1, curve_points=0), "cpu").recipe.settings


def listed(rows, game):
    """From cells of names, their defaults, and those where all seats act at once."""
    cells = [(keys, (at_once if game == "123pass" else "") or usual) for keys, usual, at_once in rows]
    pairs = [pair for keys, values in cells for pair in zip(names(keys), names(values), strict=True)]
    return tomllib.loads("\n".join(f"{name} = {value}" for name, value in pairs))


def test_it_lists_every_setting_of_ppo_with_its_default(game):
    assert listed([row[:3] for row in rows("PPO's settings")], game) == defaults(game, "ppo")


@pytest.mark.parametrize("algo", ["mmd", "rnad", "nfsp", "dmc"])
def test_it_lists_what_differs_in_the_other_algorithms(algo, game):
    own = listed([row[1:4] for row in rows("The other algorithms") if names(row[0]) == [algo]], game)
    actual, shared = defaults(game, algo), defaults(game, "ppo")
    assert actual == {name: value for name, value in (shared | own).items() if name in actual} and set(own) <= set(
        actual
    )


def test_it_lists_every_key_of_a_recipe():
    assert {name for row in rows("Recipes") for name in names(row[0])} == set(Recipe.model_fields)


def test_it_lists_every_flag():
    flags = {flag for each in typer.main.get_command(app).commands["train"].params for flag in each.opts}
    assert set(re.findall(r"`(--\w+)", section("The command"))) == {flag for flag in flags if flag.startswith("--")}


def test_its_recipe_trains(tmp_path):
    (tmp_path / "recipe.toml").write_text(re.search(r"```toml\n(.*?)```", PAGE, re.S)[1])
    learning = Learner(make_recipe(tmp_path / "recipe.toml", threads=1, settings={"batch": 16}), "cpu")
    learning.update()
    assert learning.progress.decisions > 0
