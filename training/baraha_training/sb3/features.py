"""Observations in a form that a network learns from quickly."""

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor


class ScaledFeatures(BaseFeaturesExtractor):
    """Divides each value by the highest that it can be, so that counters do not drown the one-hot cards."""

    scale: torch.Tensor

    def __init__(self, observation_space: spaces.Box) -> None:
        super().__init__(observation_space, observation_space.shape[0])
        self.register_buffer("scale", 1 / torch.tensor(observation_space.high).float().clamp(min=1))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return observations * self.scale
