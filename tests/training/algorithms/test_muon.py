"""Muon's direction, its momentum, and which weights it leaves to Adam."""

import numpy as np
import pytest
import torch
from torch import nn

from baraha.games import find_game
from baraha_training.algorithms.muon import Muon, orthogonalize
from baraha_training.networks import make_network
from baraha_training.networks.network import Network

GAME = find_game("123pass")


def hidden_names(network):
    hidden = set(Muon(network, 0.01, 0.05).param_groups[1]["params"])
    return [name for name, weight in network.named_parameters() if weight in hidden]


def test_the_direction_has_even_singular_values():
    matrix = torch.randn(40, 16, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, -1.5, 16)
    assert np.ptp(torch.linalg.svdvals(orthogonalize(matrix)).tolist()) < 0.6


def test_only_the_layer_that_gives_logits_and_values_is_left_to_adam():
    hidden = hidden_names(make_network("odds", find_game("1234"), 16))
    assert hidden == [f"{stack}_layers.layers.{index}.weight" for stack in ("table", "action") for index in (0, 1)]


def test_the_heads_and_embeddings_of_a_user_s_network_are_left_to_adam():
    class TwoHeads(Network):
        def __init__(self, game, width):
            super().__init__(game, width)
            self.policy = nn.Linear(width, game.num_actions)  # Neither their order nor their sizes tell the heads.
            self.players = nn.Embedding(11, width)
            self.body = nn.Linear(game.observation.size, width)
            self.critic = nn.Sequential(nn.Linear(width, game.num_actions), nn.Tanh(), nn.Linear(game.num_actions, 1))

        def forward(self, observation, mask):
            hidden = self.body(observation.float()) + self.players(observation[:, 0].long() - 3)
            return self.policy(hidden), self.critic(hidden)[:, 0]

    assert hidden_names(TwoHeads(GAME, 9)) == ["body.weight", "critic.0.weight"]


@pytest.mark.parametrize("momentum", [0.0, 0.9])
def test_momentum_carries_the_last_gradient_on(momentum):
    network = make_network("flat", GAME, 8)
    weight, optimizer = network.layers.layers[1].weight, Muon(network, 0.01, 0.0, momentum)
    for gradient in (torch.eye(8), torch.zeros(8, 8)):
        before, weight.grad = weight.detach().clone(), gradient
        optimizer.step()
    assert torch.equal(weight, before) == (momentum == 0)
