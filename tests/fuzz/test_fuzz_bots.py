"""Bot specs, and a bot file's metadata."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from baraha.bots.bot_file import BotInfo
from baraha.bots.loading import bot_file_of, make_bot
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import find_game
from baraha_app.commands.arguments import check_bot_sizes
from baraha_app.hosts.opponents import short_name
from baraha_checkpoints import shipped_bots
from fuzz.inputs import changed, mistyped, result_or_refusal, texts

SPECS = ["greedy", "Watcher", "search", "search:12", "champion", "mine.onnx", "~/mine.onnx", "my.bots:Bot"]
METADATA = {"format": 1, "game": "1234-v0", "players": [2, 3], "options": {"attention": True}, "made": {"seed": 0}}


@pytest.fixture(scope="module", autouse=True)
def bot_file(folder):
    shutil.copy(shipped_bots("123pass-v0")["champion"], folder / "mine.onnx")


def test_no_module_can_be_named_here():
    with pytest.raises(BarahaError, match="No module named 'json'"):
        make_bot("json:JSONDecoder", Setup(find_game("1234")), imports=True)


@given(st.sampled_from(["1234", "123pass"]), st.sampled_from(SPECS).flatmap(mistyped) | texts)
def test_any_spec_is_a_bot_for_the_game_or_refused(game, spec):
    setup = Setup(find_game(game))
    assert short_name(check_bot_sizes(spec)).isprintable()
    assert (path := bot_file_of(spec, setup)) is None or path.is_file()
    with result_or_refusal():
        assert make_bot(spec, setup, 0, imports=True).game == setup.game


@given(changed(METADATA), st.data())
def test_any_metadata_is_read_for_good_or_refused(fields, data):
    metadata = {f"baraha.{name}": json.dumps(value) for name, value in fields.items()}
    for name in data.draw(st.sets(st.sampled_from(["", *metadata]), max_size=1)) - {""}:
        metadata[name] = data.draw(mistyped(metadata[name]))
    with result_or_refusal():
        stored = BotInfo.from_metadata(metadata).to_metadata()
        assert BotInfo.from_metadata(stored).to_metadata() == stored
