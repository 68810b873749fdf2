"""Recipes, suites, and the values of --option and --set."""

import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from baraha.engine.hand import Hand
from baraha.errors import BarahaError
from baraha_app.commands.arguments import read_assignments, read_setup
from baraha_training.algorithms.ppo import PPO
from baraha_training.benchmark.suite import SHIPPED, AlgorithmEntry, Suite, TaskEntry, read_suite
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import Recipe, make_recipe
from benchmarks import jobs_of
from fuzz.inputs import as_toml, changed, mistyped, result_or_refusal, saved, texts, values

OPTIONS = {"attention": False, "max_passes": 5, "ranks": "J,Q,K", "watching_median": 0.2, "reaction_sigma": 0}
SETTINGS = {"network": "flat", "width": 8, "batch": 32, "learning_rate": 0.01, "opponents": {"past": 1, "greedy": 2}}
RECIPE = {"game": "123pass", "algo": "ppo", "players": "3-3", "steps": 9, "options": OPTIONS, "settings": SETTINGS}
SUITE = {
    "title": "Mine",
    "steps": 9,
    "seeds": [1, 2],
    "algorithms": {"mine": {"algo": "ppo", "settings": SETTINGS, "tasks": {"trio": {"epochs": 2}}}},
    "tasks": {"trio": {"game": "123pass", "players": 3, "options": OPTIONS, "references": ["greedy"]}},
}
SUITES = sorted(path.stem for path in SHIPPED.glob("*.toml"))
ONE_THREAD = {"threads": 1}


def assignments(valid, names=()):
    """NAME=VALUE texts, as they might be typed."""
    written = st.sampled_from([f"{name}={json.dumps(value)}" for name, value in valid.items()])
    typed = values.map(json.dumps) | values.map(lambda value: as_toml({"": value})[5:]) | texts
    made_up = st.builds("{}={}".format, st.sampled_from([*valid, *names]), typed)
    return st.lists(written | written.flatmap(mistyped) | made_up, min_size=1, max_size=2)


def start(recipe):
    """Some settings are first used in an update. A run that lost its small batch would only be slow."""
    learning = Learner(recipe, "cpu")
    if learning.recipe.settings["batch"] < 100:
        learning.update()
        assert learning.share_done > 0 or learning.recipe.budget[1] > 1e300


def test_the_files_are_valid_before_they_are_changed(folder):
    (path := folder / "valid.toml").write_text(as_toml(RECIPE))
    start(make_recipe(path, **ONE_THREAD))
    path.write_text(as_toml(SUITE))
    assert len(jobs_of(read_suite(str(path)))) == 2


@given(changed(RECIPE, [*Recipe.model_fields, *PPO.Settings.model_fields]).map(as_toml).flatmap(saved))
def test_any_recipe_trains_or_is_refused(folder, content):
    (path := folder / "recipe.toml").write_bytes(content)
    with result_or_refusal():
        start(make_recipe(path, **{"game": "123pass", **ONE_THREAD}))


@given(
    changed(SUITE, [*Suite.model_fields, *AlgorithmEntry.model_fields, *TaskEntry.model_fields])
    .map(as_toml)
    .flatmap(saved)
)
def test_any_suite_gives_runs_with_plain_folder_names_or_is_refused(folder, content):
    (path := folder / "suite.toml").write_bytes(content)
    with result_or_refusal():
        keys = [job.folder_name for job in jobs_of(read_suite(str(path)))]
        assert keys and all(key.isascii() and key.replace("-", "").isalnum() for key in keys)


@given(texts | st.sampled_from(SUITES).flatmap(mistyped))
@example(" Ladder ")
def test_a_name_gives_the_shipped_suite_that_it_spells_or_is_refused(name):
    if name.strip().lower() in SUITES:
        assert name.strip().lower() in read_suite(name).title.lower()
    else:
        with pytest.raises(BarahaError):
            read_suite(name)


@given(assignments(OPTIONS, ["looking_median"]))
def test_any_option_gives_a_table_or_is_refused(pairs):
    with result_or_refusal():
        hand = Hand(read_setup("123pass", 3, pairs))
        hand.deal(0)
        assert hand.observe(0)[1].any() and len(set(hand.deck())) == 12


@given(assignments(SETTINGS, PPO.Settings.model_fields))
def test_any_setting_trains_or_is_refused(pairs):
    with result_or_refusal():
        tables = {"settings": SETTINGS | read_assignments("--set", pairs)}
        start(make_recipe(game="1234", steps=9, **ONE_THREAD, **tables))
