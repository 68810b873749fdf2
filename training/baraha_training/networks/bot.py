"""A torch policy as a bot."""

import hashlib

import numpy as np
from torch import nn

from baraha.bots.network import NetworkBot, Output
from baraha.engine.setup import Setup
from baraha_training.networks.network import memory_size_of
from baraha_training.networks.running import evaluate, playing


class TorchBot(NetworkBot):
    """It plays the module's weights as they are at each move."""

    def __init__(self, name: str, setup: Setup, module: nn.Module) -> None:
        super().__init__(name, setup, memory_size=memory_size_of(module))
        self.module = module

    def evaluate(self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray) -> Output:
        with playing(self.module):
            return evaluate(self.module, observations, masks, memory)

    def describe_policy(self) -> str:
        digest = hashlib.sha256()
        for weight in self.module.state_dict().values():
            digest.update(weight.cpu().double().numpy().tobytes())
        return f"torch module {type(self.module).__qualname__} {digest.hexdigest()[:16]}"
