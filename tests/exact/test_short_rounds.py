"""Exact answers for 1-2-3 Pass meet the reference values, a plain walk of the referee's game, and real play."""

import json

import gymnasium
import numpy as np
import pytest

import baraha
from baraha.engine.chance import hash_rows
from baraha.exact.answers import has_quick_answer
from baraha.games import make_setup
from baraha.games.pass_123.observation import OBSERVATION, STATE
from baraha.games.pass_123.seat_tree.building import UNSEEN, first_hands
from baraha.games.pass_123.seat_tree.walking import SeatTree
from policies import OfFirstObservation, OfHistory, TwoActions
from referee.best_response import at_the_referees_table, best_response_and_value
from runs import run_command


@pytest.mark.parametrize(
    ("passes", "bot", "value", "gain"),
    [
        (2, "random", -0.9648, 0.1113),
        (2, "greedy", -0.5213, 0.1761),
        (4, "random", -0.9477, 0.3450),
        (4, "greedy", -0.1132, 0.2364),
    ],
)
def test_the_reference_values(passes, bot, value, gain):
    exact = baraha.exploitability("123pass-small", bot, max_passes=passes)
    assert exact.values == pytest.approx([value] * 3, abs=5e-5)
    assert exact.gains == pytest.approx([gain] * 3, abs=5e-5)
    assert exact.shortfall == pytest.approx(gain - value, abs=1e-4)


def test_the_reference_value_without_attention():
    exact = baraha.exploitability("123pass-small", "greedy", attention=False)
    assert exact.exploitability == pytest.approx(0.0372, abs=5e-5)


@pytest.mark.parametrize("options", [{"max_passes": 2}, {"max_passes": 1, "attention": False}])
def test_a_plain_walk_of_the_referees_game_agrees(options):
    best, value = best_response_and_value(3, at_the_referees_table(TwoActions()), **options)
    exact = baraha.exploitability("123pass", TwoActions(), 3, reaction_sigma=0, **options)
    assert (exact.best_responses[0], exact.values[0]) == pytest.approx((best, value), abs=1e-6)
    assert best > value + 0.01


def play(setup, bot, responses, rounds):
    """Seat 0's rewards in the real engine. It looks its history up in `responses`, or without them plays as the bot."""
    tables = baraha.batch("123pass", rounds, setup.players, seed=0, **vars(setup.options))
    step, rewards = tables.reset(), np.full(rounds, np.nan)
    dealt = tables.state()[:, STATE.positions["hands"][0]] - 1
    own_actions = arrived = np.zeros((rounds, 0), np.int8)
    is_seen = np.zeros((rounds, 0), bool)
    while (is_live := np.isnan(rewards)).any():
        actions = bot.act_batch(step.observation.reshape(-1, OBSERVATION.size), step.action_mask.reshape(-1, 9))
        actions, passes = actions.reshape(rounds, -1), own_actions.shape[1]
        if responses:
            keys, best_actions = responses[passes]
            known = hash_rows(dealt, own_actions, np.where(is_seen, arrived, UNSEEN + np.arange(passes, dtype=np.int8)))
            found = np.searchsorted(keys, known[is_live])
            assert (keys[found] == known[is_live]).all(), "the tree lacks a history that the engine reached"
            actions[is_live, 0] = best_actions[found]

        last_hand = tables.state()[:, STATE.positions["hands"][setup.players - 1]] - 1
        arriving = last_hand[np.arange(rounds), actions[:, -1] % 4]
        ages = step.observation[:, 0, OBSERVATION.positions["unseen_age"]]
        looks = actions[:, 0] < 4
        for slot in range(4):
            sees = looks & is_live & (ages[:, slot] > 0) & (actions[:, 0] != slot)
            is_seen[sees, passes - ages[sees, slot]] = True
        own_actions = np.column_stack([own_actions, actions[:, 0].astype(np.int8)])
        arrived, is_seen = np.column_stack([arrived, arriving]), np.column_stack([is_seen, looks])
        step = tables.step(actions)
        rewards[is_live & step.done] = step.reward[is_live & step.done, 0]
    return rewards


def best_responses(setup, bot):
    """For each number of passes, the sorted hashes of the histories, and the best action after each."""
    tree = SeatTree(setup)
    response = tree.best_response(tree.payoffs(tree.strategy(bot.probabilities, lambda done: None)))
    for layer, actions in zip(tree.layers, response.actions, strict=True):
        histories = layer.histories
        keys = hash_rows(first_hands(setup.players)[histories.dealt], histories.actions, histories.received)
        yield np.sort(keys), actions[keys.argsort()]


