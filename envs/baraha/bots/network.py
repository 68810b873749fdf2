"""What bots made of a network share: a value beside the probabilities, and perhaps a recurrent memory."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from baraha.bots.bot import PolicyBot, State
from baraha.bots.context import Context
from baraha.bots.sampling import has_choice
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions


class Output(NamedTuple):
    probabilities: np.ndarray  # float32 [B, A]
    value: np.ndarray  # float32 [B]
    memory: np.ndarray  # float32 [B, M], for the seat's next decision


class NetworkBot(PolicyBot):
    """A subclass gives `evaluate`. A seat's state is the network's memory: `memory_size` floats that start at 0."""

    def __init__(
        self, name: str, setup: Setup, seed: int = 0, deterministic: bool = False, memory_size: int = 0
    ) -> None:
        super().__init__(name, setup, seed, deterministic)
        self.memory_size = memory_size
        self.state_dtype = np.dtype((np.float32, (memory_size,)))

    @abstractmethod
    def evaluate(self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray) -> Output:
        """Run the network on `observations` int8 [B, D], `masks` int8 [B, A] and `memory` float32 [B, M], for B > 0."""

    def forward(self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray) -> Output:
        """`evaluate`, checked, for any B. A forced move leaves the memory as it was, since training skips those."""
        if not len(masks):
            return Output(np.zeros(masks.shape, np.float32), np.zeros(0, np.float32), memory)
        output = self.evaluate(observations, masks, memory)
        self.check_probabilities(output.probabilities, masks)
        if not self.memory_size:
            return output
        return output._replace(memory=np.where(has_choice(masks)[:, None], output.memory, memory))

    def policy(self, decisions: Decisions, state: State, context: Context) -> tuple[np.ndarray, State]:
        output = self.forward(decisions.observation, decisions.mask, state)
        return output.probabilities, output.memory

    def as_played(self, probabilities: np.ndarray, masks: np.ndarray) -> np.ndarray:
        # `forward` has checked them, and this is on the path of every move.
        return super().as_played(probabilities, masks) if self.deterministic else probabilities

    def values(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The reward that the network expects for each row of `observations` [B, D] and `masks` [B, A], as [B]."""
        decisions = self.read_batch(observations, masks)
        return self.forward(decisions.observation, decisions.mask, self._direct_state(decisions)).value
