import functools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import baraha
from app.people import play_out, seated
from baraha.errors import BarahaError
from baraha.play.replay import parse_replay, read_replay, write_replay
from baraha_app.hosts.advice import choices
from baraha_app.terminal.replay_viewer import Review


def story(hand):
    return [event.text for event in hand.history()], hand.rewards()


@settings(max_examples=20, deadline=None)
@given(st.sampled_from(["1234", "123pass"]), st.integers(3, 5), st.integers(0, 2**64 - 1), st.booleans())
def test_a_replay_gives_the_same_hand_with_the_same_times(game, players, seed, timed):
    match = play_out(seated(game, players, seed, can_time=timed))
    match.deal()
    text = play_out(match).replay().to_json()
    replay = parse_replay(text.encode())
    hand = replay.dealt()
    list(replay.play(hand))
    assert story(hand) == story(match.hand)
    assert len(text) < 2000


def test_the_measured_time_and_the_options_are_kept():
    match = play_out(seated("123pass", 3, speed="relaxed", options={"ranks": "J,Q,K"}))
    saved = json.loads(match.replay().to_json())
    assert saved["measured"] == [{"seat": 0, "seconds": pytest.approx(float(match.hand.table.measured_times[0]))}]
    assert saved["options"]["looking_median"] == 1.0 and saved["options"]["ranks"] == [11, 12, 13]


def test_a_file_of_version_2_has_its_one_person_and_their_time():
    replay = play_out(seated("123pass", 3)).replay()
    older = replay.model_dump(exclude={"people"}) | {"version": 2, "measured": replay.measured[0].model_dump()}
    assert parse_replay(json.dumps(older).encode()) == replay


def test_an_unfinished_hand_cannot_be_saved(game):
    with pytest.raises(BarahaError, match="once it is over"):
        seated(game, seed=2).replay()


@pytest.fixture(scope="module")
def saved():
    return play_out(seated("1234")).replay()


def test_a_file_is_never_overwritten(saved, tmp_path):
    (tmp_path / "hand.json").write_text("mine")
    with pytest.raises(BarahaError, match="already exists"):
        write_replay(saved, tmp_path / "hand.json")
    assert (tmp_path / "hand.json").read_text() == "mine"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_went_through_a_windows_editor_reads_alike(saved, tmp_path, encoding):
    (tmp_path / "hand.json").write_bytes(saved.to_json().replace("\n", "\r\n\r\n").encode(encoding))
    assert read_replay(tmp_path / "hand.json") == saved


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 4}, "version 4.*upgrade"),
        ({"version": None}, "no format version"),
        ({"game": "whist"}, "unknown game"),
        ({"game": "os:getcwd"}, "may not name code"),
        ({"names": ["a", "\x1b[2J", "c", "d"]}, "control character"),
        ({"names": ["alone"]}, "num_players"),
        ({"options": {"jokers": 2}}, "unknown keyword"),
        ({"deck": "Ac Ac"}, "repeats Ac"),
        ({"dealer": 9}, "dealer"),
        ({"seed": -1}, "seed"),
        ({"moves": [[10**30]]}, "move 1 .* not legal"),
        ({"moves": [[1, 2]]}, "move 1 has 2 actions"),
        ({"moves": []}, "stop before the hand is over"),
        ({"moves": [["7"]]}, r"moves\.0\.0"),
        ({"measured": [{"seat": 0, "seconds": 0.2}]}, "no time to measure"),
        ({"people": [{"seat": 1}, {"seat": 1}]}, "people names a seat twice"),
        ({"people": [{"seat": 4}]}, "that the table does not have"),
        ({"rewards": [0, 0, 0, 0]}, "rewards"),
    ],
)
def test_a_damaged_replay_is_refused_with_the_cause(saved, tmp_path, change, cause):
    (tmp_path / "hand.json").write_text(json.dumps(saved.model_dump() | change))
    with pytest.raises(BarahaError, match=f"cannot read the replay .*{cause}"):
        read_replay(tmp_path / "hand.json")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"version": 1, "ga', "cut off"),
        (b'{"a":' + b"[" * 100_000, "not JSON"),
        (b"[]", "not a Baraha replay"),
        (b"\x89PNG\r\n\xff", "not a Baraha replay"),
    ],
    ids=["cut off", "nested", "a list", "a picture"],
)
def test_what_is_no_replay_is_refused(content, cause):
    with pytest.raises(BarahaError, match=cause):
        parse_replay(content)


@pytest.mark.parametrize("follows", [True, False])
def test_the_review_marks_just_the_moves_that_are_not_the_champions_best(game, follows):
    match, strays, champion = seated(game, seed=2, can_time=False), 0, baraha.load_bot("champion", game)
    while match.view()["prompt"]:
        observation, mask = match.hand.observe(match.seat)
        describe = functools.partial(match.host.describe, observation=observation, faces=match.hand.faces)
        moves = choices(champion.probabilities(observation[None], mask[None])[0], mask, describe)
        taken = moves[0 if follows else -1]
        strays += taken.probability < moves[0].probability
        match.act(match.host.move_for(match.seat, taken.action))
    review = Review(match.replay())
    assert sum(mark.startswith("* Human:") for frame in review.frames for mark in frame.marks) == strays
    assert bool(strays) != follows
    assert len(review.frames) == len(match.hand.moves) + 1
