import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.people import play_out, seated
from baraha.play.replay import parse_replay, read_replay
from baraha_app.terminal.replay_viewer import Review
from fuzz.inputs import changed, result_or_refusal, saved


@pytest.fixture(scope="module", params=["1234", "123pass"])
def valid(request):
    options = {"max_passes": 6} if request.param == "123pass" else {}
    return play_out(seated(request.param, 3, options=options)).replay().model_dump()


@given(data=st.data())
def test_any_replay_can_be_shown_and_saved_again_or_is_refused(folder, valid, data):
    fields = data.draw(changed(valid, ["measured", "missed", "seat", "seconds", "ranks", "attention"]))
    path = folder / "hand.json"
    path.write_bytes(data.draw(saved(json.dumps(fields, indent=1))))
    replay = None
    with result_or_refusal():
        replay = read_replay(path)
    if replay:
        assert len(Review(replay).frames) == len(replay.moves) + 1
        assert parse_replay(replay.to_json().encode()) == replay
