"""A torch policy as a bot."""

import numpy as np
import torch
from torch import nn

from baraha.bots.network import NetworkBot, Output
from baraha.engine.setup import Setup
from baraha_training.networks.network import Network, masked, memory_size_of


def evaluate(policy: nn.Module, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray) -> Output:
    device = next((each.device for each in policy.parameters()), "cpu")
    with torch.inference_mode():
        inputs = [
            torch.from_numpy(each).to(device) for each in (observations, masks, memory)[: 2 + bool(memory.shape[1])]
        ]
        logits, values, *remembered = policy(*inputs)
        probabilities = (logits if isinstance(policy, Network) else masked(logits, inputs[1])).softmax(1)
        return Output(
            probabilities.cpu().numpy(), values.cpu().numpy(), remembered[0].cpu().numpy() if remembered else memory
        )


class TorchBot(NetworkBot):
    def __init__(self, name: str, setup: Setup, policy: nn.Module) -> None:
        super().__init__(name, setup, memory_size=memory_size_of(policy))
        self._policy = policy

    def evaluate(self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray) -> Output:
        return evaluate(self._policy, observations, masks, memory)
