"""The built-in algorithms' defaults, the state critic, and the parts of NFSP and R-NaD."""

import ast
import inspect

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from baraha_training import PPO, collect
from baraha_training.algorithms import dmc, memories, mmd, nfsp, ppo, rnad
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
def test_exploration_mixes_the_policy_that_plays_and_fades_and_the_loss_stays_near_the_policy_itself(algo):
    algorithm = Learner(tiny_recipe(settings={"exploration": 0.4}, algo=algo)).algorithm
    with torch.no_grad():
        for weights in algorithm.network.parameters():
            weights *= 5  # Far from uniform.
    for progress, share in [(0, 0.4), (0.75, 0.1), (1, 0)]:
        played = algorithm.collect(algorithm.network, 0, progress)
        own = outputs(algorithm.policy, played.observation.numpy(), played.mask.numpy())[0]
        uniform = (played.mask / played.mask.sum(1, keepdim=True)).numpy()
        assert abs(own - uniform).max() > 0.5
        np.testing.assert_allclose(played.old_probabilities, own, atol=1e-5)
        np.testing.assert_allclose(played.probabilities, (1 - share) * own + share * uniform, atol=1e-5)
        assert abs(algorithm.loss(played, progress)[1]["approx_kl"]) < 1e-4


def test_targets_are_those_of_the_policy_and_not_of_the_exploration():
    network = Learner(tiny_recipe("1234-tiny", {"averaging": 0})).algorithm.network
    with torch.no_grad():
        network.layers.layers[-1].bias[63] = 4  # It seldom draws a card.

    def after_the_first_play(played, returns):
        first = torch.from_numpy(np.unique(played.hand, return_index=True)[1])
        return float((played.weight * returns)[first].mean())

    own, explored = (
        collect("1234-tiny", network, 60_000, gae_lambda=1, exploration=epsilon, seed=0) for epsilon in (0, 0.6)
    )
    true = after_the_first_play(own, own.outcome)
    assert after_the_first_play(explored, explored.target) == pytest.approx(true, abs=0.03)
    assert after_the_first_play(explored, explored.outcome) != pytest.approx(true, abs=0.06)


def test_ppo_logs_the_usual_metrics():
    algorithm = Learner(tiny_recipe()).algorithm
    played = algorithm.collect(algorithm.network, 0, 0)
    # As if half of the actions had been twice as likely when they were played.
    doubled = torch.arange(len(played)) % 2
    changed = played.replace(old_probabilities=played.probabilities * (1 + doubled[:, None]))
    metrics = {name: float(value) for name, value in algorithm.loss(changed, 0)[1].items()}
    share = float(doubled.float().mean())
    assert metrics["clip_fraction"] == pytest.approx(share)
    assert metrics["approx_kl"] == pytest.approx(share * (0.5 - 1 - np.log(0.5)), rel=1e-3)
    assert metrics["entropy"] == pytest.approx(float(played.mask.sum(1).log().mean()), rel=0.01)
    explained = 1 - (played.target - played.value).var() / played.target.var()
    assert Learner(tiny_recipe()).algorithm.update(0, 0).metrics["explained_variance"] == pytest.approx(
        float(explained), abs=1e-4
    )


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
    informed = played.value + algorithm.state_critic(played.observation, played.state, played.seat, played.players)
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


def settings_of(game, algo="ppo", **given):
    return Learner(make_recipe(game=game, algo=algo, threads=1, curve_points=0, settings=given)).recipe.settings


def test_defaults_follow_the_game_but_a_subclass_keeps_its_own():
    class Mine(PPO):
        class Settings(PPO.Settings):
            entropy: float = 0.123

    turns, at_once, few_cards = settings_of("1234"), settings_of("123pass"), settings_of("1234-small")
    assert (turns["network"], at_once["network"], few_cards["network"]) == ("odds", "sets", "plays")
    assert few_cards["exploration"] > turns["exploration"]
    assert at_once["final_entropy"] > turns["final_entropy"]
    assert settings_of("123pass", Mine) == at_once | {"entropy": 0.123}


def test_a_setting_changes_no_other_and_auto_is_the_default_network():
    assert settings_of("1234", width=256, network="AUTO") == settings_of("1234") | {"width": 256}


@pytest.mark.parametrize("game", ["1234-small", "123pass"])
def test_a_subclass_that_changes_nothing_trains_the_same_weights(game):
    class Mine(PPO):
        pass

    keys = {"game": game, "steps": 1500, "curve_points": 0, "settings": {"batch": 256, "width": 16}}
    theirs, mine = (Learner(make_recipe(algo=algo, **keys)) for algo in (PPO, Mine))
    for learner in (theirs, mine):
        list(learner.learn())
    assert mine.recipe.settings["averaging"] > 0
    torch.testing.assert_close(mine.algorithm.policy.state_dict(), theirs.algorithm.policy.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("algo", "name", "value"),
    [
        ("ppo", "adam_epsilon", 1.0),
        ("ppo", "muon_momentum", 0.0),
        ("ppo", "muon_weight_decay", 1.0),
        ("ppo", "final_floor_share", 100.0),
        ("mmd", "exploration_weight", 1.0),
        ("dmc", "tie", 1.0),
        ("nfsp", "value_weight", 10.0),
    ],
)
def test_a_setting_shapes_the_weights(algo, name, value):
    def weights(given):
        learner = Learner(tiny_recipe("1234-tiny", given, algo=algo, steps=600))
        list(learner.learn())
        return parameters_to_vector(learner.algorithm.policy.parameters())

    assert not torch.equal(weights({name: value}), weights({}))


@pytest.mark.parametrize("module", [ppo, mmd, rnad, dmc, nfsp])
def test_a_built_in_algorithm_uses_nothing_private(module):
    tree = ast.parse(inspect.getsource(module))
    own = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    used = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    assert {name for name in used - own if name.startswith("_")} == set()


def test_the_reservoir_holds_every_update_alike_and_the_replay_memory_the_latest():
    reservoir, replay = (kind(nfsp.Moves, 2000, torch.device("cpu")) for kind in (memories.Reservoir, memories.Replay))
    generator = torch.Generator().manual_seed(0)
    for number in range(8):
        column = torch.full((900,), number)
        moves = nfsp.Moves(observation=column, mask=column, action=column)
        reservoir.offer(moves, generator)
        replay.add(moves)
    assert reservoir.columns["action"].bincount().tolist() == pytest.approx([250] * 8, abs=50)
    assert replay.columns["action"].bincount().tolist() == [0] * 5 + [200, 900, 900]


def test_nfsp_s_value_learns_only_from_the_seats_that_played_the_average_policy():
    algorithm = Learner(tiny_recipe(algo="nfsp")).algorithm
    played = algorithm.collect({algorithm.network: 0.5, algorithm.response: 0.5}, 0, 0)

    def loss_if_paid_more(member):
        return algorithm.loss(played.replace(outcome=played.outcome + 5 * (played.member == member)), 0)[0]

    assert loss_if_paid_more(nfsp.RESPONSE) == algorithm.loss(played, 0)[0] < loss_if_paid_more(nfsp.AVERAGE)
