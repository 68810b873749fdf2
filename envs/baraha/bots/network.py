"""What bots made of a network share: a value beside the probabilities, and perhaps a memory."""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from baraha.bots.bot import Player, PolicyBot, Refuse, sample
from baraha.engine.tables import Decisions, Tables
from baraha.errors import BarahaError


class Output(NamedTuple):
    probabilities: np.ndarray  # float32 [B, A]
    value: np.ndarray  # float32 [B]
    memory: np.ndarray  # float32 [B, M], for the seat's next decision


class NetworkBot(PolicyBot):
    """With a memory, and called directly, it is one seat: `act` moves the memory on, and `reset` clears it."""

    _memory_size = 0
    _memory: np.ndarray | None = None

    @property
    def reset(self) -> Callable[[], None]:
        """Begin a hand. Only a bot with memory has this."""
        if not self._memory_size:
            raise AttributeError(f"bot {self.name!r} has no memory to reset")
        return self._forget

    def values(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The reward that the network expects for each row of `observations` [B, D] and `masks` [B, A], as [B]."""
        observations, masks = self._read_batch(observations, masks)
        return self._evaluate(observations, masks, self._recall(len(masks))).value

    @abstractmethod
    def _evaluate(self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray) -> Output: ...

    def _step(self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray) -> Output:
        """`_evaluate`, checked. A forced move leaves the memory as it was."""
        output = self._evaluate(observations, masks, memory)
        self._check_probabilities(output.probabilities, masks)
        return (
            output._replace(memory=np.where(has_choice(masks)[:, None], output.memory, memory))
            if memory.size
            else output
        )

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self._evaluate(observations, masks, self._recall(len(masks))).probabilities

    def _choose(self, observations: np.ndarray, masks: np.ndarray, noise: np.ndarray) -> np.ndarray:
        if self._memory_size and len(masks) > 1:
            raise BarahaError(f"bot {self.name!r} has a memory, so it acts for one seat at a time; load one for each")
        output = self._step(observations, masks, self._recall(len(masks)))
        self._memory = output.memory if output.memory.size else self._memory
        return sample(output.probabilities, noise, self._deterministic)

    def _player(self, tables: Tables, refuse: Refuse) -> Player:
        return _Remembering(self, tables) if self._memory_size else Player(self)

    def _recall(self, rows: int) -> np.ndarray:
        return np.zeros((rows, self._memory_size), np.float32) if self._memory is None else self._memory.repeat(rows, 0)

    def _forget(self) -> None:
        self._memory = None


def has_choice(masks: np.ndarray) -> np.ndarray:
    return (masks != 0).sum(axis=1, dtype=np.uint8) > 1


class _Remembering(Player):
    bot: NetworkBot

    def __init__(self, bot: NetworkBot, tables: Tables) -> None:
        super().__init__(bot)
        self._memory = np.zeros((len(tables), tables.max_players, bot._memory_size), np.float32)

    def decide(self, decisions: Decisions) -> np.ndarray:
        seats = decisions.row, decisions.seat
        probabilities, _, self._memory[seats] = self.bot._step(
            decisions.observation, decisions.mask, self._memory[seats]
        )
        return sample(probabilities, decisions.noise, self.bot._deterministic)

    def forget(self, rows: np.ndarray) -> None:
        self._memory[rows] = 0
