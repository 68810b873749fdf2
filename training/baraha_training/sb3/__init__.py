"""Stable-Baselines3: a native vector environment, self-play with MaskablePPO, and export of its models."""

from baraha_training.sb3.env import vec_env
from baraha_training.sb3.export import export_bot
from baraha_training.sb3.features import ScaledFeatures

__all__ = ["ScaledFeatures", "export_bot", "vec_env"]
