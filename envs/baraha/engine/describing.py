"""Observations, states and actions in words and in named fields, for environments and batches alike."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from baraha.engine.setup import Setup
from baraha.errors import BarahaError, WrongTypeError


class Describing:
    _setup: Setup

    def describe_observation(self, observation: Any) -> str:
        """What one observation says, in words. It may be the flat array or PettingZoo's dict."""
        return self._in_words(self._setup.game.words.observation, observation)

    def describe_action(self, action: Any, observation: Any) -> str:
        """What an action, legal or not, would do for the seat that has this observation."""
        number, words = self._setup.read_action(action), self._setup.game.words
        return self._in_words(lambda values, faces: words.action(number, values, faces), observation)

    def split_observation(self, observation: Any) -> dict[str, np.ndarray]:
        """A copy of each field by name, from one observation or any batch of them, flat or in PettingZoo's dict."""
        return self._setup.game.observation.split(_flat(observation))

    def split_state(self, state: Any) -> dict[str, np.ndarray]:
        """A copy of each field by name, from one result of `state()` or any batch of them."""
        return self._setup.game.state.split(_numbers("a state", state))

    @property
    def _faces(self) -> Sequence[int]:
        return self._setup.faces

    def _in_words(self, tell: Callable[[np.ndarray, Sequence[int]], str], observation: Any) -> str:
        game, values = self._setup.game, _flat(observation)
        if values.shape != (game.observation.size,):
            raise BarahaError(
                f"one observation of {game.name} has shape ({game.observation.size},), not {values.shape}"
            )
        foreign = BarahaError(f"these values are not an observation of {game.name} with {self._setup.players} players")
        if not ((values >= 0) & (values <= game.observation.high) & (values == values.round())).all():
            raise foreign
        try:
            return tell(values.astype(np.int8), self._faces)
        except (IndexError, ValueError) as error:  # Each value is in range, but they do not fit together.
            raise foreign from error


def _flat(observation: Any) -> np.ndarray:
    if isinstance(observation, Mapping):
        if "observation" not in observation:
            raise BarahaError(f"expected a dict with the key 'observation', not one with {list(observation)}")
        observation = observation["observation"]
    return _numbers("an observation", observation)


def _numbers(name: str, given: Any) -> np.ndarray:
    try:
        values = np.array(given)  # A copy, since a scalar field is split off as a view.
    except ValueError:  # Rows of unequal lengths, such as the whole result of a reset.
        values = np.asarray(None)
    if values.dtype.kind not in "iuf":
        raise WrongTypeError(f"{name} must be an array of numbers, not this {type(given).__name__}")
    return values
