"""Layers that skip zeros give what torch's own do, and the same gradients."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import baraha
from baraha.games import find_game
from baraha_training.networks import make_network
from baraha_training.networks.network import Layers


@settings(max_examples=60, deadline=None)
@given(
    rows=st.integers(96, 400),
    inputs=st.integers(1, 230),
    hidden=st.lists(st.sampled_from([16, 32, 48, 64, 80, 192]), min_size=1, max_size=2),
    outputs=st.integers(2, 130),
    use=st.sampled_from(["plain", "added", "masked"]),
)
def test_outputs_and_gradients_are_torchs(rows, inputs, hidden, outputs, use):
    torch.manual_seed(rows)
    layers = Layers(inputs, *hidden, outputs)
    for layer in layers.layers:
        torch.nn.init.normal_(layer.bias)
    values = (torch.randn(rows, inputs) * (torch.rand(rows, inputs) < 0.3)).requires_grad_()
    added, index = torch.randn(7, hidden[0], requires_grad=True), torch.randint(7, (rows,))
    mask, weights = (torch.rand(rows, outputs - 1) < 0.2).to(torch.int8), torch.randn(rows, outputs)
    results = []
    for layers.sparse in (False, True):
        if use == "masked":
            out = torch.column_stack(layers.logits_and_value(values, mask))
        else:
            out = layers(values, *((added, index) if use == "added" else ()))
        inputs_of = [values, added, *layers.parameters()]
        results.append([out, *torch.autograd.grad(out, inputs_of, weights, materialize_grads=True)])
    for plain, sparse in zip(*results, strict=True):
        # A unit within rounding of zero may fall on either side of its ReLU.
        assert (~torch.isclose(plain, sparse, atol=1e-3, rtol=1e-3)).float().mean() < 0.02


@pytest.mark.parametrize(("game", "players"), [("1234", 2), ("1234", 5), ("1234-medium", 2)])
def test_compiled_features_are_those_that_are_exported(game, players):
    tables = baraha.batch(game, 100, players, seed=0)
    greedy, steps = baraha.load_bot("greedy", game, num_players=players), [tables.reset()]
    for number in range(60):
        seen = steps[-1].observation[:, 0], steps[-1].action_mask[:, 0]
        steps.append(tables.step(greedy.act_batch(*seen)[:, None] if number % 7 else tables.sample()))
    seen = [torch.cat([torch.tensor(step[part][:, 0]) for step in steps]) for part in (0, 1)]
    network, described = make_network("odds", find_game(game), 32), []
    for network.table_layers.sparse in (False, True):
        described.append(network._describe(*seen))
    torch.testing.assert_close(*described)
