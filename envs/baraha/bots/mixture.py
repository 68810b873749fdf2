"""A mixture of bots, as population methods need: each seat draws one member for each hand."""

import copy
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from baraha.arguments import real_number
from baraha.bots.bot import Bot, Player, Refuse, sample
from baraha.engine.chance import derive_seed, scramble
from baraha.engine.kernels import ASK_ALWAYS, ASK_IF_FREE
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions, Tables
from baraha.errors import BarahaError, WrongTypeError, quoted

PREFIX = "mixture:"
_UNDRAWN = -1


@dataclass(frozen=True, eq=False)
class Mixture:
    """A spec. If its members are names and paths, its text is a spec too, which a recipe can store."""

    members: tuple[Any, ...]
    weights: tuple[float, ...]

    @property
    def is_text(self) -> bool:
        return all(isinstance(each, str) or (isinstance(each, Mixture) and each.is_text) for each in self.members)

    def __str__(self) -> str:
        names = [str(each) if isinstance(each, str | Mixture) else type(each).__name__ for each in self.members]
        return PREFIX + json.dumps(list(zip(names, self.weights, strict=True)), ensure_ascii=False)

    @classmethod
    def from_text(cls, text: str) -> "Mixture":
        try:
            members, weights = zip(*json.loads(text.strip()[len(PREFIX) :]), strict=True)
        except (TypeError, ValueError, RecursionError):
            example = PREFIX + '[["greedy", 3], ["random", 1]]'
            raise BarahaError(f"a mixture is written as {example}, not {quoted(text)}") from None
        return mixture(members, weights)


def mixture(bots: Sequence[Any], weights: Sequence[float] | None = None) -> Mixture:
    """A spec for a mixture of bots, which serves wherever a bot is named. Each seat draws one member for each hand.

    Args:
        bots: The members: names, bot files, objects with `act`, or other mixtures.
        weights: How often each is drawn, in any unit. By default, equally often.
    """
    if isinstance(bots, str | os.PathLike) or not hasattr(bots, "__iter__"):
        raise WrongTypeError(f"a mixture takes a list of bots, not {quoted(bots)}")
    members = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in bots]
    if weights is not None and (isinstance(weights, str) or not hasattr(weights, "__iter__")):
        raise WrongTypeError(f"a mixture's weights are a list of numbers, not {quoted(weights)}")
    shares = [real_number("a weight", each, 0, 1e12) for each in ([1] * len(members) if weights is None else weights)]
    if len(shares) != len(members) or not sum(shares):
        raise BarahaError(f"a mixture needs a weight for each of its {len(members)} bots, and one above 0")
    return Mixture(tuple(members), tuple(share / sum(shares) for share in shares))


class MixtureBot(Bot):
    """Called directly, it is one seat: `reset` draws the member that then acts."""

    def __init__(self, setup: Setup, seed: int, members: Sequence[Bot], weights: Sequence[float]) -> None:
        super().__init__(f"mixture({', '.join(member.name for member in members)})", setup, seed)
        self._members = [member for member, weight in zip(members, weights, strict=True) if weight]
        self._weights = np.array([weight for weight in weights if weight], np.float32)
        self._is_slow = any(member._is_slow for member in self._members)
        self._reads_history = any(member._reads_history for member in self._members)
        self._drawn: Bot | None = None

    def reset(self) -> None:
        """Begin a hand."""
        self._drawn = self._members[sample(self._weights[None], self._draw_noise(1))[0]]
        if hasattr(self._drawn, "reset"):
            self._drawn.reset()

    def act(self, observation: Mapping[str, np.ndarray], history: Any = None) -> int:
        """The action of this hand's member. `history` is the seat's, for a member that asks for it."""
        member: Any = self._member()
        return member.act(observation, history) if member._reads_history else member.act(observation)

    def probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Those of this hand's member, as float32 [B, A]."""
        return self._member().probabilities(observations, masks)

    def seed(self, seed: int) -> None:
        """Start its draws and its members' choices afresh."""
        super().seed(seed)
        self._drawn = None
        for number, member in enumerate(self._members):
            member.seed(derive_seed(seed, number))

    def _member(self) -> Bot:
        if self._drawn is None:
            self.reset()
        assert self._drawn is not None
        return self._drawn

    def _choose(self, observations: np.ndarray, masks: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return self._member().act_batch(observations, masks)

    def _with(self, members: list[Bot]) -> Self:
        other = copy.copy(self)
        other._members, other._drawn = members, None
        return other

    def _at(self, setup: Setup) -> Self:
        return super()._at(setup)._with([member._at(setup) for member in self._members])

    def _own_copy(self) -> Self:
        return self._with([member._own_copy() for member in self._members])

    def _seed_own_chance(self, seed: int) -> None:
        for number, member in enumerate(self._members):
            member._seed_own_chance(derive_seed(seed, number))

    def _player(self, tables: Tables, refuse: Refuse) -> Player:
        return _Members(self, tables, refuse)


class _Members(Player):
    def __init__(self, bot: MixtureBot, tables: Tables, refuse: Refuse) -> None:
        super().__init__(bot)
        self._weights = bot._weights
        self._players = [member._player(tables, refuse) for member in bot._members]
        self._drawn = np.full((len(tables), tables.max_players), _UNDRAWN)
        self.way = (ASK_ALWAYS if any(each.way[0] == ASK_ALWAYS for each in self._players) else ASK_IF_FREE, False)
        self.most_tables = min(filter(None, (each.most_tables for each in self._players)), default=None)

    def decide(self, decisions: Decisions) -> np.ndarray:
        members = self._drawn[decisions.row, decisions.seat]
        if (new := members == _UNDRAWN).any():
            members[new] = sample(np.tile(self._weights, (new.sum(), 1)), decisions.noise[new])
            self._drawn[decisions.row, decisions.seat] = members
        decisions = decisions._replace(noise=scramble(decisions.noise))  # The draw of a member has used these bits.
        actions = np.empty(len(members), np.int64)
        for member in np.unique(members):
            actions[members == member] = self._players[member].decide(decisions.only(members == member))
        return actions

    def forget(self, rows: np.ndarray) -> None:
        self._drawn[rows] = _UNDRAWN
        for player in self._players:
            player.forget(rows)
