"""A user's own object: the one place that guesses what it can do, and how to call, seed and copy it."""

import asyncio
import contextlib
import copy
import functools
import hashlib
import inspect
import os
import random
import sys
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, is_dataclass
from types import BuiltinFunctionType, FunctionType, UnionType
from typing import Any, Self

import numpy as np

from baraha.bots.bot import Bot
from baraha.bots.context import BotFaultError, GaveUpError, NoActionError
from baraha.engine.chance import derive_seed
from baraha.engine.setup import Setup
from baraha.errors import ActionTextError, BarahaError

# `copy.deepcopy` never copies these, so nothing inside them needs finding.
_ATOMIC = (type(None), int, float, complex, str, bytes, range, type, FunctionType, BuiltinFunctionType, Setup)
_SEEDS = 2**32  # The most that every library takes.
_BLOCKING_CALLS = 1024  # more than an arena has threads


@dataclass
class Parts:
    """What an object is made of, as far as a deep copy would go."""

    generators: list[Any] = field(default_factory=list)  # of Python, NumPy and torch
    bots: list[Bot] = field(default_factory=list)
    uncopyable: list[Any] = field(default_factory=list)  # such as a lock, an open file or an ONNX session
    size: int = 0  # in bytes, roughly


class UserObject:
    """An object that has `act`, and perhaps `act_batch`, `probabilities`, `reset` and `seed`.

    Args:
        name: What errors call it.
        look_inside: Whether to search it for random generators. If not, it is taken to have none.
    """

    def __init__(self, target: Any, name: str, look_inside: bool = True) -> None:
        self.target = target
        self.name = name
        self._look_inside = look_inside

    def has(self, method: str) -> bool:
        return callable(getattr(self.target, method, None))

    def parameter(self, method: str, name: str) -> inspect.Parameter | None:
        """The parameter of that name, if the method has one."""
        function: Any = getattr(self.target, method, None)
        owner = getattr(function, "__self__", None)
        if isinstance(owner, Bot) and not owner.reads_history:
            return None  # The method is that of one of our bots, which all accept a history, and few read it.
        with contextlib.suppress(TypeError, ValueError):  # A compiled function may have no signature.
            return inspect.signature(function).parameters.get(name)
        return None

    def call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        """Call a method, and wait for it if it is `async`. Its errors become `BotFaultError`s that name the bot."""
        try:
            result = getattr(self.target, method)(*arguments, **keywords)
            return wait_for(result) if inspect.isawaitable(result) else result
        except (ActionTextError, NoActionError) as error:
            kind = GaveUpError if isinstance(error, GaveUpError) else NoActionError
            raise kind(f"bot {self.name!r} gave no action: {error}") from error
        except (Exception, SystemExit) as error:
            raise BotFaultError(f"bot {self.name!r} raised {type(error).__name__}: {error}") from error

    # Its own randomness

    @functools.cached_property
    def parts(self) -> Parts:
        return _find_parts(self.target) if self._look_inside else Parts()

    @functools.cached_property
    def is_random(self) -> bool:
        """Whether `seed` has anything to seed."""
        holds_random_bot = any(bot.has_memory or not bot.deterministic for bot in self.parts.bots)
        return self.has("seed") or bool(self.parts.generators) or holds_random_bot

    def seed(self, seed: int) -> None:
        """Seed the generators and the bots that it holds, and then call its own `seed`."""
        for number, generator in enumerate([*self.parts.generators, *self.parts.bots]):
            _reseed(generator, derive_seed(seed, number) % _SEEDS)
        if self.has("seed"):
            self.call("seed", seed % _SEEDS)

    # Copies

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """What cannot be copied is shared."""
        memo.update({id(part): part for part in _find_parts(self.target).uncopyable})
        try:
            twin = type(self)(copy.deepcopy(self.target, memo), self.name, self._look_inside)
        except Exception as error:
            raise BarahaError(f"bot {self.name!r} cannot be copied ({error}); give it a __deepcopy__") from error
        # Every copy lists the same generators in the same order, so that a seed means the same to all of them.
        generators = [memo[id(generator)] for generator in self.parts.generators if id(generator) in memo]
        bots = [memo[id(bot)] for bot in self.parts.bots if id(bot) in memo]
        twin.parts = Parts(generators, bots, size=self.parts.size)
        return twin

    def describe(self) -> str:
        """What stays the same when a program makes the object again.

        That is its `identity`, if it has such a text. Otherwise it is its class, the plain fields of a frozen
        dataclass, and the bots that it holds. Other attributes are left out: a setting cannot be told from a counter.
        """
        kind = f"{type(self.target).__module__}.{type(self.target).__qualname__}"
        declared = getattr(self.target, "identity", None)
        if isinstance(declared, str):
            return f"{kind} {declared}"
        details = sorted({f"holding ({bot.identity})" for bot in self.parts.bots})
        if is_dataclass(self.target) and self.target.__dataclass_params__.frozen:  # type: ignore[union-attr]
            values = {name: getattr(self.target, name, None) for name in self.target.__dataclass_fields__}
            details += describe_settings(values, int | float | str)
        return " ".join([kind, *details])


