"""Who the learner plays: itself, its past selves, or fixed bots."""

import copy
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from torch import nn

from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.bots.seating import Player
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha_training.devices import check_memory
from baraha_training.networks.bot import TorchBot

SELF, PAST, MIXED = "self", "past", "mixed"
# A line-up gives each seat a number: these two, and then one for each bot at each table size.
LEARNER, _PAST_SELF = 0, 1
_MOST_BOTS = 126  # A line-up holds int8.


class Opponents:
    """`weights` says how often each kind of table is played.

    At a "self" table the learner holds every seat. At a "past" one it holds about half, and a past self the others.
    At a bot's table it holds one. At a "mixed" one, each seat but one goes to any of the other kinds that are named.
    A key such as "greedy@3" replaces that kind's weight at tables of three.

    With `first_weights`, the odds go linearly from those to `weights`, over the first `span` of the budget.

    Attributes:
        bots: The fixed bots, by their spec and table size.
    """

    def __init__(
        self,
        setups: Sequence[Setup],
        weights: Mapping[str, float],
        pool_size: int,
        objects: Mapping[str, Any],
        first_weights: Mapping[str, float] | None = None,
        span: float = 1.0,
    ) -> None:
        setup_by_size = {setup.players: setup for setup in setups}
        last = _weights_by_size(weights, set(setup_by_size))
        first = _weights_by_size(first_weights or weights, set(setup_by_size))
        self.bots: dict[tuple[str, int], Bot] = {}
        self._kinds = list(dict.fromkeys(kind for named in (*last.values(), *first.values()) for kind in named))
        # All are indexed by table size and kind: the cumulative probability of that kind, and its number in a line-up.
        self._first_cumulative, self._last_cumulative = _cumulative(first, self._kinds), _cumulative(last, self._kinds)
        self._cumulative = self._first_cumulative
        self._numbers = np.full(self._cumulative.shape, LEARNER)
        for size in last:
            named = last[size] | first[size]
            for index, kind in enumerate(self._kinds):
                if kind == PAST:
                    self._numbers[size, index] = _PAST_SELF
                elif kind not in (SELF, MIXED) and (kind in named or MIXED in named):
                    self._numbers[size, index] = self.next_number()
                    self.bots[kind, size] = load_opponent(kind, setup_by_size[size], objects)

        self._span = span
        self._setup = setups[0]
        self._pool_size = pool_size
        self._pool: list[dict[str, Any]] = []
        self._past_self: nn.Module | None = None

    @property
    def has_past(self) -> bool:
        return PAST in self._kinds

    @property
    def read_history(self) -> bool:
        return any(bot.reads_history for bot in self.bots.values())

    def next_number(self) -> int:
        """The number in a line-up of whoever comes after `bots`."""
        if len(self.bots) == _MOST_BOTS:
            raise BarahaError(f"opponents may name {_MOST_BOTS} bots, counted once for each table size; use a mixture")
        return _PAST_SELF + len(self.bots) + 1

    def remember(self, policy: nn.Module, progress: float, seed: int) -> None:
        """Set this update's odds and draw its past self. Keep a copy of the policy at even steps through the run."""
        change = self._last_cumulative - self._first_cumulative
        self._cumulative = self._first_cumulative + min(1, progress / self._span) * change
        if not self.has_past:
            return
        if self._past_self is None:
            size = sum(weight.nbytes for weight in policy.state_dict().values())
            check_memory(2 * size * self._pool_size, "the pool of past selves", "lower pool_size or width")
            self._past_self = copy.deepcopy(policy).eval()
        if len(self._pool) <= progress * self._pool_size:
            self._pool.append(copy.deepcopy(policy.state_dict()))
        # Only the newer half of the pool plays, since the first selves are soon too weak to teach anything.
        drawn = np.random.default_rng(seed).integers(len(self._pool) // 2, len(self._pool))
        self._past_self.load_state_dict(self._pool[drawn])

    def lineup(self, sizes: np.ndarray, seed: int) -> np.ndarray:
        """For tables of these sizes, int64 [T, seats]: the index in `players` of whoever holds each seat."""
        tables, shape = len(sizes), (len(sizes), sizes.max())
        if self._kinds == [SELF]:
            return np.full(shape, LEARNER)
        generator = np.random.default_rng(seed)
        kinds = np.array(self._kinds)
        table_kind = (self._cumulative[sizes] <= generator.random((tables, 1))).sum(axis=1, keepdims=True)
        any_kind = generator.choice(np.flatnonzero(kinds != MIXED), shape)
        seat_kind = np.where(kinds[table_kind] == MIXED, any_kind, table_kind)
        lineup = self._numbers[sizes[:, None], seat_kind]
        lineup[(kinds[table_kind] == PAST) & (generator.random(shape) < 0.5)] = LEARNER
        lineup[np.arange(tables), generator.integers(sizes)] = LEARNER
        return lineup

    def players(self, learner: Bot | Player) -> list[Bot | Player]:
        """Those that a line-up numbers. Before the first update there is no past, and the learner stands in for it."""
        past = learner if self._past_self is None else TorchBot(PAST, self._setup, self._past_self)
        return [learner, past, *self.bots.values()]

    def outcomes(self, rewards: np.ndarray, lineup: np.ndarray) -> np.ndarray:
        """What the learner's seats are to maximise, [T, seats], given the rewards of hands with this line-up."""
        return rewards

    def state_dict(self) -> dict[str, Any]:
        return {"pool": self._pool}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._pool = state["pool"]


def load_opponent(spec: str, setup: Setup, objects: Mapping[str, Any]) -> Bot:
    """The bot that a recipe names, which may be one of the `objects` that its caller gave."""
    if re.fullmatch(r"<\w+ object \d+>", spec) and spec not in objects:
        raise BarahaError(f"the opponent {spec} was given from Python, and no file holds it; give it again")
    given = objects.get(spec, spec)
    if isinstance(given, nn.Module) and not hasattr(given, "act"):
        return TorchBot(type(given).__name__, setup, given)
    return make_bot(given, setup, imports=True)


def _cumulative(weights_by_size: Mapping[int, Mapping[str, float]], kinds: Sequence[str]) -> np.ndarray:
    """[table size, kind]: the probability of that kind or an earlier one."""
    cumulative = np.zeros((max(weights_by_size) + 1, len(kinds)))
    for size, named in weights_by_size.items():
        totals = np.cumsum([named.get(kind, 0.0) for kind in kinds])
        cumulative[size] = totals / totals[-1]
    return cumulative


def _weights_by_size(weights: Mapping[str, float], sizes: set[int]) -> dict[int, dict[str, float]]:
    """For each table size, the kinds that have some weight."""
    by_size: dict[int, dict[str, float]] = {size: {} for size in sorted(sizes)}
    for key, weight in weights.items():
        sized = re.fullmatch(r"(.+)@([0-9]{1,2})", key)
        kind = sized[1] if sized else key
        if kind.lower() in (SELF, PAST, MIXED):
            kind = kind.lower()
        if not sized:
            for named in by_size.values():
                named.setdefault(kind, weight)
        elif int(sized[2]) in by_size:
            by_size[int(sized[2])][kind] = weight
        else:
            raise BarahaError(f"opponents has a weight for {key!r}, and the run has no table of {sized[2]}")
    by_size = {size: {kind: weight for kind, weight in named.items() if weight} for size, named in by_size.items()}
    if not all(set(named) - {MIXED} for named in by_size.values()):
        raise BarahaError("opponents must give some weight to self, past or a bot, as in {self = 3, greedy = 1}")
    return by_size
