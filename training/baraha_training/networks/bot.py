"""A torch policy as a bot."""

import numpy as np
import torch
from torch import nn

from baraha.bots.bot import PolicyBot
from baraha.engine.setup import Setup
from baraha_training.networks.network import Network, masked


def evaluate(policy: nn.Module, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The policy's probabilities and values."""
    device = next((each.device for each in policy.parameters()), "cpu")
    with torch.inference_mode():
        mask = torch.from_numpy(masks).to(device)
        logits, values = policy(torch.from_numpy(observations).to(device), mask)
        logits = logits if isinstance(policy, Network) else masked(logits, mask)
        return logits.softmax(1).cpu().numpy(), values.cpu().numpy()


class NetworkBot(PolicyBot):
    def __init__(self, name: str, setup: Setup, policy: nn.Module) -> None:
        super().__init__(name, setup)
        self._policy = policy

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        probabilities = masks.astype(np.float32)
        free = masks.sum(axis=1, dtype=np.uint8) > 1  # A forced move needs no network.
        if free.any():
            probabilities[free] = evaluate(self._policy, observations[free], masks[free])[0]
        return probabilities


def network_bot(name: str, setup: Setup, policy: nn.Module) -> PolicyBot:
    return NetworkBot(name, setup, policy)
