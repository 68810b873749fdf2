"""Who the learner plays: itself, its past selves, or fixed bots."""

import copy
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from torch import nn

from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha_training.devices import check_memory
from baraha_training.networks.bot import TorchBot

SELF, PAST, MIXED = "self", "past", "mixed"
LEARNER = 0  # in a line-up
_MOST_BOTS = 126  # A line-up holds int8.


class Opponents:
    """`weights` says how often each kind of table is played.

    At a "self" table the learner holds every seat. At a "past" one it holds about half, and a past self the others.
    At a bot's table it holds one. At a "mixed" one, each seat but one goes to any of the others that are named.
    A key such as "greedy@3" replaces that kind's weight at tables of three.
    """

    def __init__(
        self, setups: Sequence[Setup], weights: Mapping[str, float], pool_size: int, objects: Mapping[str, Any]
    ) -> None:
        self._setup, tables = setups[0], {setup.players: setup for setup in setups}
        by_size = _weights_by_size(weights, set(tables))
        self._kinds = list(dict.fromkeys(kind for named in by_size.values() for kind in named))
        self._odds = np.zeros((max(by_size) + 1, len(self._kinds)))  # cumulative, by table size
        # A line-up numbers the learner, the past self, and then each bot, which is loaded for each table size.
        self._number = np.zeros(self._odds.shape, np.int64)
        self._bots: list[Bot] = []
        for size, named in by_size.items():
            totals = np.cumsum([named.get(kind, 0.0) for kind in self._kinds])
            self._odds[size] = totals / totals[-1]
            for index, kind in enumerate(self._kinds):
                if kind not in (SELF, PAST, MIXED) and (kind in named or MIXED in named):
                    self._bots.append(_opponent(kind, tables[size], objects))
                self._number[size, index] = {SELF: LEARNER, PAST: 1}.get(kind, 1 + len(self._bots))
        if len(self._bots) > _MOST_BOTS:
            raise BarahaError(f"opponents may name {_MOST_BOTS} bots, counted once for each table size; use a mixture")
        self._for_thread = [self._bots]
        self._pool_size = pool_size
        self._pool: list[dict[str, Any]] = []
        self._past_self: nn.Module | None = None

    @property
    def read_history(self) -> bool:
        return any(bot.reads_history for bot in self._bots)

    def remember(self, policy: nn.Module, progress: float, seed: int) -> None:
        """Keep a copy of the policy at even steps through the run, and draw the past self for this update."""
        if PAST not in self._kinds:
            return
        if self._past_self is None:
            size = sum(each.nbytes for each in policy.state_dict().values())
            check_memory(2 * size * self._pool_size, "the pool of past selves", "lower pool_size or width")
            self._past_self = copy.deepcopy(policy)
        if len(self._pool) <= progress * self._pool_size:
            self._pool.append(copy.deepcopy(policy.state_dict()))
        # The newer half of the pool: the first selves are soon too weak to teach anything.
        drawn = np.random.default_rng(seed).integers(len(self._pool) // 2, len(self._pool))
        self._past_self.load_state_dict(self._pool[drawn])

    def lineup(self, sizes: np.ndarray, seed: int) -> np.ndarray:
        """For tables of these sizes, the number of the bot in each seat."""
        shape = (len(sizes), sizes.max())
        if self._kinds == [SELF]:
            return np.full(shape, LEARNER)
        random = np.random.default_rng(seed)
        kinds = np.array(self._kinds)
        drawn = (self._odds[sizes] <= random.random((len(sizes), 1))).sum(axis=1)[:, None]
        anyone = random.choice(np.flatnonzero(kinds != MIXED), shape)
        lineup = self._number[sizes[:, None], np.where((kinds == MIXED)[drawn], anyone, drawn)]
        lineup[(kinds == PAST)[drawn] & (random.random(shape) < 0.5)] = LEARNER
        lineup[np.arange(len(sizes)), random.integers(sizes)] = LEARNER
        return lineup

    def bots(self, learner: Any, thread: int = 0) -> list[Any]:
        """Those that a line-up numbers. Each thread has its own."""
        while len(self._for_thread) <= thread:
            self._for_thread.append([bot.fork(0) for bot in self._bots])
        # Before the first update there is no past, and the learner stands in for it.
        past = learner if self._past_self is None else TorchBot(PAST, self._setup, self._past_self)
        return [learner, past, *self._for_thread[thread]]

    def state_dict(self) -> dict[str, Any]:
        return {"pool": self._pool}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._pool = state["pool"]


def _opponent(spec: str, setup: Setup, objects: Mapping[str, Any]) -> Bot:
    if re.fullmatch(r"<\w+ object \d+>", spec) and spec not in objects:
        raise BarahaError(f"the opponent {spec} was given from Python, and no file holds it; give it again")
    return make_bot(objects.get(spec, spec), setup, imports=True)


def _weights_by_size(weights: Mapping[str, float], sizes: set[int]) -> dict[int, dict[str, float]]:
    """For each table size, the kinds that have some weight."""
    by_size: dict[int, dict[str, float]] = {size: {} for size in sorted(sizes)}
    for key, weight in weights.items():
        sized = re.fullmatch(r"(.+)@([0-9]{1,2})", key)
        kind = sized[1] if sized else key
        kind = kind.lower() if kind.lower() in (SELF, PAST, MIXED) else kind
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
