"""A game from outside goes through every adapter and command, and its exact exploitability meets known answers."""

import dataclasses
import importlib
import json
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from pettingzoo import test as checks

import baraha
import baraha.games
from baraha.authoring import Search, rule
from runs import run_command

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module", autouse=True)
def registered():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES)
        patch.setattr(baraha.games, "_registered", {})  # So that other tests meet only the two games.
        baraha.register_game(importlib.import_module("kuhn_poker").GAME)
        yield


judge = partial(baraha.exploitability, "kuhn")


class Mixed:
    """Bets or calls with `chances[moves so far][card]`."""

    def __init__(self, chances):
        self.chances, self.split = chances, baraha.env("kuhn").split_observation

    def act(self, observation):
        return int(self.probabilities(observation["observation"][None], None)[0].argmax())

    def probabilities(self, observations, masks):
        fields = self.split(observations)
        seen = zip(fields["moves"], fields["card"], strict=True)
        bets = np.array([self.chances[tuple(moves.nonzero()[1])][card.argmax()] for moves, card in seen])
        return np.stack([1 - bets, bets], axis=1)


def kuhns_family(alpha):
    first = {(): (alpha, 0, 3 * alpha), (0, 1): (0, alpha + 1 / 3, 1)}
    return Mixed({**first, (0,): (1 / 3, 0, 1), (1,): (0, 1 / 3, 1)})


@pytest.mark.parametrize(
    ("actions", "paid", "kinds"),
    [
        ((0, 0), -1, "check check show show"),
        ((0, 1, 0), -1, "check bet fold"),
        ((0, 1, 1), -2, "check bet call show show"),
        ((1, 0), 1, "bet fold"),
        ((1, 1), -2, "bet call show show"),
    ],
)
def test_each_line_of_betting_with_the_jack_against_the_king(actions, paid, kinds):
    env = baraha.env("kuhn")
    env.reset(options={"deck": "Js Ks Qs", "dealer": 0})
    for action in actions:
        assert not env.terminations["player_1"]
        env.step(action)
    assert env.rewards == {"player_1": paid, "player_0": -paid}
    assert [event.kind for event in env.history("player_1")] == ["deal", "dealt", *kinds.split()]
    assert env.describe_observation(env.observe("player_1")).startswith(f"You hold Js; {kinds.split()[0]}")


@pytest.mark.filterwarnings("ignore:.*Such hands are forfeited")
def test_pettingzoos_own_checks():
    env, parallel_env = partial(baraha.env, "kuhn"), partial(baraha.parallel_env, "kuhn")
    checks.api_test(env(), num_cycles=20)
    checks.parallel_api_test(parallel_env(), num_cycles=20)
    checks.seed_test(env, num_cycles=20)
    checks.parallel_seed_test(parallel_env, num_cycles=20)
    checks.state_test(env(), parallel_env())
    checks.render_test(env)


def test_one_learner_is_paid_whole_stakes():
    env, paid = gymnasium.make("baraha/kuhn-v0", opponents="random"), set()
    for seed in range(40):
        env.reset(seed=seed)
        paid.add(env.step(1)[1])
    assert paid == {-2, 1, 2}


def test_random_play_in_a_batch_has_the_known_value():
    tables = baraha.batch("kuhn", 20_000, seed=0)
    tables.reset(dealers=[1] * 20_000)
    paid, going = np.zeros(20_000), np.ones(20_000, bool)
    for _ in range(3):
        step = tables.step(tables.sample())
        paid, going = paid + going * step.reward[:, 0], going & ~step.done
    assert not going.any()
    assert paid.mean() == pytest.approx(1 / 8, abs=0.03)


def test_branches_give_the_value_of_calling_with_each_card():
    tables = baraha.batch("kuhn", 3, seed=0)
    tables.reset(decks=["Ks Js Qs", "Js Qs Ks", "Js Ks Qs"], dealers=[1] * 3)
    tables.step([[1]] * 3)  # Seat 1 faces a bet, with the jack, the queen and the king.
    branches = tables.take(np.arange(3).repeat(2000), autoreset=False)
    calls = np.ones((6000, 1), int)
    honest = branches.redealt(seed=0).step(calls).reward[:, 1].reshape(3, -1).mean(axis=1)
    assert honest == pytest.approx([-2, 0, 2], abs=0.15)
    assert branches.step(calls).reward[::2000, 1].tolist() == [-2, 2, 2]  # Copies hold the true cards.


def test_redealing_is_refused_without_a_rule_or_with_a_faulty_one():
    game = baraha.games.find_game("kuhn")
    does_nothing = Search(rule(lambda table, seat, observation: None))
    for search, cause in ((None, "has no `search`"), (does_nothing, "must set every field")):
        tables = baraha.batch(dataclasses.replace(game, search=search), 20, seed=0)
        step = tables.reset()
        assert np.array_equal(tables.take([3]).current().observation, step.observation[[3]])
        with pytest.raises(baraha.BarahaError, match=cause):
            tables.redealt()


def test_a_forfeit_is_no_better_than_the_worst_loss():
    env = baraha.parallel_env("kuhn")
    env.reset(options={"dealer": 1})
    with pytest.warns(UserWarning, match="forfeited"):
        rewards = env.step({"player_0": 1, "player_1": 1})[1]  # The second player bets out of turn.
    assert rewards == {"player_0": 0, "player_1": -2}


def test_the_uniform_policy_has_its_known_value_and_exploitability():
    verdict = judge("random")
    assert (verdict.values[0], *verdict.gains, verdict.nash_conv) == pytest.approx((1 / 8, 3 / 8, 13 / 24, 11 / 12))


@pytest.mark.parametrize("alpha", [0, 0.1, 1 / 3, None])
def test_no_response_gains_against_an_equilibrium(alpha):
    verdict = judge("equilibrium" if alpha is None else kuhns_family(alpha))
    assert (verdict.values[0], *verdict.gains) == pytest.approx((-1 / 18, 0, 0), abs=1e-6)


def test_a_first_player_who_bluffs_too_often_is_punished():
    bluffer = kuhns_family(1 / 3)
    bluffer.chances[()] = (2 / 3, 0, 1)
    # Holding the queen, the second player now gains by always calling: 1/6 of deals, 2/3 of folds, 1 chip more.
    assert judge(bluffer).gains == pytest.approx((0, 1 / 9), abs=1e-6)


def test_a_bot_that_always_bets_loses_a_chip_with_each_jack():
    always = Mixed(dict.fromkeys([(), (0,), (1,), (0, 1)], (1, 1, 1)))
    assert judge(always).gains == pytest.approx((1 / 3, 1 / 3))  # Folding the jack loses 1 chip in place of 2.


def test_the_recipe_starts_to_learn(tmp_path):
    """The whole recipe is too long for here; tools/release/kuhn_equilibrium.py runs it."""
    short = "--steps 200000 --set batch=4096 --set minibatch=1024"
    recipe = EXAMPLES / "kuhn_poker" / "mmd.toml"
    assert run_command(f"train kuhn_poker:GAME {short} --recipe", recipe, "--out", tmp_path) == 0
    assert judge(tmp_path / "bot.onnx").nash_conv < 0.7  # from 11/12


def test_the_arena_finds_a_known_value(capsys):
    assert run_command("arena kuhn_poker:GAME greedy random --hands 40000 --json") == 0
    low, high = json.loads(capsys.readouterr().out)["bots"][0]["reward_interval"]
    assert 0 < low < 1 / 24 < high < 1 / 12  # It makes 0 as first player and 1/12 as second.
