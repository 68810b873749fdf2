"""The loss that `mmd` trains on, minimised exactly in matrix games."""

import dataclasses

import numpy as np
import pytest
import torch
from scipy.optimize import fsolve, minimize
from scipy.special import softmax

from baraha_training import Experience
from baraha_training.algorithms.mmd import MMD, MMDSettings
from baraha_training.networks.network import masked

# Rock, paper, scissors, with the stakes doubled when scissors are played. Its one equilibrium is (0.4, 0.4, 0.2).
PAYOFFS = np.array([[0.0, -1, 2], [1, 0, -2], [-2, 2, 0]])


def update(policy, values, temperature, step_size):
    """The next policy, from a batch that has each action once and a fourth action that is illegal."""
    algorithm = MMD.__new__(MMD)
    algorithm.settings = MMDSettings(temperature=temperature, final_temperature=temperature, step_size=step_size)
    zeros = torch.zeros(3, dtype=torch.float64)
    # Weighted so that their mean is that of actions drawn from the policy.
    target = torch.tensor(3 * policy * values)
    last = torch.tensor(np.tile([*policy, 0], (3, 1)))
    batch = Experience(**dict.fromkeys(field.name for field in dataclasses.fields(Experience))).replace(
        mask=(last > 0).to(torch.int8),
        action=torch.arange(3),
        old_probabilities=last,
        value=zeros,
        target=target,
        weight=zeros + 1,
    )

    def loss_and_slope(point):
        logits = torch.tensor(point, requires_grad=True)
        algorithm.network = lambda _, mask: (masked(logits.expand(3, 4), mask), zeros)
        loss, _ = algorithm.loss(batch, 0.0)
        loss.backward()
        return loss.item(), logits.grad.numpy()

    return softmax(minimize(loss_and_slope, np.log([*policy, 1]), jac=True, tol=1e-7).x[:3])


def self_play(temperature, step_size, updates):
    policy = np.array([0.1, 0.2, 0.7])
    for _ in range(updates):
        policy = update(policy, PAYOFFS @ policy, temperature, step_size)
    return policy


@pytest.mark.parametrize(("temperature", "step_size"), [(0.0, 0.5), (0.3, 2.0), (2.0, 0.1)])
def test_an_update_is_the_closed_form_of_the_papers_equation_12(temperature, step_size):
    policy, values = np.array([0.6, 0.3, 0.1]), np.array([-0.4, 1.0, 0.3])
    expected = (policy * np.exp(step_size * values)) ** (1 / (1 + temperature * step_size))
    assert update(policy, values, temperature, step_size) == pytest.approx(expected / expected.sum(), abs=1e-4)


def test_self_play_ends_at_the_quantal_response_equilibrium():
    equilibrium = fsolve(lambda policy: softmax(PAYOFFS @ policy / 1.0) - policy, np.full(3, 1 / 3))
    assert self_play(1.0, 0.4, 40) == pytest.approx(equilibrium, abs=1e-3)


def test_a_low_temperature_ends_near_the_nash_equilibrium_where_none_spirals_away():
    assert self_play(0.2, 0.2, 220) == pytest.approx([0.4, 0.4, 0.2], abs=0.05)
    assert self_play(0.0, 0.2, 60) != pytest.approx([0.4, 0.4, 0.2], abs=0.15)
