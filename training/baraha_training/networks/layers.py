"""The multilayer perceptron that the built-in networks are made of."""

import itertools
from typing import Any

import torch
from torch import Tensor, nn

_RELU_GAIN = 2**0.5
_OUTPUT_GAIN = 0.05  # A new policy is nearly uniform, and a new value nearly 0.
_FEWEST_ROWS_FOR_BFLOAT16 = 128
_FEWEST_WIDE_OUTPUTS = 16


class Layers(nn.Module):
    """Linear layers of the given sizes, with ReLU between them and orthogonal first weights.

    Attributes:
        is_output: Whether the last layer gives logits or values, and not the input of other layers.
        bfloat16_products: Whether large batches are computed in bfloat16. The result is float32 either way.
    """

    def __init__(self, *sizes: int, is_output: bool) -> None:
        super().__init__()
        self.is_output = is_output
        self.bfloat16_products = False
        gains = [_RELU_GAIN] * (len(sizes) - 2) + [_OUTPUT_GAIN if is_output else 1.0]
        self.layers: Any = nn.ModuleList()  # of nn.Linear
        for (inputs, outputs), gain in zip(itertools.pairwise(sizes), gains, strict=True):
            layer = nn.Linear(inputs, outputs, dtype=torch.float32)
            nn.init.orthogonal_(layer.weight, gain)
            nn.init.zeros_(layer.bias)
            self.layers.append(layer)

    def forward(self, inputs: Tensor, context: Tensor | None = None, rows: Tensor | None = None) -> Tensor:
        """From [N, first size] to [N, last size].

        Args:
            context: [M, second size], which is added to the first layer's output.
            rows: int64 [N], the row of `context` that each input gets. Without it, M is N and each gets its own.
        """
        first, *_ = self.layers
        offset = first.bias if context is None else context + first.bias
        if rows is not None:
            offset = offset.index_select(0, rows)
        if self.bfloat16_products and len(inputs) >= _FEWEST_ROWS_FOR_BFLOAT16:
            return self._in_bfloat16(inputs, offset)
        return self._through(inputs, offset)

    def _through(self, inputs: Tensor, offset: Tensor) -> Tensor:
        """`offset` takes the place of the first layer's bias."""
        first, *others = self.layers
        hidden = torch.addmm(offset, inputs, first.weight.T)
        for layer in others:
            hidden = _linear(hidden.relu_(), layer.weight, layer.bias)
        return hidden

    def _in_bfloat16(self, inputs: Tensor, offset: Tensor) -> Tensor:
        # The CPU's bfloat16 kernels are built anew for each shape, so pad the batch to one of a few sizes.
        rows = len(inputs)
        multiple = max(_FEWEST_ROWS_FOR_BFLOAT16, 2 ** rows.bit_length() // 16)
        padding = (0, 0, 0, -rows % multiple)
        inputs = nn.functional.pad(inputs.bfloat16(), padding)
        if offset.ndim == 2:
            offset = nn.functional.pad(offset.bfloat16(), padding)
        with torch.autocast(inputs.device.type, torch.bfloat16):
            return self._through(inputs, offset)[:rows].float()


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if len(weight) >= _FEWEST_WIDE_OUTPUTS:
        return nn.functional.linear(inputs, weight, bias)
    # The same product, transposed. Vector instructions then run along the batch, which is two to three times as quick.
    return torch.addmm(bias[:, None], weight, inputs.T).T
