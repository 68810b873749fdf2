"""The built-in algorithms' defaults, the state critic, and the parts of NFSP and R-NaD."""

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from baraha_training import PPO
from baraha_training.algorithms.exploration import _others_reach
from baraha_training.run.curve import exact_point
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import make_recipe
from runs import decisions, outputs, tiny_recipe

SMALL = {"width": 32, "batch": 2048, "minibatch": 256}


@pytest.mark.parametrize("algo", ["ppo", "nfsp", "dmc"])
def test_averaging_gives_the_mean_of_the_late_weights_and_leaves_the_learning_alone(algo):
    plain, averaged = (Learner(tiny_recipe(settings={"averaging": share}, algo=algo, steps=3000)) for share in (0, 0.5))
    weights = []
    while (began := plain.share_done) < 1:
        plain.update()
        weights = [*weights[: len(weights) * (began >= 0.5)], parameters_to_vector(plain.algorithm.policy.parameters())]
    list(averaged.learn())
    assert len(weights) > 2
    mean = parameters_to_vector(averaged.algorithm.policy.parameters())
    torch.testing.assert_close(mean, torch.stack(weights).mean(0))


@pytest.mark.parametrize("algo", ["ppo", "mmd"])
def test_exploration_mixes_the_policy_that_plays_and_fades(algo):
    algorithm = Learner(tiny_recipe(settings={"exploration": 0.4}, algo=algo)).algorithm
    with torch.no_grad():
        for weights in algorithm.network.parameters():
            weights *= 5  # Far from uniform.
    seen, masks = decisions("1234")
    own, uniform = outputs(algorithm.policy, seen, masks)[0], masks / masks.sum(1, keepdims=True)
    assert abs(own - uniform).max() > 0.5
    for progress, share in [(0, 0.4), (0.75, 0.1), (1, 0)]:
        played = outputs(algorithm.behaviour(progress), seen, masks)[0]
        np.testing.assert_allclose(played, (1 - share) * own + share * uniform, atol=1e-6)


def exploring(exploration):
    """PPO with a policy far from uniform, and a batch that it has explored."""
    given = {"exploration": exploration, "network": "flat", "averaging": 0, "trace": 1.0}
    algorithm = Learner(tiny_recipe("1234-tiny", given)).algorithm
    with torch.no_grad():
        algorithm.network.layers.layers[-1].bias[63] = 4  # It seldom draws a card.
    played = algorithm.collector.collect(algorithm.behaviour(0), 60_000, 1.0, seed=0)
    return algorithm, algorithm.prepare(played, 0)


def test_targets_are_those_of_the_policy_and_not_of_the_exploration():
    def after_the_first_play(algorithm, played, returns):
        first = torch.from_numpy(np.unique(played.hand, return_index=True)[1])
        return float((algorithm._on_policy(played, 0)[1] * returns)[first].mean())

    (plain, own), (explorer, explored) = exploring(0), exploring(0.6)
    true = after_the_first_play(plain, own, own.outcome)
    assert after_the_first_play(explorer, explored, explored.target) == pytest.approx(true, abs=0.03)
    assert after_the_first_play(explorer, explored, explored.outcome) != pytest.approx(true, abs=0.06)


def test_a_decision_is_weighted_by_the_earlier_moves_of_the_other_seats_in_its_hand():
    reach = np.empty(4, np.float32)
    hand, seat, ratio = np.array([0, 1, 0, 0]), np.array([0, 1, 1, 0]), np.array([0.1, 0.5, 1.2, 1], np.float32)
    _others_reach(hand, seat, ratio, np.ones((2, 2), np.float32), reach)
    assert reach == pytest.approx([1, 1, 0.1, 1.2])


def test_ppo_clips_against_its_own_policy_and_not_the_mixture_that_played():
    algorithm, played = exploring(0.6)
    assert abs(algorithm.loss(played, 0)[1]["divergence"]) < 1e-4


def test_mmd_stays_near_its_own_policy_and_not_the_mixture_that_played():
    algorithm = Learner(tiny_recipe(settings={"exploration": 0.4}, algo="mmd")).algorithm
    with torch.no_grad():
        for weights in algorithm.network.parameters():
            weights *= 5
    batch = algorithm.collector.collect(algorithm.behaviour(0), 256, 1.0, seed=0)
    assert abs(algorithm.loss(batch, 0)[1]["divergence"]) < 1e-4


