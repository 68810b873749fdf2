"""Replays, suites, recipes and decks read alike however an editor saved them."""

import io
import json

import pytest

from app.people import play_out, seated
from baraha.cards import card_names, parse_cards
from baraha.errors import BarahaError
from baraha.play.replay import parse_replay
from baraha_app.commands.arguments import read_setup
from baraha_training.benchmark.suite import read_suite
from baraha_training.run.recipe import make_recipe
from benchmarks import entrants_of, jobs_of

RECIPE = '# ไพ่\ngame = "123pass"\nalgo = "mmd"\n[options]\nmax_passes = 5\n'
SUITE = """steps = 1000
seeds = 2
[algorithms.ppo]
settings = { network = "flat", width = 8 }
[tasks.trio]
game = "123pass"
references = ["random", "greedy"]
curve_against = "random"
"""
SAVED = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "two marks": lambda text: f"\ufeff{text}".encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda text: f"\n\n{text}".encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: f"\n{text}".replace("\n", " \r\n\t\n\n").encode(),
}
ways = pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)


@pytest.fixture
def file(tmp_path):
    def file(content):
        (path := tmp_path / "mine.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return file


@pytest.fixture(scope="module")
def replay():
    return play_out(seated("123pass", 3)).replay()


@ways
def test_a_recipe(save, file):
    saved, plain = make_recipe(file(save(RECIPE.upper())), game="123pass"), make_recipe(file(RECIPE))
    assert saved.changed(options={}) == plain.changed(options={})
    assert [each.options for each in saved.setups()] == [each.options for each in plain.setups()]


@ways
def test_a_replay(save, replay):
    assert parse_replay(save(replay.to_json())) == replay


def test_a_replay_s_keys_may_be_in_capitals_and_its_whole_numbers_have_points(replay):
    def shouted(table):
        return {key.upper(): shouted(value) if isinstance(value, dict) else value for key, value in table.items()}

    assert replay.measured
    text = json.dumps(shouted(json.loads(replay.to_json(), parse_int=float)))
    assert parse_replay(text.encode()).to_json() == replay.to_json()


def test_a_suite_in_other_letter_case_has_the_same_runs_and_references(file):
    clean, shouted = (read_suite(str(file(text))) for text in (SUITE, SUITE.upper().replace("FLAT", "flat")))
    assert [job.fingerprint for job in jobs_of(shouted)] == [job.fingerprint for job in jobs_of(clean)]
    assert entrants_of(shouted)[0].task.terms.references == ["random", "greedy"]


@pytest.mark.parametrize("count", ['"2"', "2.0"])
def test_a_count_of_seeds_is_read_as_other_numbers_are(count, file):
    assert read_suite(str(file(SUITE.replace("seeds = 2", f"seeds = {count}")))).seeds == [0, 1]


def test_names_may_hold_joiners_and_no_break_spaces_but_not_turn_text_round(file, replay):
    name = "ไพ่\u200bของ\xa0👩\u200d🎨"
    assert read_suite(str(file(f'title = "{name}"\n{SUITE}'))).title == name
    assert parse_replay(replay.to_json().replace("Human", name).encode()).names[0] == name
    with pytest.raises(BarahaError, match="control character"):
        parse_replay(replay.to_json().replace("Human", "\u202eHuman").encode())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"\n{RECIPE}".encode("cp874"), "line 2 is not Unicode text; save the file as UTF-8"),
        (RECIPE.replace("algo =", "algo\xa0="), r"line 3.*'algo\\xa0="),
        (RECIPE.replace('"mmd"', "“mmd”"), "line 3.*“mmd”"),
        (RECIPE + r'start_from = "C:\Users\bot.onnx"', "line 6.*in single quotes"),
    ],
    ids=["thai code page", "no-break space", "curly quotes", "backslashes"],
)
def test_what_cannot_be_read_is_told_with_its_line(content, cause, file):
    with pytest.raises(BarahaError, match=f"mine.toml.*{cause}"):
        make_recipe(file(content))


def test_a_deck_may_be_a_file_s_text_or_its_lines():
    text = "\ufeff" + "".join(f"{card_names(range(first, first + 13)).upper()}\r\n\r\n" for first in (0, 13, 26, 39))
    assert parse_cards(text) == parse_cards(io.StringIO(text)) == list(range(52))


def test_numbers_may_be_typed_but_a_rank_without_its_suit_is_no_card():
    assert read_setup("123pass", 4, ["Ranks=1,11,12,K"]).options.ranks == (1, 11, 12, 13)
    assert parse_cards("0, 7, 51") == [0, 7, 51]
    with pytest.raises(BarahaError, match="'7' is not a card"):
        parse_cards("Ac 7 Ks")
