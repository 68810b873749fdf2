"""What a review, a practice hand and a hand to watch hold."""

import random

import numpy as np
import pytest
from fastapi.testclient import TestClient

import baraha
from app.people import any_move, play_out, seated
from baraha.games import make_setup
from baraha.play.replay import Replay, record
from baraha_app.hosts.opponents import load_bot
from baraha_app.reviews import review, watched
from baraha_app.web.menu import Menu
from baraha_app.web.routes import make_app


def quickly(spec, setup, seed):
    return load_bot("champion+search:240", setup, seed)


def verdicts(replay):
    return [frame["verdict"] for frame in review(replay, quickly)["frames"] if frame.get("verdict")]


def test_random_play_is_marked_and_only_beyond_the_error():
    found = [each for seed in range(4) for each in verdicts(play_out(seated("1234", 2, seed), seed).replay())]
    assert sum(each["loss"] > 0 for each in found) >= 3
    assert all(
        each["loss"] == 0 or (each["loss"] > each["margin"] and each["best"] != each["played"]) for each in found
    )
    assert any(each["loss"] == 0 and each["best"] != each["played"] for each in found)


def test_a_decision_is_judged_alike_whatever_cards_were_hidden():
    host = seated("1234", 2, 3)
    other = host.match.hand.redealt(host.person, np.random.default_rng(0))
    assert other.deck() != host.match.hand.deck()
    replay = play_out(host).replay()
    other.move(replay.moves[len(other.moves)])
    while other.waiting:
        other.move([int(other.observe(other.seats_to_move[0])[1].argmax())])
    twin = record(other.tables, 0, replay.names, 0)
    assert twin.moves != replay.moves and verdicts(twin)[0] == verdicts(replay)[0]


def test_the_graph_ends_on_the_result_and_others_cards_are_secret():
    replay = play_out(host := seated("1234", 3, 1)).replay()
    frames = review(replay, quickly)["frames"]
    assert len(frames) == len(replay.moves) + 1
    assert frames[-1]["chance"] == pytest.approx(host.match.scores[host.person])
    assert [seat["secret"] for seat in frames[0]["seats"]] == [seat != host.person for seat in range(3)]


def test_a_round_s_story_has_each_gaze_and_the_times():
    host = play_out(seated("123pass", 3, 2, bots=("greedy", "watcher")))
    *beats, end = review(host.replay())["frames"]
    assert all("atching the table" in beat["seats"][2]["note"] for beat in beats)
    assert any(beats[1]["seats"][2]["unseen"]) and not any(beats[1]["seats"][1]["unseen"])
    assert all(row["note"] in end["seats"][row["seat"]]["note"] for row in host.view()["outcome"]["rows"])


def test_a_hand_to_watch_has_each_bot_s_own_probabilities():
    setup = make_setup("1234", 2)
    bots = [load_bot(name, setup, 0) for name in ("random", "search:8")]
    shown = watched(setup, bots, ["Random", "Search"], 1)
    replay = Replay.model_validate(shown["replay"])
    for frame, [(seat, _, mask, _)] in zip(shown["frames"], replay.play(replay.dealt()), strict=False):
        [played] = [move for move in frame["choices"][seat]["moves"] if move["played"]]
        assert played["share"] == (None if seat else pytest.approx(1 / mask.sum()))


def test_only_a_finished_hand_is_reviewed_and_only_ones_own_move_is_tried_again():
    with TestClient(make_app(Menu(), seed=2), base_url="http://localhost") as client:
        state = client.post("/api/matches", json={"game": "1234", "players": 2, "bots": ["casual"]}).json()
        match, opening = f"/api/matches/{state['id']}", state
        assert client.get(f"{match}/reviews/1").status_code == 422
        while state["prompt"]:
            move = any_move(state["prompt"], random.Random(0))
            state = client.post(f"{match}/moves", json={"turn": state["turn"], "move": move}).json()
        client.post(f"{match}/deals", json={"turn": state["turn"]})
        assert [client.get(f"{match}/{part}").status_code for part in ("reviews/2", "replay")] == [422, 422]
        hand = client.get(f"{match}/reviews/1").json()
        mine = [frame["movers"] == [state["you"]] for frame in hand["frames"]]
        again, refused = (
            client.post("/api/practices", json={"replay": hand["replay"], "moves_made": mine.index(own)})
            for own in (True, False)
        )
    assert refused.status_code == 422
    assert all(again.json()[key] == opening[key] for key in ("table", "prompt", "players", "you"))


def test_a_level_in_1_2_3_pass_looks_more_and_so_loses_more_races():
    for level, below in (("champion", "casual"), ("casual", "beginner")):
        result = baraha.evaluate("123pass", [level, below], 4, hands=4000, seed=0)
        assert result.bots[0].reward_interval[0] > 0
        assert result.to_dict()["limit_share"] < 0.02


def test_a_level_in_1234_slips_only_to_the_champion_s_next_choices():
    step = baraha.batch("1234", 200, 3, seed=0).reset()
    seen = step.observation[:, 0], step.action_mask[:, 0]
    best, casual, beginner = (
        baraha.load_bot(name, "1234", 3).probabilities(*seen) for name in ("champion", "casual", "beginner")
    )
    lesser = best < np.sort(best)[:, -3:-2]
    assert (beginner[lesser] <= best[lesser]).all()
    assert 0 < abs(casual - best).sum() < abs(beginner - best).sum() / 2
