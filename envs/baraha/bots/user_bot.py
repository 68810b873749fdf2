"""A user's own object as a bot."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from baraha.bots.bot import Bot
from baraha.engine.checks import whole_number
from baraha.engine.game import Game
from baraha.errors import BarahaError


class BotFaultError(BarahaError):
    """A bot raised, or gave something that is no action. `index` is the row of the batch, where that is known."""

    def __init__(self, message: str, index: int | None = None) -> None:
        super().__init__(message)
        self.index = index


class UserBot(Bot):
    """Wraps an object that has `act`, and uses its `act_batch` and `probabilities` if it has them."""

    def __init__(self, name: str, game: Game, wrapped: Any) -> None:
        super().__init__(name, game)
        self._wrapped = wrapped

    def act(self, observation: Mapping[str, np.ndarray]) -> int:
        observations, masks = self._read_one(observation)
        return self._act_on_row(observations, masks, 0)

    def probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        if not hasattr(self._wrapped, "probabilities"):
            return super().probabilities(observations, masks)
        return np.asarray(self._wrapped.probabilities(*self._read_batch(observations, masks)), np.float32)

    def _choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        if not hasattr(self._wrapped, "act_batch"):
            return np.array([self._act_on_row(observations, masks, row) for row in range(len(masks))], np.int64)
        try:
            actions = np.asarray(self._wrapped.act_batch(observations, masks))
        except Exception as error:
            raise self._raised(error, None) from error
        if actions.dtype.kind not in "iu" or actions.shape != (len(masks),):
            gave = f"{actions.dtype} {list(actions.shape)}"
            raise BotFaultError(f"bot {self.name!r} gave {gave} from act_batch, not {len(masks)} integers")
        return np.ascontiguousarray(actions, np.int64)

    def _act_on_row(self, observations: np.ndarray, masks: np.ndarray, row: int) -> int:
        try:
            action = self._wrapped.act({"observation": observations[row].copy(), "action_mask": masks[row].copy()})
        except Exception as error:
            raise self._raised(error, row) from error
        try:
            return whole_number("an action", action, 0, self.game.num_actions - 1)
        except BarahaError as error:
            raise BotFaultError(f"bot {self.name!r} gave no action: {error}", row) from None

    def _raised(self, error: Exception, row: int | None) -> BotFaultError:
        return BotFaultError(f"bot {self.name!r} raised {type(error).__name__}: {error}", row)


class UserBotWithMemory(UserBot):
    """Wraps an object that also has `reset`."""

    def reset(self) -> None:
        try:
            self._wrapped.reset()
        except Exception as error:
            raise self._raised(error, None) from error
