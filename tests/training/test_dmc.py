import copy

import numpy as np
import pytest
import torch

import baraha
from baraha_training.algorithms import greedy as greedy_policy
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import Recipe
from runs import outputs

SMALL = {"network": "flat", "width": 32, "batch": 4096, "minibatch": 256, "precision": "float32"}


def learning(algo, game="1234", steps=10_000, **settings):
    recipe = Recipe(game=game, algo=algo, players=3, steps=steps, threads=1, curve_hands=900, settings=SMALL | settings)
    return Learner(recipe, "cpu")


def decisions(game):
    step = baraha.batch(game, 200, 3, seed=0).reset()
    return step.observation[:, 0].copy(), step.action_mask[:, 0].copy()


def action_values(algorithm, observations, masks):
    return (
        greedy_policy.action_values(*algorithm.network(*map(torch.from_numpy, (observations, masks)))).detach().numpy()
    )


def test_the_loss_is_the_squared_error_of_the_action_taken_against_the_hands_reward():
    algorithm = learning("dmc").algorithm
    batch = algorithm.collector.collect(algorithm.behaviour(0), 500, 1.0, seed=0)
    values = action_values(algorithm, batch.observation.numpy(), batch.mask.numpy())
    errors = values[np.arange(len(values)), batch.action] - batch.outcome.numpy()
    assert set(batch.outcome.tolist()) <= {1, 0.25, 0, -0.5}
    assert algorithm.loss(batch, 0)[0].item() == pytest.approx(np.mean(errors**2), rel=1e-4)


def test_it_explores_uniformly_as_it_collects_and_its_bot_is_greedy(game):
    algorithm = learning("dmc", game, epsilon=0.4, final_epsilon=0.2).algorithm
    with torch.no_grad():
        for weights in algorithm.network.parameters():
            weights.mul_(3)
    observations, masks = decisions(game)
    values = action_values(algorithm, observations, masks)
    greedy, worth = outputs(algorithm.policy, observations, masks)
    assert worth == pytest.approx(values.max(axis=1))
    assert greedy[values < worth[:, None] - 0.05].max() < 1e-4
    exploring, _ = outputs(algorithm.behaviour(0.5), observations, masks)
    assert exploring == pytest.approx(0.7 * greedy + 0.3 * masks / masks.sum(axis=1, keepdims=True), abs=1e-5)


def test_returns_that_are_not_monte_carlo_are_refused():
    with pytest.raises(baraha.BarahaError, match="gae_lambda"):
        learning("dmc", gae_lambda=0.8)


@pytest.mark.parametrize("algo", ["dmc", "mmd"])
def test_it_learns(algo):
    run = learning(algo, steps=100_000, learning_rate=5e-3)
    before = run.score()["share"]
    while run.share_done < 1:
        run.update()
    assert before < 0.1 < 0.2 < run.score()["share"]


@pytest.mark.parametrize("algo", ["dmc", "mmd"])
def test_it_resumes_exactly_and_exports_what_it_plays(algo, game, tmp_path):
    straight = learning(algo, game, batch=512, opponents={"self": 1, "past": 1})
    straight.update()
    resumed = Learner.restored(copy.deepcopy(straight.checkpoint()), "cpu")
    for run in (straight, resumed):
        run.update()
    resumed.export(tmp_path / "bot.onnx")
    played = baraha.load_bot(tmp_path / "bot.onnx", game, 3).probabilities(*decisions(game))
    assert played == pytest.approx(outputs(straight.algorithm.policy, *decisions(game))[0], abs=1e-4)