def test_subnormals_are_flushed_in_training_and_nowhere_else(monkeypatch):
    def halved():
        return (torch.tensor(torch.finfo().tiny) / 2).item()

    learner, seen = Learner(tiny_recipe()), []
    update = learner.algorithm.update
    monkeypatch.setattr(learner.algorithm, "update", lambda *given: seen.append(halved()) or update(*given))
    learner.update()
    assert seen == [0]
    assert halved() > 0


@pytest.mark.parametrize(
    ("algo", "settings", "most"),
    [
        ("ppo", {"critic": "state", "learning_rate": 0.005}, 0.15),
        ("rnad", {"iterations": 4}, 0.2),
        ("nfsp", {"anticipation": 0.3, "replay": 10_000, "reservoir": 10_000}, 0.2),
    ],
)
def test_it_moves_towards_an_equilibrium(algo, settings, most):
    learner = Learner(tiny_recipe("1234-tiny", SMALL | settings, algo=algo, steps=100_000))
    assert exact_point(learner.algorithm.policy, learner.setups[0])["exploitability"] > 0.4
    list(learner.learn())
    assert exact_point(learner.algorithm.policy, learner.setups[0])["exploitability"] < most


def test_the_state_critic_knows_more_and_stays_out_of_the_bot_file():
    learner = Learner(tiny_recipe("1234-tiny", SMALL | {"critic": "state"}, steps=60_000))
    list(learner.learn())
    algorithm = learner.algorithm
    played = algorithm.collector.collect(algorithm.policy, 5000, 1.0, 1)
    informed = algorithm._state_value(played._with(own_value=played.value))
    assert (informed - played.outcome).square().mean() < 0.9 * (played.value - played.outcome).square().mean()
    plain = Learner(tiny_recipe("1234-tiny", SMALL))
    assert algorithm.policy.state_dict().keys() == plain.algorithm.policy.state_dict().keys()


def test_the_floor_brings_a_dropped_action_back():
    def rarest(floor):
        learner = Learner(tiny_recipe(settings={"floor": floor, "learning_rate": 0.05}, steps=8000))
        with torch.no_grad():
            learner.algorithm.policy.layers.layers[-1].bias[63] = -25  # drawing nothing
        list(learner.learn())
        observations, masks = map(torch.from_numpy, decisions("1234"))
        return learner.algorithm.policy(observations, masks)[0].log_softmax(1)[masks[:, 63] == 1, 63].mean()

    assert rarest(0.01) > rarest(0) + 5


def test_defaults_follow_the_game_but_a_subclass_keeps_its_own():
    class Mine(PPO):
        class Settings(PPO.Settings):
            entropy: float = 0.123

    def settings(game, algo):
        return Learner(make_recipe(game=game, algo=algo, threads=1, curve_points=0)).recipe.settings

    turns, at_once, mine = settings("1234", "ppo"), settings("123pass", "ppo"), settings("123pass", Mine)
    assert (turns["network"], at_once["network"]) == ("odds", "slots")
    few_cards = settings("1234-small", "ppo")
    assert few_cards["network"] == "plays"
    assert few_cards["exploration"] > turns["exploration"]
    assert at_once["final_entropy"] > turns["final_entropy"]
    assert mine == at_once | {"entropy": 0.123, "averaging": 0.0} != at_once | {"entropy": 0.123}


def test_the_reservoir_holds_every_update_alike():
    learner = Learner(tiny_recipe(algo="nfsp", settings={"reservoir": 2000, "anticipation": 1.0, "batch": 1000}))
    algorithm, chance = learner.algorithm, torch.Generator().manual_seed(0)
    played = algorithm._collect({algorithm.policy: 0.0, algorithm.response: 1.0}, 0, 0)
    for number in range(8):
        algorithm._remember(played._replace(outcome=torch.full_like(played.outcome, number)), chance)
    assert algorithm.reservoir["outcome"].long().bincount().tolist() == pytest.approx([250] * 8, abs=50)


def test_what_a_seat_pays_for_straying_the_others_are_paid():
    algorithm = Learner(tiny_recipe(players=3)).algorithm
    played = algorithm.collector.collect(algorithm.policy, 100, 1.0, 0)
    last = int((played.hand == 0).nonzero()[-1])
    cost = torch.zeros_like(played.value)
    cost[last] = 0.5
    change = played._with_targets(1.0, cost).target - played.outcome
    earlier = (played.hand == 0) & (torch.arange(len(cost)) < last)
    expected = torch.where(played.seat == played.seat[last], -0.5, 0.25) * earlier
    torch.testing.assert_close(change, expected)
