"""Recipes as people save them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from baraha.errors import BarahaError
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import Recipe, make_recipe

RECIPE = """# A small one.
game = "1234"
algo = "ppo"
players = "2-3"
steps = 5000
threads = 1

[settings]
network = "flat"
precision = "float32"
width = 16
batch = 256
learning_rate = 0.001
opponents = { self = 3, greedy = 1 }
"""


@pytest.fixture
def read(tmp_path):
    def read(content, flags=None, **tables):
        path = tmp_path / "recipe.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return make_recipe(path, **(flags or {}), **tables)

    return read


@pytest.mark.parametrize(
    "saved",
    [
        RECIPE.encode("utf-8-sig"),
        RECIPE.encode("utf-16"),
        RECIPE.replace("\n", "\r\n"),
        RECIPE.replace("\n", "\r"),
        RECIPE.replace("\n", "  \n\n\t"),
        RECIPE.upper(),
        RECIPE.replace("learning_rate", "Learning-Rate"),
        RECIPE.replace('"1234"', "1234").replace('"2-3"', "[2, 3]").replace("5000", "5e3"),
    ],
    ids=["bom", "utf-16", "crlf", "cr", "blanks", "capitals", "hyphens", "numbers"],
)
def test_a_recipe_trains_alike_however_it_was_saved(saved, read):
    first, second = (Learner(read(each), "cpu") for each in (RECIPE, saved))
    assert first.update() == second.update()
    assert (second.recipe.players, second.recipe.budget) == ([2, 3], ("steps", 5000))


def test_flags_override_the_file_and_replace_its_budget(read):
    recipe = read(RECIPE, {"game": "1234-v0", "minutes": 2, "players": None}, settings={"width": 32})
    assert (recipe.budget, recipe.players) == (("minutes", 2), [2, 3])
    assert (recipe.settings["width"], recipe.settings["network"]) == (32, "flat")
    assert Recipe(game="1234").budget == ("minutes", 1)


def test_a_stored_recipe_s_trace_is_gae_lambda_and_nothing_else_takes_that_name(read):
    assert Learner(read(RECIPE + "Trace = 0.5")).recipe.settings["gae_lambda"] == 0.5
    assert read(RECIPE + "trace = 0.5", settings={"gae_lambda": 0.9}).settings["gae_lambda"] == 0.9
    with pytest.raises(BarahaError, match=r"unknown key 'trace'.*gae_lambda"):
        Learner(read(RECIPE + "gae_lambda = 0.9", settings={"trace": 0.5}))
    with pytest.raises(BarahaError, match="both are given"):
        read(RECIPE + "gae_lambda = 0.9\ntrace = 0.5")


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(2, 9), st.integers(0, 4)), min_size=1, max_size=5))
def test_table_sizes_are_numbers_and_ranges(spans):
    typed = ", ".join(f"{low} - {low + more}" if more else str(low) for low, more in spans)
    assert Recipe(game="1234", players=typed).players == [low + k for low, more in spans for k in range(more + 1)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("steps", "stpes", "unknown key 'stpes'; the keys are .*steps"),
        ("width", "wdith", "unknown key 'wdith'; the keys are .*width"),
        ("threads = 1", "minutes = 1", "one budget, not minutes and steps"),
        ("threads = 1", "Steps = 1", "'steps' is given twice"),
        ("threads = 1", "version = 2", "version = 2.*upgrade"),
        ("5000", "0", "steps = 0"),
        ("5000", "true", "steps = True"),
        ("0.001", "nan", "learning_rate = nan"),
        ("0.001", "0,001", "as TOML.*line 13"),
        ('"2-3"', '"3-2"', "such as 4, 2-5"),
        ('"2-3"', "6", "from 2 to 5, not 6"),
        ('"1234"', '"123pass"', "a recipe for 123pass, not 1234"),
        ('"flat"', '"slots"', "does not fit 1234"),
        ("greedy", "gredy", "unknown bot 'gredy'"),
        ("self = 3, greedy", "mixed", "some weight"),
        ("[settings]", "[options]", "unknown keyword 'network'"),
        pytest.param("# A", "#" * 1_000_000, "limit of 1 MB", id="huge"),
    ],
)
def test_a_mistake_is_named(old, new, cause, read):
    with pytest.raises(BarahaError, match=cause):
        Learner(read(RECIPE.replace(old, new), {"game": "1234"}), "cpu")
