"""What the networks share."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from baraha.engine.game import Game
from baraha.engine.layout import Layout
from baraha_training.networks.sparse import ILLEGAL_LOGIT, SparseLayers

_FEWEST_SPARSE_ROWS = 96


class Network(nn.Module):
    """Maps observations int8 [B, D] and masks int8 [B, A] to logits [B, A] and values [B], both float32.

    A third argument [B, width], if given, joins its first layer's output.
    """

    # The observation fields that it reads by name. It fits any game that has them.
    needs: ClassVar[tuple[str, ...]] = ()
    graph_is_fixed = True  # Its layers' sizes and its game decide all that it computes, but for the weights.

    def __init__(self, game: Game, width: int) -> None:
        super().__init__()

    def constant(self, name: str, values: object, dtype: torch.dtype = torch.float32) -> None:
        self.register_buffer(name, torch.as_tensor(np.asarray(values)).to(dtype), persistent=False)


def memory_size_of(policy: nn.Module) -> int:
    """A policy that has one also takes a memory [B, M], and gives the next."""
    return getattr(policy, "memory_size", 0)


def masked(logits: Tensor, mask: Tensor) -> Tensor:
    return torch.where(mask.bool(), logits, ILLEGAL_LOGIT)


def columns(layout: Layout, name: str) -> slice:
    """Where a field that is all in one piece lies."""
    positions = layout.positions[name]
    return slice(int(positions.min()), int(positions.max()) + 1)


class Layers(nn.Module):
    """Linear layers with ReLU between them.

    Attributes:
        halved: Compute in bfloat16, where the batch is worth it.
        sparse: Skip zeros, on the CPU. The result is the same, but has no second derivative.
    """

    def __init__(self, *sizes: int, last_gain: float = 1.0) -> None:
        super().__init__()
        self.layers = nn.ModuleList()
        for index in range(len(sizes) - 1):
            layer = nn.Linear(sizes[index], sizes[index + 1])
            nn.init.orthogonal_(layer.weight, last_gain if index == len(sizes) - 2 else 2**0.5)
            nn.init.zeros_(layer.bias)
            self.layers.append(layer)
        self.halved = self.sparse = False
        self.is_output = last_gain < 1
        self._in_lanes = all(size % 16 == 0 for size in sizes[1:-1])

    def forward(self, values: Tensor, added: Tensor | None = None, rows: Tensor | None = None) -> Tensor:
        """`added[rows]`, or else `added`, joins the first layer's output."""
        if self._skips_zeros(values):
            return self._sparsely(values, added, rows, None)
        added = added if added is None or rows is None else added.index_select(0, rows)
        if not self.halved or len(values) < 128:
            return self._through(values, added)
        # The CPU's bfloat16 kernels are built anew for each shape, so round the batch up to one of a few sizes.
        size = len(values)
        step = max(128, 1 << (size.bit_length() - 4))
        padding = (0, 0, 0, -size % step)
        values = nn.functional.pad(values.bfloat16(), padding)
        added = None if added is None else nn.functional.pad(added.bfloat16(), padding)
        with torch.autocast(values.device.type, torch.bfloat16):
            return self._through(values, added)[:size].float()

    def logits_and_value(self, values: Tensor, mask: Tensor, added: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """For a last layer that has an output for each action, and then one more."""
        if not (self._skips_zeros(values) and mask.dtype == torch.int8):
            outputs = self(values, added)
            return masked(outputs[:, :-1], mask), outputs[:, -1]
        logits, value = self._sparsely(values, added, None, mask).split_with_sizes([mask.shape[1], 1], 1)
        return logits.contiguous(), value.squeeze(1)

    def _skips_zeros(self, values: Tensor) -> bool:
        return self.sparse and self._in_lanes and values.is_cpu and len(values) >= _FEWEST_SPARSE_ROWS

    def _sparsely(self, *given: Tensor | None) -> Tensor:
        return SparseLayers.apply(*given, *(each for layer in self.layers for each in (layer.weight, layer.bias)))

    def _through(self, values: Tensor, added: Tensor | None) -> Tensor:
        for index, layer in enumerate(self.layers):
            values = layer(values.relu_() if index else values)
            if index == 0 and added is not None:
                values += added
        return values


def compute_plainly(module: nn.Module) -> None:
    """Have a module use only torch's own float32 operations, as an exporter needs."""
    for part in module.modules():
        if isinstance(part, Layers):
            part.halved = part.sparse = False
