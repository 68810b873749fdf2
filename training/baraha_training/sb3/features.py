"""Observations in a form that a network learns from quickly."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn


class ScaledFeatures(BaseFeaturesExtractor):
    """Divides each value by the highest that it can be, so that counters do not drown the one-hot cards.

    `widths` adds ReLU layers that the actor and the critic share, which is twice as quick as giving each its own.
    """

    scale: torch.Tensor

    def __init__(self, observation_space: spaces.Box, widths: Sequence[int] = ()) -> None:
        sizes = [observation_space.shape[0], *widths]
        super().__init__(observation_space, sizes[-1])
        self.register_buffer("scale", 1 / torch.tensor(observation_space.high).float().clamp(min=1))
        self.layers = nn.Sequential(*(part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.layers(observations * self.scale)
