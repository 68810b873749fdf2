"""What every bot offers. A bot sees only observations, so it cannot cheat."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from baraha.bots.choosing import ALL_SOUND, choose, first_empty, first_unsound
from baraha.engine.chance import derive_seed
from baraha.engine.game import Game
from baraha.errors import BarahaError, WrongTypeError


class Bot(ABC):
    def __init__(self, name: str, game: Game) -> None:
        self.name = name
        self.game = game

    def act(self, observation: Mapping[str, np.ndarray]) -> int:
        """The action for one PettingZoo observation."""
        return int(self._choose(*self._read_one(observation))[0])

    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """An action for each row of `observations` [B, D] and `masks` [B, A], as int64 [B]."""
        return self._choose(*self._read_batch(observations, masks))

    def probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The chance of each action, as float32 [B, A]. Bot files and yardsticks have them."""
        raise BarahaError(f"bot {self.name!r} only acts, and gives no probabilities")

    def seed(self, seed: int) -> None:  # noqa: B027
        """Start its random choices afresh, if it makes any."""

    @abstractmethod
    def _choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """`act_batch` for input that is already checked."""

    def _read_one(self, observation: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        try:
            values, mask = observation["observation"], observation["action_mask"]
        except (KeyError, IndexError, TypeError):
            raise WrongTypeError("a bot acts on a dict with the keys 'observation' and 'action_mask'") from None
        return self._read_batch(np.asarray(values)[None], np.asarray(mask)[None])

    def _read_batch(self, observations: Any, masks: Any) -> tuple[np.ndarray, np.ndarray]:
        observations, masks = _as_int8("observations", observations), _as_int8("masks", masks)
        size, actions = self.game.observation.size, self.game.num_actions
        if observations.shape[1:] != (size,) or masks.shape != (len(observations), actions):
            raise BarahaError(
                f"a {self.game.name} bot takes observations [B, {size}] and masks [B, {actions}], "
                f"not {list(observations.shape)} and {list(masks.shape)}"
            )
        if (row := first_empty(masks)) != ALL_SOUND:
            raise BarahaError(f"the action mask in row {row} is empty, so there is no action to choose")
        return observations, masks

    def __repr__(self) -> str:
        return f"<{self.game.id} bot {self.name!r}>"


def _as_int8(name: str, given: Any) -> np.ndarray:
    """Other types are read if nothing is lost. Scaled values would be cut down to zeros, and play nonsense."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        given = np.asarray(given)
        if given.dtype == np.int8:
            return np.ascontiguousarray(given)
        with np.errstate(invalid="ignore"):
            if ((values := np.ascontiguousarray(given, np.int8)) == given).all():
                return values
    raise BarahaError(f"a bot's {name} must be whole numbers that fit int8, as the environment gives them, unscaled")


class PolicyBot(Bot):
    """A bot that samples from probabilities, or takes the likeliest action if `deterministic`."""

    def __init__(self, name: str, game: Game, seed: int, deterministic: bool) -> None:
        super().__init__(name, game)
        self._deterministic = deterministic
        self.seed(seed)

    def seed(self, seed: int) -> None:
        self._stream = np.array([derive_seed(seed, "bot")], np.uint64)

    def probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self._sound_probabilities(*self._read_batch(observations, masks))

    @abstractmethod
    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """float32 [B, A]."""

    def _choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        actions = np.empty(len(masks), np.int64)
        choose(self._sound_probabilities(observations, masks), self._deterministic, self._stream, actions)
        return actions

    def _sound_probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        probabilities = self._probabilities(observations, masks)
        if probabilities.shape != masks.shape:
            fault = f"probabilities of shape {list(probabilities.shape)} for masks of shape {list(masks.shape)}"
        elif (row := first_unsound(probabilities, masks)) == ALL_SOUND:
            return probabilities
        elif not np.isfinite(probabilities[row]).all():
            fault = "NaN or infinite probabilities"
        elif probabilities[row][masks[row] == 0].any():
            fault = "weight on illegal actions"
        else:
            fault = "probabilities that are negative or do not add up to 1"
        raise BarahaError(f"bot {self.name!r} is refused: it gave {fault}")
