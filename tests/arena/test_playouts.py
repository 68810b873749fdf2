"""Scores with the luck taken out. tools/measure/playouts.py measures their coverage and savings."""

import csv
import json

import numpy as np
import pytest

import baraha
from baraha import BarahaError
from learners import Counter, Lowest
from policies import OfHistory
from runs import run_command

MIXED = baraha.mixture(["greedy", "random"])


def margin(figures, name):
    return np.ptp(getattr(figures, f"{name}_interval")) / 2


@pytest.mark.parametrize(
    ("game", "players", "bots"),
    [
        ("1234", 2, ["random", "greedy"]),
        ("1234", 3, ["random", "greedy", "random"]),  # The reference's own reward is not 0.
        ("1234", 2, [MIXED, MIXED]),  # Both draw a member, and must not draw it alike.
        ("123pass", 3, ["watcher", "greedy"]),
    ],
)
def test_the_adjusted_figures_are_those_of_many_plain_hands(game, players, bots):
    truth = baraha.evaluate(game, bots, players, hands=30_000, seed=1).bots[0]
    result = baraha.evaluate(game, bots, players, hands=900, playouts=16)
    adjusted = result.bots[0]
    for name in ("reward", "share"):
        allowed = 1.5 * np.hypot(margin(adjusted, name), margin(truth, name))
        assert getattr(adjusted, name) == pytest.approx(getattr(truth, name), abs=allowed)
        assert margin(adjusted, name) < 1.1 * margin(adjusted.plain, name)

    # The costs alone, without the blend, add up to the lead over the reference in that seat.
    leads = np.zeros(900 // players)
    for move in result.moves:
        leads[move.deal] -= move.cost / players
    reference = baraha.evaluate(game, [bots[1], *bots[1:]], players, hands=30_000, seed=2).bots[0]
    assert leads.mean() == pytest.approx(
        truth.reward - reference.reward, abs=3 * leads.std() / len(leads) ** 0.5 + 0.01
    )


def test_a_bot_that_plays_as_the_reference_costs_nothing():
    result = baraha.evaluate("1234", ["greedy", "greedy"], 3, hands=30, playouts=8)
    assert (result.bots[0].reward, result.bots[0].share) == (0, pytest.approx(1 / 3))
    assert {move["cost"] for move in result.rows("moves")} == {0}


def test_the_bot_is_asked_just_what_it_is_asked_without_play_outs():
    class Diarist(Lowest):
        def __init__(self):
            self.seen = []

        def act(self, observation, history):
            self.seen.append((observation["observation"].tobytes(), len(history)))
            return super().act(observation)

    with_playouts, without = Diarist(), Diarist()
    adjusted = baraha.evaluate("1234", [with_playouts, "greedy"], 2, hands=20, playouts=8)
    plain = baraha.evaluate("1234", [without, "greedy"], 2, hands=20)
    assert with_playouts.seen == without.seen
    assert adjusted.bots[0].plain.reward_interval == plain.bots[0].reward_interval
    assert (adjusted.differences, adjusted.bots[1]) == (plain.differences, plain.bots[1])
    assert adjusted.bots[0].rating == plain.bots[0].rating


def test_the_costs_name_the_replays_moves(tmp_path):
    result = baraha.evaluate("1234", ["random", "greedy"], 2, hands=20, playouts=32, replays=tmp_path, threads=2)
    moves = result.rows("moves")
    assert moves == baraha.evaluate("1234", ["random", "greedy"], 2, hands=30, playouts=32).rows("moves")[: len(moves)]
    worst = max(moves, key=lambda move: move["cost"])
    replay = baraha.load_replay(tmp_path / f"deal-{worst['deal']:05}-rotation-{worst['rotation']}.json")
    decision = replay.decisions[worst["move"]]
    assert (decision.seat, decision.action) == (worst["rotation"], worst["action"])
    assert worst["text"] == baraha.env("1234", 2).describe_action(decision.action, decision.observation)
    assert worst["cost"] > 2 * worst["cost_error"] > 0


def test_a_forfeit_costs_all_that_the_seat_could_have_had(game):
    class Silent:
        def act(self, observation):
            return None

    result = baraha.evaluate(game, [Silent(), "greedy"], 3, hands=150, playouts=16, on_illegal="forfeit")
    silent = result.bots[0]
    among_its_own = baraha.evaluate(game, ["greedy"], 3, hands=3000).bots[0].reward
    assert silent.reward == pytest.approx(silent.plain.reward)
    assert np.mean([move["cost"] for move in result.rows("moves")]) == pytest.approx(
        among_its_own - silent.reward, abs=0.1
    )
    assert {move["text"] for move in result.rows("moves")} == {"forfeit"}


def test_the_command_shows_and_saves_both_figures(tmp_path, capsys):
    assert run_command("arena 1234 random greedy --players 2 --hands 10 --playouts 8 --out", tmp_path) == 0
    printed, first = capsys.readouterr().out, json.loads((tmp_path / "arena.json").read_text())["bots"][0]
    assert f"{first['reward']:+.3f}" in printed and f"{first['plain_reward']:+.3f}" in printed
    assert "Differences and ratings are plain" in printed
    with (tmp_path / "moves.csv").open(newline="") as file:
        assert sum(float(move["cost"]) for move in csv.DictReader(file)) > 0
    assert run_command("arena 1234 random greedy --cross-play --playouts 8") == 2


@pytest.mark.parametrize(
    ("others", "playouts", "cause"),
    [
        ([], 8, "need a second bot"),
        ([OfHistory()], 8, "reads its history"),
        (["greedy", baraha.mixture([Counter()])], 8, "keeps its memory"),
        (["greedy"], -1, "playouts must be from"),
        (["greedy"], True, "playouts must be an integer"),
    ],
)
def test_what_cannot_be_played_out_is_refused_before_any_move(others, playouts, cause):
    class Untouched:
        def act(self, observation):
            pytest.fail("it was asked for a move")

    with pytest.raises(BarahaError, match=cause):
        baraha.evaluate("1234", [Untouched(), *others], 3, hands=3, playouts=playouts)
