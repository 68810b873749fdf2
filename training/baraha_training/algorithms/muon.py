"""Muon (Jordan et al. 2024): each hidden layer moves along its gradient's momentum, made orthogonal.

Torch's own computes in bfloat16, which is many times slower on processors that lack it.
"""

from typing import Any

import torch
from torch import Tensor, nn

from baraha_training.networks.network import Layers

_MOMENTUM, _ITERATIONS = 0.9, 5
_QUINTIC = (3.4445, -4.775, 2.0315)


class Muon(torch.optim.AdamW):
    """Adam for biases and output layers. Steps are scaled to the size of Adam's, so one learning rate serves both."""

    def __init__(self, network: nn.Module, learning_rate: float, weight_decay: float) -> None:
        stacks = [part for part in network.modules() if isinstance(part, Layers)]
        outputs = {id(part.layers[-1].weight) for part in stacks if part.is_output}
        hidden = {id(each) for each in network.parameters() if each.ndim == 2} - outputs
        groups: list[dict[str, Any]] = [
            {"params": [each for each in network.parameters() if id(each) not in hidden], "weight_decay": 0.0},
            {"params": [each for each in network.parameters() if id(each) in hidden], "weight_decay": weight_decay},
        ]
        super().__init__(groups, learning_rate, eps=1e-5, fused=True)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[1]
        for weight in group["params"]:
            if weight.grad is not None:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                self.state[weight].setdefault("step", torch.zeros(()))  # Adam looks for it when it loads.
                direction = _orthogonal(weight.grad.lerp(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(direction, alpha=0.2 * max(weight.shape) ** 0.5 * group["lr"])
                weight.grad = None
        super().step()


def _orthogonal(matrix: Tensor) -> Tensor:
    """Its singular values are brought near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        square = matrix @ matrix.T
        matrix = matrix.addmm(
            square.addmm(square, square, beta=_QUINTIC[1], alpha=_QUINTIC[2]), matrix, beta=_QUINTIC[0]
        )
    return matrix
