"""Observations in a form that a network learns from quickly."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from baraha.errors import BarahaError, quoted, warn


class ScaledFeatures(BaseFeaturesExtractor):
    """Divides each value by the highest that it can be, so that counters do not drown the one-hot cards.

    `widths` adds ReLU layers that the actor and the critic share, which is twice as quick as giving each its own.
    """

    scale: torch.Tensor

    def __init__(self, observation_space: spaces.Box, widths: Sequence[int] = ()) -> None:
        if not isinstance(observation_space, spaces.Box) or len(observation_space.shape) != 1:
            raise BarahaError(f"ScaledFeatures takes the flat observation, not {quoted(observation_space)}")
        sizes = [observation_space.shape[0], *widths]
        super().__init__(observation_space, sizes[-1])
        high = torch.tensor(observation_space.high).float()
        if (unbounded := high > 1e30).any():  # Some wrappers give the largest float for no bound.
            warn(f"ScaledFeatures leaves {int(unbounded.sum())} values unscaled, since their space has no upper bound")
        self.register_buffer("scale", 1 / high.where(~unbounded, 1).clamp(min=1))
        self.layers = nn.Sequential(*(part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.layers(observations * self.scale)
