"""What every bot offers. A bot sees only what its seat knows, so it cannot cheat."""

import contextlib
import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from baraha.engine.chance import STRIDE, derive_seed, scramble, uniform
from baraha.engine.compiling import kernel, rule
from baraha.engine.kernels import ASK_IF_FREE
from baraha.engine.setup import Setup
from baraha.engine.tables import NO_ACTION, Decisions, Tables
from baraha.errors import BarahaError, WrongTypeError

ALL_SOUND = -1
# Told the table, the seat and the cause when a bot's answer is no action. It raises, unless the hand is forfeited.
Refuse = Callable[[int, int, "BotFaultError"], None]


class BotFaultError(BarahaError):
    """A bot raised, or gave no legal action, at one of the tables `rows`."""

    def __init__(self, message: str, rows: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.rows = rows


class Bot(ABC):
    """A player of one game. `name` is what results call it, and `game` is its `Game`."""

    _is_slow = False  # A search, or a user's own code, may take any time.
    _reads_history = False
    _deterministic = False

    def __init__(self, name: str, setup: Setup, seed: int = 0) -> None:
        self.name = name
        self.game = setup.game
        self._setup = setup
        Bot.seed(self, seed)

    def act(self, observation: Mapping[str, np.ndarray]) -> int:
        """The action for one PettingZoo observation: a dict of `observation` [D] and `action_mask` [A]."""
        return int(self.act_batch(*self._read_one(observation))[0])

    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """An action for each row of `observations` int8 [B, D] and `masks` int8 [B, A], as int64 [B]."""
        observations, masks = self._read_batch(observations, masks)
        return self._choose(observations, masks, self._draw_noise(len(masks)))

    def probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The chance of each action, as float32 [B, A]. A bot that only acts raises `BarahaError`."""
        raise BarahaError(f"bot {self.name!r} only acts, and gives no probabilities")

    def seed(self, seed: int) -> None:
        """Start the random choices of `act` and `act_batch` afresh."""
        self._stream = np.array([derive_seed(seed, "bot")], np.uint64)

    @abstractmethod
    def _choose(self, observations: np.ndarray, masks: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """`act_batch` for input that is already checked, with uint64 random bits for each row."""

    def _at(self, setup: Setup) -> Self:
        """This bot for another table of its game. It warns or raises if it was not made for that."""
        moved = copy.copy(self)
        moved._setup, moved._stream = setup, self._stream.copy()
        return moved

    def _player(self, tables: Tables, refuse: Refuse) -> "Player":
        return Player(self)

    def _own_copy(self) -> Self:
        """For a thread of its own."""
        return self

    def _seed_own_chance(self, seed: int) -> None:  # noqa: B027
        """Seed any chance that does not come from `Decisions.noise`."""

    def _draw_noise(self, count: int) -> np.ndarray:
        noise = np.empty(count, np.uint64)
        _fill_noise(self._stream, noise)
        return noise

    def _read_one(self, observation: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        try:
            values, mask = observation["observation"], observation["action_mask"]
        except (KeyError, IndexError, TypeError):
            raise WrongTypeError("a bot acts on a dict with the keys 'observation' and 'action_mask'") from None
        return np.asarray(values)[None], np.asarray(mask)[None]

    def _read_batch(self, observations: Any, masks: Any) -> tuple[np.ndarray, np.ndarray]:
        observations, masks = _as_int8("observations", observations), _as_int8("masks", masks)
        size, actions = self.game.observation.size, self.game.num_actions
        if observations.shape[1:] != (size,) or masks.shape != (len(observations), actions):
            raise BarahaError(
                f"a {self.game.name} bot takes observations [B, {size}] and masks [B, {actions}], "
                f"not {list(observations.shape)} and {list(masks.shape)}"
            )
        if (row := _first_empty(masks)) != ALL_SOUND:
            raise BarahaError(f"the action mask in row {row} is empty, so there is no action to choose")
        return observations, masks

    def _check_probabilities(self, probabilities: np.ndarray, masks: np.ndarray) -> np.ndarray:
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

    def __repr__(self) -> str:
        return f"<{self.game.id} bot {self.name!r}>"


class Player:
    """A bot at the tables of one `Seating`, with whatever it remembers there. This one remembers nothing."""

    way: tuple[int, bool] = (ASK_IF_FREE, False)  # see `kernels.play_compiled`
    most_tables: int | None = None  # at a time, where whole hands are played

    def __init__(self, bot: Bot) -> None:
        self.bot = bot

    def decide(self, decisions: Decisions) -> np.ndarray:
        """int64 [B]."""
        return self.bot._choose(decisions.observation, decisions.mask, decisions.noise)

    def forget(self, rows: np.ndarray) -> None:
        """The hands at these tables are over."""


class PolicyBot(Bot):
    """A bot that samples from probabilities, or takes the likeliest action if `deterministic`."""

    def __init__(self, name: str, setup: Setup, seed: int = 0, deterministic: bool = False) -> None:
        super().__init__(name, setup, seed)
        self._deterministic = deterministic

    def probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The chance of each action for `observations` int8 [B, D] and `masks` int8 [B, A], as float32 [B, A]."""
        observations, masks = self._read_batch(observations, masks)
        return self._check_probabilities(self._probabilities(observations, masks), masks)

    @abstractmethod
    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """float32 [B, A]."""

    def _choose(self, observations: np.ndarray, masks: np.ndarray, noise: np.ndarray) -> np.ndarray:
        probabilities = self._check_probabilities(self._probabilities(observations, masks), masks)
        return sample(probabilities, noise, self._deterministic)


def sample(probabilities: np.ndarray, noise: np.ndarray, deterministic: bool = False) -> np.ndarray:
    """An index for each row of `probabilities`, as int64 [B]."""
    actions = np.empty(len(noise), np.int64)
    _pick_each(probabilities, deterministic, noise, actions)
    return actions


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


@rule
def _is_sound(probabilities: np.ndarray, mask: np.ndarray) -> bool:
    # In millionths, because a sum of integers may be taken in any order, and so many at a time.
    total, faults = 0, 0
    for action in range(len(mask)):
        chance = probabilities[action]
        sound = (chance >= 0) & (chance <= 2 * (mask[action] != 0))
        faults += not sound
        total += int(chance * np.float32(1e6)) if sound else 0
    return faults == 0 and abs(total - 1_000_000) <= 10_000


@rule
def _pick(probabilities: np.ndarray, deterministic: bool, noise: Any) -> int:
    """Never an action whose probability is 0."""
    left, best, picked = uniform(noise), 0.0, 0
    for action in range(len(probabilities)):
        chance = probabilities[action]
        if chance > best:
            picked = action
            if deterministic:
                best = chance
            elif (left := left - chance) <= 0:
                break
    return picked


@rule
def _next_noise(stream: np.ndarray) -> Any:
    stream[0] += STRIDE
    return scramble(stream[0])


@kernel
def _fill_noise(stream: np.ndarray, noise: np.ndarray) -> None:
    for row in range(len(noise)):
        noise[row] = _next_noise(stream)


@kernel
def _first_empty(masks: np.ndarray) -> int:
    for row in range(len(masks)):
        allowed = np.int8(0)
        for action in range(masks.shape[1]):
            allowed |= masks[row, action]
        if not allowed:
            return row
    return ALL_SOUND


@kernel
def first_unsound(probabilities: np.ndarray, masks: np.ndarray) -> int:
    """The first row that is no distribution over its legal actions."""
    for row in range(len(masks)):
        if not _is_sound(probabilities[row], masks[row]):
            return row
    return ALL_SOUND


@kernel
def _pick_each(probabilities: np.ndarray, deterministic: bool, noise: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(actions)):
        actions[row] = _pick(probabilities[row], deterministic, noise[row])


@kernel
def pick_if_sound(probabilities: np.ndarray, mask: np.ndarray, deterministic: bool, stream: np.ndarray) -> int:
    """`first_unsound` and `sample` for a single decision, in one call."""
    return _pick(probabilities, deterministic, _next_noise(stream)) if _is_sound(probabilities, mask) else NO_ACTION
