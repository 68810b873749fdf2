"""Muon (Jordan et al. 2024): each hidden layer moves along the momentum of its gradient, made orthogonal.

Torch's own Muon computes in bfloat16, which is many times slower on processors that lack it.
"""

from typing import Any

import torch
from torch import Tensor, nn

from baraha_training.networks.network import Network

_NEWTON_SCHULZ_STEPS = 5
_NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)
# The root mean square of a step of Adam's, as a share of the learning rate (Liu et al. 2025).
_SIZE_OF_ADAMS_STEP = 0.2


class Muon(torch.optim.AdamW):
    """Muon for the hidden layers' matrices, and Adam without weight decay for all other weights.

    For a matrix W [rows, columns] with gradient G:

        M <- momentum * M + (1 - momentum) * G
        O  = orthogonalize(momentum * M + (1 - momentum) * G)
        W <- (1 - learning_rate * weight_decay) * W - learning_rate * 0.2 * sqrt(max(rows, columns)) * O

    The last factor makes the step as large as Adam's, so that one learning rate serves both.

    Args:
        network: A `Network`, or a module that holds several.
    """

    def __init__(self, network: nn.Module, learning_rate: float, weight_decay: float, momentum: float = 0.9) -> None:
        hidden = _hidden_matrices(network)
        # Checkpoints store these two groups by position.
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in network.parameters() if weight not in hidden], "weight_decay": 0.0},
            {"params": [weight for weight in network.parameters() if weight in hidden], "weight_decay": weight_decay},
        ]
        super().__init__(groups, learning_rate, eps=1e-5, fused=True)
        self.momentum = momentum

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        _, hidden_group = self.param_groups
        learning_rate, weight_decay = hidden_group["lr"], hidden_group["weight_decay"]
        for weight in hidden_group["params"]:
            if weight.grad is None:
                continue
            direction = orthogonalize(self._nesterov_momentum(weight, weight.grad))
            weight.mul_(1 - learning_rate * weight_decay)
            weight.sub_(direction, alpha=_SIZE_OF_ADAMS_STEP * max(weight.shape) ** 0.5 * learning_rate)
            weight.grad = None  # Adam skips a weight that has no gradient.
        super().step()

    def _nesterov_momentum(self, weight: Tensor, gradient: Tensor) -> Tensor:
        state = self.state[weight]
        if not state:
            state["momentum"] = torch.zeros_like(weight)
            state["step"] = torch.zeros((), dtype=torch.float32)  # Adam looks for it when it loads a checkpoint.
        state["momentum"].lerp_(gradient, 1 - self.momentum)
        return gradient.lerp(state["momentum"], self.momentum)


def orthogonalize(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1, by the Newton-Schulz iteration.

    Each step is X <- a X + (b A + c A A) X, where A = X X^T.
    """
    rows, columns = matrix.shape
    if rows > columns:
        return orthogonalize(matrix.T).T  # A is then the smaller of the two squares.
    a, b, c = _NEWTON_SCHULZ_COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=b, alpha=c)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=a)
    return matrix


def _hidden_matrices(network: nn.Module) -> set[Tensor]:
    """Every matrix but the output layers and embeddings, whose rows stand for unrelated things."""
    hidden: set[Tensor] = {weight for weight in network.parameters() if weight.ndim == 2}
    for part in network.modules():
        if isinstance(part, Network):
            hidden -= set(part.output_weights())
        if isinstance(part, nn.Embedding | nn.EmbeddingBag):
            hidden -= {part.weight}
    return hidden
