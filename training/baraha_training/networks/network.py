"""What every network is, and the switches that decide how one computes."""

import copy
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.engine.tables import Tables
from baraha.errors import BarahaError
from baraha_training.networks.features import Features
from baraha_training.networks.layers import Layers

# Low enough that softmax gives exactly 0, and finite so that 0 * log(0) stays 0.
ILLEGAL_LOGIT = -1e9


class Network(nn.Module):
    """Maps observations int8 [B, D] and masks int8 [B, A] to masked logits [B, A] and values [B], both float32.

    The built-in ones take a third argument, `context` [B, width], which is added to their first layer's output. That is
    how `RecurrentNetwork` gives them its memory.

    Attributes:
        needs: The fields of the observation that it reads by name. It fits any game that has them.
        graph_is_fixed: Whether the game and the sizes of its layers decide all that it computes, but for the weights.
            The exporter then traces it only once.
    """

    needs: ClassVar[tuple[str, ...]] = ()
    graph_is_fixed = True

    def __init__(self, game: Game, width: int) -> None:
        super().__init__()
        self._setup = Setup(game)

    def output_weights(self) -> list[Tensor]:
        """The weights of the layers that give the logits and the value, which Muon leaves to Adam."""
        stacks = [part for part in self.modules() if isinstance(part, Layers)]
        if stacks:
            return [weight for stack in stacks if stack.is_output for weight in stack.layers[-1].parameters()]
        return _weights_after_the_last_linear_layers(self, self._setup)


def masked(logits: Tensor, mask: Tensor) -> Tensor:
    """Logits [B, A] that give the illegal actions a probability of 0."""
    return torch.where(mask.bool(), logits, ILLEGAL_LOGIT)


def logits_and_value(outputs: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Split a last layer's outputs [B, A + 1] into masked logits [B, A] and values [B]."""
    logits, value = outputs.split([mask.shape[1], 1], dim=1)
    # Our own logits are finite, so a sum masks them as well as `masked` does, and its backward pass costs nothing.
    return logits.add(mask.logical_not().float(), alpha=ILLEGAL_LOGIT), value.squeeze(1)


def memory_size_of(policy: nn.Module) -> int:
    """M, for a policy that also takes a memory [B, M] and returns the next one. Otherwise 0."""
    return getattr(policy, "memory_size", 0)


def use_bfloat16(module: nn.Module) -> None:
    """Have a network multiply in bfloat16. Its weights, its features and its outputs stay float32."""
    stacks = [part for part in module.modules() if isinstance(part, Layers)]
    if not stacks:
        raise BarahaError("precision 'bfloat16' is only for the built-in networks; leave it out for one of your own")
    for stack in stacks:
        stack.bfloat16_products = True


def compute_plainly(module: nn.Module) -> None:
    """Have a module use only torch's own float32 operations, as an exporter needs."""
    for part in module.modules():
        if isinstance(part, Layers):
            part.bfloat16_products = False
        if isinstance(part, Features):
            part.use_twin = False


def _weights_after_the_last_linear_layers(network: nn.Module, setup: Setup) -> list[Tensor]:
    """The weights from which the logits or the value are reached without going through another linear layer.

    A user's network does not say which its output layers are. So a copy of it plays one decision with the input of
    every linear layer cut from the graph, and these are the weights that still get a gradient.
    """

    def cut_from_graph(layer: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(tensor.detach() for tensor in inputs)

    probe = copy.deepcopy(network).cpu().eval().requires_grad_()
    probe.zero_grad()
    for part in probe.modules():
        if isinstance(part, nn.Linear):
            part.register_forward_pre_hook(cut_from_graph)

    tables = Tables([setup], [2])
    tables.deal(tables.rows)
    inputs = [*tables.look(tables.rows, tables.movers)]
    if memory_size := memory_size_of(network):
        inputs.append(np.zeros((len(tables), memory_size), np.float32))
    with torch.enable_grad():
        logits, value, *_ = probe(*map(torch.from_numpy, inputs))
        (logits.sum() + value.sum()).backward()
    pairs = zip(network.parameters(), probe.parameters(), strict=True)
    return [weight for weight, probed in pairs if probed.grad is not None]
