"""A user's own object as a bot: asking it, copying it, and giving each copy chance of its own."""

import contextlib
import copy
import gc
import inspect
import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, Self

import numpy as np

from baraha.arguments import whole_number
from baraha.bots.bot import Bot, BotFaultError, Player, Refuse
from baraha.engine.chance import derive_seed
from baraha.engine.game import Event
from baraha.engine.kernels import ASK_ALWAYS
from baraha.engine.setup import Setup
from baraha.engine.tables import NO_ACTION, Decisions, Tables
from baraha.errors import ActionTextError, BarahaError

_TABLES_AT_A_TIME = 32
_NEVER_COPIED = (type, ModuleType, FunctionType, BuiltinFunctionType, str, bytes, int, float, np.ndarray, Setup)


class NoActionError(BotFaultError):
    """A bot's answer is no action. Unlike an error of its own, this can be a forfeit."""


class UserBot(Bot):
    """Wraps an object that has `act`, and uses its `act_batch`, `probabilities` and `seed` if it has them."""

    _is_slow = True

    def __init__(self, name: str, setup: Setup, wrapped: Any) -> None:
        super().__init__(name, setup)
        self._wrapped = wrapped
        self._reads_history = takes_history(wrapped.act)
        self._generators: list[Any] | None = None  # found when they are first seeded

    def act(self, observation: Mapping[str, np.ndarray], history: Sequence[Event] | None = None) -> int:
        """The action for one PettingZoo observation. `history` is the seat's, for a bot whose `act` asks for it."""
        observations, masks = self._read_batch(*self._read_one(observation))
        return self._act(observations[0], masks[0], history)

    def probabilities(
        self, observations: np.ndarray, masks: np.ndarray, history: Sequence[Event] | None = None
    ) -> np.ndarray:
        """What the object's own `probabilities` gives, as float32 [B, A]. `history` is passed on, if given."""
        if not hasattr(self._wrapped, "probabilities"):
            return super().probabilities(observations, masks)
        given = {} if history is None else {"history": history}
        return np.asarray(self._call("probabilities", *self._read_batch(observations, masks), **given), np.float32)

    def seed(self, seed: int) -> None:
        """Call the object's own `seed`, if it has one."""
        if callable(getattr(self._wrapped, "seed", None)):
            self._call("seed", seed % 2**32)  # The most that every library takes.

    def _seed_own_chance(self, seed: int) -> None:
        for number, generator in enumerate(self._own_generators()):
            _reseed(generator, derive_seed(seed, number) % 2**32)
        self.seed(seed)

    def _own_generators(self) -> list[Any]:
        if self._generators is None:
            self._generators = generators_in(self._wrapped)
        return self._generators

    def _choose(self, observations: np.ndarray, masks: np.ndarray, noise: np.ndarray) -> np.ndarray:
        if self._reads_history or not hasattr(self._wrapped, "act_batch"):
            return np.array([self._act(*row, None) for row in zip(observations, masks, strict=True)], np.int64)
        actions = np.asarray(self._call("act_batch", observations, masks.copy()))
        if actions.dtype.kind not in "iu" or actions.shape != (len(masks),):
            gave = f"{actions.dtype} {list(actions.shape)}"
            raise BotFaultError(f"bot {self.name!r} gave {gave} from act_batch, not {len(masks)} integers")
        return np.ascontiguousarray(actions, np.int64)

    def _act(self, observation: np.ndarray, mask: np.ndarray, history: Sequence[Event] | None) -> int:
        if self._reads_history and history is None and _needs_history(self._wrapped.act):
            raise BarahaError(f"bot {self.name!r} reads its history; call act(observation, history)")
        given = {} if history is None or not self._reads_history else {"history": history}
        action = self._call("act", {"observation": observation.copy(), "action_mask": mask.copy()}, **given)
        try:
            return whole_number("an action", action, 0, self.game.num_actions - 1)
        except BarahaError as error:
            raise NoActionError(f"bot {self.name!r} gave no action: {error}") from None

    def _call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        try:
            return getattr(self._wrapped, method)(*arguments, **keywords)
        except ActionTextError as error:
            raise NoActionError(f"bot {self.name!r} gave no action: {error}") from error
        except (Exception, SystemExit) as error:
            raise BotFaultError(f"bot {self.name!r} raised {type(error).__name__}: {error}") from error

    def _player(self, tables: Tables, refuse: Refuse) -> Player:
        return _Itself(self, tables, refuse)

    def _own_copy(self) -> Self:
        return copy.deepcopy(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """What cannot be copied, such as a lock, an open file or an ONNX session, is shared."""
        memo.update({id(part): part for part in _parts(self._wrapped) if not can_be_copied(part)})
        try:
            twin = type(self)(self.name, self._setup, copy.deepcopy(self._wrapped, memo))
        except Exception as error:
            raise BarahaError(f"bot {self.name!r} cannot be copied ({error}); give it a __deepcopy__") from error
        # In the same order in every copy, so that each gets the same seed.
        twin._generators = [memo[id(each)] for each in self._own_generators() if id(each) in memo]
        return twin


class UserBotWithMemory(UserBot):
    """Wraps an object that also has `reset`. Where it is seated, copies of it play, each used for hand after hand."""

    def __init__(self, name: str, setup: Setup, wrapped: Any) -> None:
        super().__init__(name, setup, wrapped)
        self._idle: list[UserBotWithMemory] = []
        self._newest: UserBotWithMemory | None = None

    def reset(self) -> None:
        """Begin a hand."""
        self._call("reset")

    def _at(self, setup: Setup) -> Self:
        return type(self)(self.name, setup, self._wrapped)

    def _seed_own_chance(self, seed: int) -> None:
        """Each copy is seeded as it begins a hand."""

    def _player(self, tables: Tables, refuse: Refuse) -> Player:
        return _Copies(self, tables, refuse)

    def _begin_hand(self, seed: int) -> "UserBotWithMemory":
        if self._idle:
            bot = self._idle.pop()
        else:  # From a copy that has been reset, so that chance which cannot be seeded has at least moved on.
            bot = self._newest = copy.deepcopy(self._newest or self)
        UserBot._seed_own_chance(bot, seed)
        bot.reset()
        return bot


class _Itself(Player):
    bot: UserBot
    way = (ASK_ALWAYS, False)

    def __init__(self, bot: UserBot, tables: Tables, refuse: Refuse) -> None:
        super().__init__(bot)
        self._tables, self._refuse = tables, refuse

    def decide(self, decisions: Decisions) -> np.ndarray:
        if self.bot._reads_history or not hasattr(self.bot._wrapped, "act_batch"):
            return self._one_by_one(decisions)
        try:
            return super().decide(decisions)
        except NoActionError:
            return self._one_by_one(decisions)
        except BotFaultError as error:
            error.rows = decisions.row.tolist()
            for index, row in enumerate(error.rows):  # Ask again, to find a table that it fails at.
                try:
                    super().decide(decisions.only([index]))
                except BotFaultError as narrowed:
                    narrowed.rows = [row]
                    raise
            raise

    def _one_by_one(self, decisions: Decisions) -> np.ndarray:
        actions = np.full(len(decisions.row), NO_ACTION)
        for index, (row, seat) in enumerate(zip(decisions.row.tolist(), decisions.seat.tolist(), strict=True)):
            try:
                bot = self._bot_at(row, seat, decisions.noise[index])
                history = self._tables.events(row, seat) if bot._reads_history else None
                actions[index] = bot._act(decisions.observation[index], decisions.mask[index], history)
            except BotFaultError as error:
                error.rows = [row]
                if not isinstance(error, NoActionError):
                    raise
                self._refuse(row, seat, error)
        return actions

    def _bot_at(self, row: int, seat: int, noise: np.uint64) -> UserBot:
        return self.bot


class _Copies(_Itself):
    bot: UserBotWithMemory

    def __init__(self, bot: UserBotWithMemory, tables: Tables, refuse: Refuse) -> None:
        super().__init__(bot, tables, refuse)
        self._playing: dict[int, dict[int, UserBotWithMemory]] = {}  # by table and seat
        # Copies would all draw alike from chance that cannot be seeded, so then one copy plays hand after hand.
        seedable = callable(getattr(bot._wrapped, "seed", None)) or not all(
            isinstance(each, Bot) for each in bot._own_generators()
        )
        self.most_tables = _TABLES_AT_A_TIME if seedable else 1

    def decide(self, decisions: Decisions) -> np.ndarray:
        return self._one_by_one(decisions)

    def forget(self, rows: np.ndarray) -> None:
        for row in rows.tolist() if self._playing else ():
            self.bot._idle += self._playing.pop(row, {}).values()

    def _bot_at(self, row: int, seat: int, noise: np.uint64) -> UserBot:
        seats = self._playing.setdefault(row, {})
        if seat not in seats:
            seats[seat] = self.bot._begin_hand(int(noise))
        return seats[seat]


def takes_history(method: Callable[..., Any]) -> bool:
    with contextlib.suppress(TypeError, ValueError):  # Compiled functions may have no signature.
        return "history" in inspect.signature(method).parameters
    return False


def _needs_history(method: Callable[..., Any]) -> bool:
    return inspect.signature(method).parameters["history"].default is inspect.Parameter.empty


def generators_in(root: Any) -> list[Any]:
    """The random generators of Python, NumPy and torch that an object holds, and its bots of ours."""
    return [part for part in _parts(root) if is_generator(part)]


def is_generator(part: Any) -> bool:
    of_torch = getattr(sys.modules.get("torch"), "Generator", ())
    kinds = (np.random.Generator, np.random.RandomState, random.Random, Bot, of_torch)
    return isinstance(part, kinds) and not isinstance(part, random.SystemRandom)


def _reseed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        (generator.manual_seed if hasattr(generator, "manual_seed") else generator.seed)(seed)


def _parts(root: Any) -> Iterator[Any]:
    """Every object that a deep copy would meet."""
    seen, left = {id(root): root}, [root]
    while left:
        yield (part := left.pop())
        if not (is_generator(part) or hasattr(part, "__deepcopy__")) or part is root:
            for inner in gc.get_referents(part) if can_be_copied(part) else ():
                if not isinstance(inner, _NEVER_COPIED) and id(inner) not in seen:
                    seen[id(inner)] = inner
                    left.append(inner)


def can_be_copied(part: Any) -> bool:
    if isinstance(part, dict | list | tuple | set) or hasattr(part, "__deepcopy__"):
        return True
    try:
        part.__reduce_ex__(4)
    except Exception:  # Each library refuses in its own way.
        return False
    return True
