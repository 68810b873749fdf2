"""What a review, a practice hand and a hand to watch hold."""

import numpy as np
import pytest

from app.people import play_out, seated
from baraha.games import make_setup
from baraha.play.replay import Person, Replay, record
from baraha_app.hosts.opponents import load_bot
from baraha_app.reviews import review, reviewed_seat, watched


def quickly(spec, setup):
    return load_bot("champion+search:240", setup, 0)


def verdicts(replay):
    return [
        frame["verdict"] for frame in review(replay, reviewed_seat(replay), quickly)["frames"] if frame.get("verdict")
    ]


def test_random_play_is_marked_and_each_verdict_names_the_move_with_figures_that_agree():
    found = [verdict for seed in range(4) for verdict in verdicts(play_out(seated("1234", 2, seed), seed).replay())]
    standings = [verdict["played"]["standing"] for verdict in found]
    assert standings.count("worse") >= 3 and "equal" in standings
    for verdict in found:
        played, best = verdict["played"], verdict["best"]
        assert 0 <= played["percent"] <= best["percent"] <= 100
        assert (played["percent"] < best["percent"]) == (played["standing"] == "worse")
        assert (played["text"] == best["text"]) == (played["standing"] == "best")
        assert [move["text"] for move in verdict["moves"] if move["played"]] == [played["text"]]


def test_a_move_that_a_bot_made_in_a_persons_absence_is_not_held_against_them():
    replay = play_out(match := seated("1234", 2, 3)).replay()
    judged = [
        number for number, frame in enumerate(review(replay, match.seat, quickly)["frames"]) if frame.get("verdict")
    ]
    away = replay.model_copy(update={"people": [Person(seat=match.seat, missed=judged[1:])]})
    assert len(judged) > 1 and len(verdicts(away)) == 1


def test_a_decision_is_judged_alike_whatever_cards_were_hidden():
    match = seated("1234", 2, 3)
    other = match.hand.redealt(match.seat, np.random.default_rng(0))
    assert other.deck() != match.hand.deck()
    replay = play_out(match).replay()
    other.move(replay.moves[len(other.moves)])
    while other.waiting:
        other.move([int(other.observe(other.seats_to_move[0])[1].argmax())])
    twin = record(other.tables, 0, replay.names, 0, people=replay.people)
    assert twin.moves != replay.moves and verdicts(twin)[0] == verdicts(replay)[0]


def test_the_graph_ends_on_the_result_and_others_cards_are_secret():
    replay = play_out(match := seated("1234", 3, 1)).replay()
    frames = review(replay, reviewed_seat(replay), quickly)["frames"]
    assert len(frames) == len(replay.moves) + 1
    assert frames[-1]["chance"] == pytest.approx(match.scores[match.seat])
    assert [seat["secret"] for seat in frames[0]["seats"]] == [seat != match.seat for seat in range(3)]


def test_a_round_s_story_has_each_gaze_and_the_times():
    match = play_out(seated("123pass", 3, 2, bots=("greedy", "watcher")))
    *beats, end = review(match.replay(), match.seat)["frames"]
    assert all("atching the table" in beat["seats"][2]["note"] for beat in beats)
    assert any(beats[1]["seats"][2]["unseen"]) and not any(beats[1]["seats"][1]["unseen"])
    assert all(row["note"] in end["seats"][row["seat"]]["note"] for row in match.view()["outcome"]["rows"])


def test_a_round_s_story_says_who_had_the_set_who_lost_and_why():
    match = play_out(seated("123pass", 13, 2))
    ending, rewards = review(match.replay(), match.seat)["ending"], match.hand.rewards()
    [loser] = [row["seat"] for row in ending["rows"] if row["lost"]]
    assert rewards[loser] == -1 and ending["headline"].startswith(match.names[loser])
    assert ending["reason"].startswith(match.names[ending["rows"][0]["seat"]]) and "on the pile by" in ending["reason"]


def test_a_hand_to_watch_has_each_bot_s_own_probabilities():
    setup = make_setup("1234", 2)
    bots = [load_bot(name, setup, 0) for name in ("random", "search:8")]
    shown = watched(setup, bots, ["Random", "Search"], 1)
    replay = Replay.model_validate(shown["replay"])
    for frame, [(seat, _, mask, _)] in zip(shown["frames"], replay.play(replay.dealt()), strict=False):
        [played] = [move for move in frame["choices"][seat]["moves"] if move["played"]]
        assert played["percent"] == (None if seat else pytest.approx(100 / mask.sum(), abs=0.51))