def describe_settings(values: Mapping[str, Any], kinds: type | UnionType) -> list[str]:
    """The values of these kinds, for an identity. Results store it, and a text may be a secret key, so it is hashed."""

    def shown(value: object) -> str:
        if isinstance(value, str):
            return f"sha256:{hashlib.sha256(value.encode(errors='surrogatepass')).hexdigest()[:12]}"
        return repr(value)

    return [f"{name}={shown(value)}" for name, value in values.items() if isinstance(value, kinds)]


def _find_parts(root: Any) -> Parts:
    parts = Parts()
    seen = {id(root): root}  # Holding each part keeps its id from being used again.
    unvisited = [root]
    while unvisited:
        part = unvisited.pop()
        parts.size += part.nbytes if _is_array(part) else sys.getsizeof(part)
        if isinstance(part, Bot):
            parts.bots.append(part)
        elif _is_generator(part):
            parts.generators.append(part)
        elif part is root or not hasattr(type(part), "__deepcopy__"):
            try:
                contents = list(_contents(part))
            except Exception:  # Each library refuses to be copied in its own way.
                if not hasattr(type(part), "__deepcopy__"):
                    parts.uncopyable.append(part)
                continue
            for inner in contents:
                if not isinstance(inner, _ATOMIC) and id(inner) not in seen:
                    seen[id(inner)] = inner
                    unvisited.append(inner)
    return parts


def _contents(part: Any) -> Iterable[Any]:
    """The objects that `copy.deepcopy` would build a copy of this one from."""
    if type(part) is dict:
        return [*part, *part.values()]
    if type(part) in (list, tuple, set, frozenset):
        return part
    recipe = part.__reduce_ex__(4)  # a global's name, or (constructor, arguments, state, list items, dict items)
    if isinstance(recipe, str):
        return []
    return [list(piece) if isinstance(piece, Iterator) else piece for piece in recipe[1:]]


def _is_array(part: Any) -> bool:
    return isinstance(part, np.ndarray | getattr(sys.modules.get("torch"), "Tensor", np.ndarray))


def _is_generator(part: Any) -> bool:
    of_torch = getattr(sys.modules.get("torch"), "Generator", ())  # This package never imports torch itself.
    kinds = (np.random.Generator, np.random.RandomState, random.Random, of_torch)
    return isinstance(part, kinds) and not isinstance(part, random.SystemRandom)


def _reseed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    elif hasattr(generator, "manual_seed"):
        generator.manual_seed(seed)
    else:
        generator.seed(seed)


# Async methods

_starting_loop = threading.Lock()


@functools.cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One loop for all bots of a process, since an async client's connections belong to the loop that opened them.

    It has a thread of its own, so it also works where the caller is inside a loop, as in a notebook.
    """
    loop = asyncio.new_event_loop()
    # A loop's own pool would let only a few calls of `asyncio.to_thread` wait at once. Threads start when needed.
    loop.set_default_executor(ThreadPoolExecutor(_BLOCKING_CALLS))
    threading.Thread(target=loop.run_forever, name="baraha-async", daemon=True).start()
    return loop


def wait_for(awaitable: Awaitable[Any]) -> Any:
    async def outcome() -> Callable[[], Any]:
        try:
            result = await awaitable
        except (SystemExit, KeyboardInterrupt) as error:  # These two would end the loop, so the caller raises them.
            return functools.partial(_raise, error)
        return lambda: result

    with _starting_loop:
        loop = _event_loop(os.getpid())
    future = asyncio.run_coroutine_threadsafe(outcome(), loop)
    try:
        return future.result()()
    finally:
        future.cancel()  # after Ctrl-C


def _raise(error: BaseException) -> None:
    raise error