@pytest.mark.parametrize(
    ("players", "options"),
    [(3, {"max_passes": 3, "watching_median": 0.45, "reaction_sigma": 0.6}), (4, {"max_passes": 2})],
)
def test_the_best_response_earns_its_figure_in_the_real_engine(players, options):
    setup = make_setup("123pass", players, options)
    bot = baraha.load_bot("greedy", "123pass", players, seed=0, **options)
    exact = baraha.exploitability("123pass", bot, players, **options)
    responding = play(setup, bot, list(best_responses(setup, bot)), 40_000)
    assert responding.mean() == pytest.approx(exact.best_responses[0], abs=0.011)  # three standard errors
    assert (responding < 0).mean() == pytest.approx(exact.best_response_share, abs=0.008)
    assert play(setup, bot, None, 40_000).mean() == pytest.approx(exact.value, abs=0.011)
    assert exact.exploitability > 0.04


def test_the_reaction_times_are_honoured():
    def gain(**options):
        return baraha.exploitability("123pass-small", "greedy", max_passes=2, **options).exploitability

    # Where watching is no quicker it is of no use, so the plain game's best response is still the best.
    assert gain(watching_median=0.5) == pytest.approx(gain(looking_median=0.3), abs=1e-6)
    assert gain(watching_median=0.5) == pytest.approx(gain(attention=False), abs=1e-6)
    assert gain(reaction_sigma=0) > gain() + 0.01 > gain(reaction_sigma=2) + 0.02


def test_a_mixture_is_one_draw_for_each_seat_and_round():
    mixed = baraha.mixture(["greedy", "watcher"], [3, 1])
    exact = baraha.exploitability("123pass-small", mixed, max_passes=3)
    played = baraha.evaluate("123pass-small", [mixed, mixed], hands=30_000, seed=0, max_passes=3)
    assert played.to_dict()["bots"][0]["reward"] == pytest.approx(exact.value, abs=0.015)


class Staller(TwoActions):
    """Always looks, and passes the rank that it holds most of."""

    def probabilities(self, observations, masks):
        fields = OBSERVATION.split(observations)
        copies = (fields["hand_rank"] * fields["held"][:, None]).sum(axis=2)
        return np.eye(9)[np.where(masks[:, 8], 8, copies.argmax(axis=1))]


def test_a_bot_that_stalls_is_hard_to_exploit_and_last_by_shortfall():
    staller, greedy = (baraha.exploitability("123pass-small", bot) for bot in (Staller(), "greedy"))
    assert staller.exploitability < greedy.exploitability
    assert staller.shortfall > 0.95 > greedy.shortfall
    assert "shortfall 0.349" in str(greedy)


@pytest.mark.parametrize(
    ("game", "options"), [("123pass", {}), ("123pass-large", {"num_players": 4}), ("123pass-small", {"num_players": 5})]
)
def test_a_round_that_is_too_long_is_refused_with_the_limits_and_a_way_on(game, options):
    with pytest.raises(baraha.BarahaError, match=r"up to 5 at 3 seats or 4 at 4 seats; use .*123pass-small.*exploit"):
        baraha.exploitability(game, "random", **options)


@pytest.mark.parametrize("bot", [OfFirstObservation(), OfHistory(), baraha.mixture(["greedy", OfHistory()])])
def test_a_bot_that_needs_a_memory_is_refused(bot):
    with pytest.raises(baraha.BarahaError, match=r"has a memory or reads its history.*baraha exploit"):
        baraha.exploitability("123pass-small", bot)


@pytest.mark.parametrize(
    ("game", "players", "is_quick"),
    [("123pass-large", 3, True), ("123pass-small", 4, False), ("1234-medium", 2, True), ("1234-large", 2, False)],
)
def test_which_answers_are_quick_enough_for_a_curve(game, players, is_quick):
    assert has_quick_answer(make_setup(game, players)) == is_quick


@pytest.mark.parametrize(("name", "passes"), [("123pass-small", 4), (" 123Pass-LARGE ", 5), ("123pass-large-v0", 5)])
def test_a_name_stands_for_its_pass_limit_and_three_seats(name, passes):
    step = baraha.batch(name, 1).reset()
    assert step.observation[0, 0, [OBSERVATION.at.players, OBSERVATION.at.passes_left]].tolist() == [3, passes]
    assert len(baraha.parallel_env(name, 5).possible_agents) == 5
    assert make_setup(name, 5).variant == make_setup(name).variant == name.strip().lower().removesuffix("-v0")


def test_gymnasium_and_the_arena_take_a_short_round(capsys):
    assert gymnasium.make("baraha/123pass-small-v0").reset(seed=0)[0][OBSERVATION.at.passes_left] == 4
    assert run_command("arena 123pass-small greedy random --players 4 --hands 8 --json") == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["game"], result["players"], result["options"]["max_passes"]) == ("123pass-v0", 4, 4)
