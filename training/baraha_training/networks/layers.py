"""The multilayer perceptron that the built-in networks are made of."""

import itertools

import torch
from torch import Tensor, nn

_RELU_GAIN = 2**0.5
_OUTPUT_GAIN = 0.05  # A new policy is nearly uniform, and a new value nearly 0.
_FEWEST_ROWS_FOR_BFLOAT16 = 128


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
        self.layers = nn.ModuleList()
        for (inputs, outputs), gain in zip(itertools.pairwise(sizes), gains, strict=True):
            layer = nn.Linear(inputs, outputs, dtype=torch.float32)
            nn.init.orthogonal_(layer.weight, gain)
            nn.init.zeros_(layer.bias)
            self.layers.append(layer)

    def forward(self, inputs: Tensor, context: Tensor | None = None) -> Tensor:
        """From [N, first size] to [N, last size]. `context` [N, second size] is added to the first layer's output."""
        if self.bfloat16_products and len(inputs) >= _FEWEST_ROWS_FOR_BFLOAT16:
            return self._in_bfloat16(inputs, context)
        return self._through(inputs, context)

    def _through(self, inputs: Tensor, context: Tensor | None) -> Tensor:
        first, *others = self.layers
        hidden = first(inputs)
        if context is not None:
            hidden += context
        for layer in others:
            hidden = layer(hidden.relu_())
        return hidden

    def _in_bfloat16(self, inputs: Tensor, context: Tensor | None) -> Tensor:
        # The CPU's bfloat16 kernels are built anew for each shape, so pad the batch to one of a few sizes.
        rows = len(inputs)
        multiple = max(_FEWEST_ROWS_FOR_BFLOAT16, 2 ** rows.bit_length() // 16)
        padding = (0, 0, 0, -rows % multiple)
        inputs = nn.functional.pad(inputs.bfloat16(), padding)
        if context is not None:
            context = nn.functional.pad(context.bfloat16(), padding)
        with torch.autocast(inputs.device.type, torch.bfloat16):
            return self._through(inputs, context)[:rows].float()
