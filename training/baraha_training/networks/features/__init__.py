"""What a network's layers are given in place of the raw observation.

Features have no weights. Each set is defined in torch, which runs on any device and is exported to the bot file. A set
may also have a compiled twin: the same values from a Numba loop, which is many times quicker on the CPU. A test holds
every twin to its definition. Features are computed to play and again to learn, since a twin is quicker than storing a
batch's features and gathering each minibatch's from memory.

A network's features are part of the run format, since stored weights expect them in this order and on this scale.
"""

from collections import namedtuple
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from baraha.engine.game import Game
from baraha.engine.layout import Layout

Output = TypeVar("Output")


class Feature(NamedTuple):
    name: str
    size: int
    meaning: str


class FeatureLayout:
    """Named features, side by side in a row of float32.

    Attributes:
        size: The length of a row.
        at: Where each feature starts, as `at.name`. Compiled code reads these as constants.
    """

    def __init__(self, *features: Feature) -> None:
        self.features = features
        self.size = 0
        starts = {}
        for feature in features:
            starts[feature.name] = self.size
            self.size += feature.size
        self.at: Any = namedtuple("Starts", starts)(**starts)

    def join(self, values: Mapping[str, Tensor]) -> Tensor:
        """Rows [N, size], from each feature's values [N, its size] by name. Booleans become 0 and 1."""
        return torch.cat([values[feature.name] for feature in self.features], dim=1)

    def split(self, rows: Tensor) -> dict[str, Tensor]:
        """Each feature's values [N, its size] by name."""
        names = [feature.name for feature in self.features]
        return dict(zip(names, rows.split([feature.size for feature in self.features], dim=1), strict=True))


class Features(nn.Module, Generic[Output]):
    """Maps observations int8 [B, D] and masks int8 [B, A] to the input of a network's layers.

    A subclass gives `in_torch`. A twin is a subclass of that, which adds `compiled` and `compiled_for`.

    Attributes:
        use_twin: Whether `compiled` takes the place of `in_torch` for int8 input on the CPU.
    """

    # The game that `compiled` is written for. Another may have the same fields in other places.
    compiled_for: ClassVar[Game | None] = None

    def __init__(self, game: Game) -> None:
        super().__init__()
        self.use_twin = self.compiled_for is not None and _same_spaces(game, self.compiled_for)
        self._row_shapes = ((game.observation.size,), (game.num_actions,))

    def forward(self, observation: Tensor, mask: Tensor) -> Output:
        if self.use_twin and self._twin_can_read(observation, mask):
            return self.compiled(observation.contiguous().numpy(), mask.contiguous().numpy())
        return self.in_torch(observation, mask)

    def in_torch(self, observation: Tensor, mask: Tensor) -> Output:
        raise NotImplementedError

    def compiled(self, observation: np.ndarray, mask: np.ndarray) -> Output:
        raise NotImplementedError

    def add_constant(self, name: str, values: object, dtype: torch.dtype = torch.float32) -> None:
        """Keep a table that follows the module to its device, and stays out of its `state_dict`."""
        self.register_buffer(name, torch.tensor(np.asarray(values)).to(dtype), persistent=False)

    def _twin_can_read(self, observation: Tensor, mask: Tensor) -> bool:
        if torch.compiler.is_compiling() or torch.jit.is_tracing():
            return False  # An exporter records only torch's operations, and would take the twin's result as a constant.
        # Compiled code checks no bounds, so input of another shape is left for torch to refuse.
        shapes_fit = (observation.shape[1:], mask.shape[1:]) == self._row_shapes and len(observation) == len(mask)
        return shapes_fit and observation.is_cpu and observation.dtype == mask.dtype == torch.int8


class Scaled(nn.Module):
    """int8 values [B, D] as float32, each over the square root of its bound, so that counters do not drown flags."""

    scale: Tensor

    def __init__(self, bounds: np.ndarray) -> None:
        super().__init__()
        self.size = len(bounds)
        scale = 1 / bounds.clip(min=1) ** 0.5
        self.register_buffer("scale", torch.tensor(scale, dtype=torch.float32), persistent=False)

    def forward(self, values: Tensor) -> Tensor:
        return values.float() * self.scale


def columns_of(layout: Layout, name: str) -> slice:
    """Where a field of an observation lies, if it is all in one piece."""
    positions = layout.positions[name]
    return slice(int(positions.min()), int(positions.max()) + 1)


def empty_rows(rows: int, layout: FeatureLayout) -> Tensor:
    """Room for a twin's result. Torch aligns it, and a matrix product's last digits depend on its alignment."""
    return torch.empty(rows, layout.size, dtype=torch.float32, device="cpu")


def _same_spaces(game: Game, other: Game) -> bool:
    layout, other_layout = game.observation, other.observation
    same_observation = layout.fields == other_layout.fields and layout.at == other_layout.at
    return same_observation and game.num_actions == other.num_actions
