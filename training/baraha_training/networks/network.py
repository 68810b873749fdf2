"""What the networks share."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from baraha.engine.game import Game
from baraha.engine.layout import Layout

# Low enough that softmax gives exactly 0, and finite so that 0 * log(0) stays 0.
ILLEGAL_LOGIT = -1e9


class Network(nn.Module):
    """Maps observations int8 [B, D] and masks int8 [B, A] to logits [B, A] and values [B], both float32."""

    # The observation fields that it reads by name. It fits any game that has them.
    needs: ClassVar[tuple[str, ...]] = ()
    graph_is_fixed = True  # Its layers' sizes and its game decide all that it computes, but for the weights.

    def __init__(self, game: Game, width: int) -> None:
        super().__init__()

    def constant(self, name: str, values: object, dtype: torch.dtype = torch.float32) -> None:
        self.register_buffer(name, torch.as_tensor(np.asarray(values)).to(dtype), persistent=False)


def masked(logits: Tensor, mask: Tensor) -> Tensor:
    return torch.where(mask.bool(), logits, ILLEGAL_LOGIT)


def columns(layout: Layout, name: str) -> slice:
    """Where a field that is all in one piece lies."""
    positions = layout.positions[name]
    return slice(int(positions.min()), int(positions.max()) + 1)


class Layers(nn.Module):
    """Linear layers with ReLU between them, in bfloat16 where `halved` is set and the batch is worth it."""

    def __init__(self, *sizes: int, last_gain: float = 1.0) -> None:
        super().__init__()
        self.layers = nn.ModuleList()
        for index in range(len(sizes) - 1):
            layer = nn.Linear(sizes[index], sizes[index + 1])
            nn.init.orthogonal_(layer.weight, last_gain if index == len(sizes) - 2 else 2**0.5)
            nn.init.zeros_(layer.bias)
            self.layers.append(layer)
        self.halved = False

    def forward(self, values: Tensor, added: Tensor | None = None) -> Tensor:
        """`added` joins the first layer's output."""
        if not self.halved or len(values) < 128:
            return self._through(values, added)
        # The CPU's bfloat16 kernels are built anew for each shape, so round the batch up to one of a few sizes.
        rows = len(values)
        step = max(128, 1 << (rows.bit_length() - 4))
        padding = (0, 0, 0, -rows % step)
        values = nn.functional.pad(values.bfloat16(), padding)
        added = None if added is None else nn.functional.pad(added.bfloat16(), padding)
        with torch.autocast(values.device.type, torch.bfloat16):
            return self._through(values, added)[:rows].float()

    def _through(self, values: Tensor, added: Tensor | None) -> Tensor:
        for index, layer in enumerate(self.layers):
            values = layer(values.relu_() if index else values)
            if index == 0 and added is not None:
                values += added
        return values
