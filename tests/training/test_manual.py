"""docs/training.md against the code."""

import re
import tomllib
from pathlib import Path

import typer

from baraha_app.cli import app
from baraha_training.algorithms.ppo import PPOSettings
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import Recipe, make_recipe

PAGE = (Path(__file__).parents[2] / "docs/training.md").read_text(encoding="utf-8")


def section(heading):
    return PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def rows(heading):
    """The first two columns of a section's table."""
    return dict(re.findall(r"^\| `(\w+)` \|([^|]*)\|", section(heading), re.M))


def test_it_lists_every_setting_with_its_default():
    listed = tomllib.loads("\n".join(f"{name} = {cell.strip(' `')}" for name, cell in rows("PPO's settings").items()))
    assert listed == PPOSettings().model_dump()


def test_it_lists_every_key_of_a_recipe():
    assert set(rows("Recipes")) == set(Recipe.model_fields)


def test_it_lists_every_flag():
    flags = {flag for each in typer.main.get_command(app).commands["train"].params for flag in each.opts}
    assert set(re.findall(r"`(--\w+)", section("The command"))) == {flag for flag in flags if flag.startswith("--")}


def test_its_recipe_trains(tmp_path):
    (tmp_path / "recipe.toml").write_text(re.search(r"```toml\n(.*?)```", PAGE, re.S)[1])
    learning = Learner(make_recipe(tmp_path / "recipe.toml", threads=1, settings={"batch": 16}), "cpu")
    learning.update()
    assert learning.progress.decisions > 0
