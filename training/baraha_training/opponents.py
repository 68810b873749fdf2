"""Who the learner plays: itself, its past selves, or fixed bots."""

import copy
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from torch import nn

from baraha.bots.loading import make_typed_bot
from baraha.bots.player import Player
from baraha.engine.chance import derive_seed
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha_training.network_bot import NetworkBot

SELF, PAST, MIXED = "self", "past", "mixed"


class Opponents:
    """`weights` says how often each kind of table is played.

    At a "self" table the learner holds every seat. At a "past" one it holds about half, and a past self the others.
    At a bot's table it holds one. At a "mixed" one, each seat but one goes to any of the others that are named.
    A key such as "greedy@3" replaces that kind's weight at tables of three.
    """

    def __init__(self, setups: Sequence[Setup], weights: Mapping[str, float], pool_size: int) -> None:
        by_size = _weights_by_size(weights, {setup.players for setup in setups})
        self._kinds = list(dict.fromkeys(kind for named in by_size.values() for kind in named))
        self._odds = np.zeros((max(by_size) + 1, len(self._kinds)))  # cumulative, by table size
        for size, named in by_size.items():
            totals = np.cumsum([named.get(kind, 0.0) for kind in self._kinds])
            self._odds[size] = totals / totals[-1]
        self._game = setups[0].game
        self._bots = {kind: make_typed_bot(kind, setups[0]) for kind in self._kinds if kind not in (SELF, PAST, MIXED)}
        self._pool_size = pool_size
        self._pool: list[dict[str, Any]] = []
        self._past_self: nn.Module | None = None

    def remember(self, policy: nn.Module, progress: float) -> None:
        """Keep a copy of the policy at even steps through the run."""
        if PAST in self._kinds:
            self._past_self = self._past_self or copy.deepcopy(policy)
            if len(self._pool) <= progress * self._pool_size:
                self._pool.append(copy.deepcopy(policy.state_dict()))

    def seat(self, sizes: np.ndarray, seed: int) -> tuple[np.ndarray, list[Player]]:
        """For tables of these sizes, the learner's set of seats at each, and the players who hold the rest."""
        random = np.random.default_rng(seed)
        seats = np.arange(sizes.max())
        shape = (len(sizes), len(seats))
        kinds = np.array(self._kinds, object)
        drawn = (self._odds[sizes] <= random.random((len(sizes), 1))).sum(axis=1)
        holder = np.repeat(kinds[drawn, None], len(seats), axis=1)
        holder[(holder == PAST) & (random.random(shape) < 0.5)] = SELF
        holder = np.where(holder == MIXED, random.choice(kinds[kinds != MIXED], shape), holder)
        holder[np.arange(len(sizes)), random.integers(sizes)] = SELF

        def held_by(kind: str) -> np.ndarray:
            return (((holder == kind) & (seats < sizes[:, None])) << seats).sum(axis=1)

        bots = dict(self._bots)
        if self._past_self is not None:
            # The newer half of the pool: the first selves are soon too weak to teach anything.
            self._past_self.load_state_dict(self._pool[random.integers(len(self._pool) // 2, len(self._pool))])
            bots[PAST] = NetworkBot(PAST, self._game, self._past_self, 0)
        for index, bot in enumerate(bots.values()):
            bot.seed(derive_seed(seed, index))
        return held_by(SELF), [Player(bot, held_by(kind)) for kind, bot in bots.items()]

    def state_dict(self) -> dict[str, Any]:
        return {"pool": self._pool}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._pool = state["pool"]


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
