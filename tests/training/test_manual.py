"""The manual's TOML examples are accepted."""

import re
import tomllib
from pathlib import Path

from baraha_training.benchmark.suite import read_suite
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import make_recipe

GUIDES = Path(__file__).parents[2] / "docs" / "guides"


def toml_on(page):
    return re.search(r"```toml\n(.*?)```", (GUIDES / page).read_text(encoding="utf-8"), re.S)[1]


def test_its_recipe_trains(tmp_path):
    (tmp_path / "recipe.toml").write_text(toml_on("training.md"))
    learning = Learner(make_recipe(tmp_path / "recipe.toml", threads=1, settings={"batch": 16}), "cpu")
    learning.update()
    assert learning.progress.decisions > 0


def test_its_suite_is_read():
    suite = read_suite(tomllib.loads(toml_on("benchmarking.md")))
    assert suite.algorithms["ppo, more entropy"].settings == {"entropy": 0.2}
