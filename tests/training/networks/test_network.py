"""How the networks compute: in bfloat16, and under another default dtype."""

import pytest
import torch
from torch import nn

from baraha import BarahaError
from baraha.games import find_game
from baraha_training.algorithms.muon import Muon
from baraha_training.networks import make_network
from baraha_training.networks.network import compute_plainly, memory_size_of, use_bfloat16
from runs import decisions


def value_of(network, game):
    seen = [torch.from_numpy(array) for array in decisions(game, tables=20)]
    if size := memory_size_of(network):
        seen.append(torch.zeros(len(seen[0]), size, dtype=torch.float32))
    return network(*seen)[1]


@pytest.mark.parametrize(("game", "name"), [("1234", "recurrent"), ("1234", "flat"), ("123pass", "rhythm")])
def test_a_network_is_float32_whatever_torch_s_default(game, name):
    def after_a_step():
        torch.manual_seed(0)
        network = make_network(name, find_game(game), 16)
        optimizer = Muon(network, 0.01, 0.05)
        value_of(network, game).sum().backward()
        optimizer.step()
        compiled = value_of(network, game)
        compute_plainly(network)
        return compiled, value_of(network, game)

    usual = after_a_step()
    torch.set_default_dtype(torch.float64)
    try:
        torch.testing.assert_close(after_a_step(), usual, atol=0, rtol=0)
    finally:
        torch.set_default_dtype(torch.float32)


def test_bfloat16_is_near_float32_and_is_undone_for_export():
    torch.manual_seed(0)
    network = make_network("odds", find_game("1234"), 16)
    exact = value_of(network, "1234")
    use_bfloat16(network)
    assert 1e-5 < (value_of(network, "1234") - exact).abs().max() < 0.01
    compute_plainly(network)
    assert (value_of(network, "1234") - exact).abs().max() < 1e-6


def test_bfloat16_is_refused_where_it_would_change_nothing():
    with pytest.raises(BarahaError, match="only for the built-in networks"):
        use_bfloat16(nn.Linear(2, 2))
