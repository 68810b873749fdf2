import hashlib
import itertools
import subprocess
import sys
import warnings

import pytest

import baraha
from baraha import evaluate
from baraha.bots.catalogue import catalogue
from baraha.bots.loading import bot_file_of, bot_names
from baraha.engine.setup import Setup
from baraha.games import find_game, make_setup
from baraha_app.cli import main
from baraha_checkpoints import shipped_bots
from baraha_training.run.learner import Learner
from baraha_training.run.migrations import with_current_names
from baraha_training.run.recipe import make_recipe
from runs import tiny_recipe


def test_the_champion_plays_legally_at_every_table_size(game):
    rules = find_game(game)
    for players in range(rules.min_players, rules.max_players + 1):
        with warnings.catch_warnings(action="error"):
            bots = [baraha.load_bot(name, game, players, seed=0) for name in ("champion", "random")]
        assert evaluate(rules, bots, players, hands=40).bots[0].name == "champion"


def test_the_1234_champion_beats_greedy():
    setup = Setup(find_game("1234"), 4)
    bots = [baraha.load_bot(name, "1234", 4, seed=0) for name in ("champion", "greedy")]
    assert evaluate(setup, bots, hands=2000).bots[0].share > 0.36


def test_the_pass_champion_finishes_rounds_among_bots_that_do_not_collect():
    assert evaluate("123pass", ["champion", "random"], 8, hands=200, seed=0).to_dict()["limit_share"] < 0.1


def test_the_champion_plays_the_plain_game_too():
    setup = Setup(find_game("123pass"), 4, {"attention": False})
    champion = baraha.load_bot("champion", "123pass", 4, seed=0, attention=False)
    assert evaluate(setup, [champion], hands=200).to_dict()["limit_share"] < 0.2


def test_the_champion_needs_no_torch():
    code = "import sys, baraha; baraha.load_bot('champion', '1234'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("game", ["1234-tiny", "1234-small"])
def test_a_short_deck_has_a_champion_near_its_equilibrium(game):
    with warnings.catch_warnings(action="error"):
        assert baraha.exploitability(game, "champion").exploitability < 0.015


def test_a_short_round_has_a_champion_that_falls_little_short():
    with warnings.catch_warnings(action="error"):
        assert baraha.exploitability("123pass-small", "champion").shortfall < 0.05


@pytest.mark.parametrize(
    ("games", "names", "digest"),
    [
        (["1234", "1234-small"], ["champion-1"], "78e0016b1f81e042"),
        (["1234"], ["champion-2", "champion-3"], "2b7b99973ef1864c"),
        (["1234-small"], ["champion-2", "champion-3"], "c20764ba3d313b37"),
        (["123pass", "123pass-small", "123pass-large"], ["champion-1"], "bc2c8582f05abc94"),
        (["123pass", "123pass-small", "123pass-large"], ["champion-2"], "2721d0b75ae6abf8"),
        (["123pass"], ["champion-3"], "0724114b2642ee12"),
        (["123pass-small"], ["champion-3"], "bbf9e619415f0b45"),
        (["123pass-large"], ["champion-3"], "4f9115d975fde3bb"),
    ],
)
def test_a_numbered_champion_never_changes(games, names, digest):
    for game, name in itertools.product(games, names):
        assert hashlib.sha256(bot_file_of(name, make_setup(game)).read_bytes()).hexdigest().startswith(digest)


@pytest.mark.parametrize(
    "game",
    ["1234", "123pass", "1234-tiny", "1234-small", "1234-medium", "1234-large", "123pass-small", "123pass-large"],
)
def test_the_champion_is_small_and_was_made_by_the_recipe_beside_it(game):
    path = shipped_bots(f"{game}-v0")["champion"]
    assert path.stat().st_size <= 2_000_000
    recipe = Learner(make_recipe(path.with_suffix(".toml")), new=False).recipe
    info = baraha.load_bot("champion", game).info
    assert (info.made["algo"], info.made["seed"], info.players) == (recipe.algo, recipe.seed, sorted({*recipe.players}))
    assert all(recipe.settings[name] == value for name, value in with_current_names(info.made["settings"]).items())
    assert recipe.steps <= info.made["decisions"] <= recipe.steps + 2 * recipe.settings["batch"]


def test_the_command_lists_every_bot(game, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["bots"])
    printed, listings = capsys.readouterr().out, list(catalogue(find_game(game)))
    assert [listing.name for listing in listings] == bot_names(find_game(game))
    assert all(text in printed for listing in listings for text in listing)
    assert all(f"  {listing.name}  " in printed for listing in listings)


@pytest.mark.parametrize(
    ("made", "met", "warning"),
    [
        ({"attention": False}, {}, "trained for attention=False, and here plays at attention=True"),
        ({}, {"max_passes": 5}, "max_passes=40, and here plays at max_passes=5"),
        ({}, {"num_players": 8}, "trained for 4 players, and here plays at 8"),
    ],
)
def test_a_bot_warns_wherever_it_meets_a_table_that_it_was_not_made_for(made, met, warning, tmp_path):
    Learner(tiny_recipe("123pass", options=made), "cpu").export(path := tmp_path / "bot.onnx")
    with warnings.catch_warnings(action="error"):
        loaded = baraha.load_bot(path, "123pass", ranks="J Q K 5", **made)
    options = {name: value for name, value in met.items() if name != "num_players"}
    sizes = [4, met.get("num_players", 4)]
    for meet in (
        lambda: baraha.load_bot(path, "123pass", **met),
        lambda: baraha.gym_env("123pass", opponents=loaded, **met),
        lambda: evaluate("123pass", [baraha.mixture([loaded])], hands=1, **met),
        lambda: Learner(tiny_recipe("123pass", {"opponents": {str(path): 1}}, players=sizes, options=options), "cpu"),
    ):
        with pytest.warns(UserWarning, match=warning):
            meet()
