"""A bot as a policy that can be followed down every branch: its probabilities, and its memory after each action."""

import copy
import io
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import cloudpickle
import numpy as np
from numpy import ndarray as Array

from baraha.bots.bot import Bot
from baraha.bots.mixture import MixtureBot
from baraha.bots.network import NetworkBot, has_choice
from baraha.bots.user_bot import UserBot, UserBotWithMemory, can_be_copied, is_generator, takes_history
from baraha.engine.game import Event
from baraha.errors import BarahaError

Memory = list[Array]  # each with a row for every seat that is followed
After = Callable[[Array, Array], Memory]  # from rows and their actions to what those rows then remember
Histories = Sequence[Sequence[Event]]
_TRIES = 200


class NoExactAnswerError(BarahaError):
    """The game is too large, or the bot cannot be followed down every branch."""


class Policy:
    """This one is a function of the observation."""

    remembers = False

    def __init__(self, bot: Any) -> None:
        self.bot = bot
        self.reads_history: bool = bot._reads_history

    def start(self) -> Memory:
        """One row, for the start of a hand."""
        return []

    def decide(self, observations: Array, masks: Array, memory: Memory, histories: Histories) -> tuple[Array, After]:
        """Probabilities as float64 [B, A], and what follows each action."""
        probabilities = masks.astype(float)
        if len(free := np.flatnonzero(masks.sum(axis=1) > 1)):
            told = [histories[row] for row in free.tolist()] if self.reads_history else []
            probabilities[free] = _probabilities(self.bot, observations[free], masks[free], told)
        return probabilities, lambda rows, actions: []


class _Mixed(Policy):
    """It remembers how likely each member is, given what it has done."""

    remembers = True

    def __init__(self, bot: MixtureBot) -> None:
        super().__init__(bot)
        self.members, self.weights = list(map(policy_of, bot._members)), bot._weights.astype(float)
        self._ends = np.cumsum([1, *(len(member.start()) for member in self.members)])

    def start(self) -> Memory:
        return [self.weights[None] / self.weights.sum(), *(each for member in self.members for each in member.start())]

    def decide(self, observations: Array, masks: Array, memory: Memory, histories: Histories) -> tuple[Array, After]:
        own = (memory[first:last] for first, last in itertools.pairwise(self._ends))
        decided = [
            member.decide(observations, masks, each, histories) for member, each in zip(self.members, own, strict=True)
        ]
        joint = np.stack([probabilities for probabilities, _ in decided], axis=2) * memory[0][:, None]

        def after(rows: Array, actions: Array) -> Memory:
            likely = joint[rows, actions] + 1e-300
            return [
                likely / likely.sum(axis=1, keepdims=True),
                *(each for _, then in decided for each in then(rows, actions)),
            ]

        return joint.sum(axis=2), after


class _Recurrent(Policy):
    """A network with a memory."""

    remembers = True
    bot: NetworkBot

    def start(self) -> Memory:
        return [np.zeros((1, self.bot._memory_size), np.float32)]

    def decide(self, observations: Array, masks: Array, memory: Memory, histories: Histories) -> tuple[Array, After]:
        probabilities, following, free = masks.astype(float), memory[0].copy(), has_choice(masks)
        given, _, following[free] = self.bot._step(observations[free], masks[free], following[free])
        probabilities[free] = as_played(self.bot, given, masks[free])
        return probabilities, lambda rows, actions: [following[rows]]


class _Remembering(Policy):
    """A user's object with `reset`. Copies of it `act` until one takes the action that is being followed."""

    remembers = True
    bot: UserBotWithMemory

    def __init__(self, bot: UserBotWithMemory) -> None:
        super().__init__(bot)
        self._seeds = itertools.count()

    def start(self) -> Memory:
        starts = [self._reseeded(self.bot) for _ in range(20)]
        for each in starts:
            each.reset()
        self._check_alike(*map(_fingerprint, starts))
        return [np.array(starts[:1], object)]

    def decide(self, observations: Array, masks: Array, memory: Memory, histories: Histories) -> tuple[Array, After]:
        told = [histories[row : row + 1] if self.reads_history else [] for row in range(len(masks))]
        # Each is asked on a copy, in case asking changes it.
        asked = zip(map(copy.deepcopy, memory[0]), observations[:, None], masks[:, None], told, strict=True)
        probabilities = np.concatenate([_probabilities(*each) for each in asked])

        def after(rows: Array, actions: Array) -> Memory:
            bots = np.empty(len(rows), object)
            for row, indices in itertools.groupby(np.argsort(rows, kind="stable"), rows.__getitem__):
                seen = (observations[row], masks[row], list(told[row][0]) if told[row] else None)
                outcomes = self._act(memory[0][row], seen, set(np.flatnonzero(probabilities[row]).tolist()))
                for index in indices:
                    bots[index] = outcomes.get(actions[index]) or next(iter(outcomes.values()))
            return [bots]

        return probabilities, after

    def _act(self, bot: UserBotWithMemory, seen: tuple[Any, ...], wanted: set[int]) -> dict[int, UserBot]:
        """What the bot becomes after each action. Where it does not remember its action, one stands for all."""
        outcomes: dict[int, UserBot] = {}
        prints: dict[int, bytes] = {}
        for tries in range(_TRIES):
            action = (twin := self._reseeded(bot))._act(*seen)
            self._check_alike(now := _fingerprint(twin), prints.setdefault(action, now))
            outcomes[action] = twin
            if tries and (wanted <= set(outcomes) or len(set(prints.values())) == 1 < len(prints)):
                return outcomes
        if len(outcomes) > 1:
            raise self._refusal("remembers its own actions, and some are too rare to follow")
        return outcomes

    def _reseeded(self, bot: UserBotWithMemory) -> UserBotWithMemory:
        UserBot._seed_own_chance(twin := copy.deepcopy(bot), next(self._seeds))
        return twin

    def _check_alike(self, *prints: bytes) -> None:
        if len(set(prints)) > 1:
            raise self._refusal("keeps chance of its own in its memory")

    def _refusal(self, fault: str) -> BarahaError:
        advice = "write it as a mixture, or as a bot whose act and probabilities take `history`"
        return NoExactAnswerError(f"bot {self.bot.name!r} {fault}, so it cannot be judged exactly; {advice}")


def policy_of(bot: Bot) -> Policy:
    if isinstance(bot, MixtureBot):
        return _Mixed(bot)
    if isinstance(bot, NetworkBot) and bot._memory_size:
        return _Recurrent(bot)
    asked = getattr(bot._wrapped, "probabilities", None) if isinstance(bot, UserBot) else type(bot).probabilities
    if asked in (None, Bot.probabilities):
        raise NoExactAnswerError(f"bot {bot.name!r} only acts, and an exact answer needs its probabilities")
    if isinstance(bot, UserBot) and bot._reads_history and not takes_history(asked):
        raise NoExactAnswerError(f"bot {bot.name!r} acts on its history, so its probabilities must take `history` too")
    return (_Remembering if isinstance(bot, UserBotWithMemory) else Policy)(bot)  # type: ignore[arg-type]


def _probabilities(bot: Any, observations: Array, masks: Array, histories: Histories) -> Array:
    if histories:
        rows = zip(observations[:, None], masks[:, None], map(list, histories), strict=True)
        given = np.concatenate([bot.probabilities(*row) for row in rows])
    else:
        given = bot.probabilities(observations, masks)
    return as_played(bot, given, masks)


def as_played(bot: Bot, probabilities: Array, masks: Array) -> Array:
    """Checked, in float64, and all on the likeliest action if the bot is deterministic."""
    probabilities = bot._check_probabilities(np.ascontiguousarray(probabilities), masks).astype(float)
    if bot._deterministic:
        return np.eye(masks.shape[1])[probabilities.argmax(axis=1)]
    return probabilities / probabilities.sum(axis=1, keepdims=True)


class _Fingerprinter(cloudpickle.Pickler):
    def persistent_id(self, part: Any) -> str | None:
        if isinstance(part, type) or (callable(part) and hasattr(part, "__code__")):
            return str(id(part))
        return getattr(part, "name", "generator") if is_generator(part) else None if can_be_copied(part) else "shared"


def _fingerprint(bot: UserBot) -> bytes:
    """What it holds, apart from its random generators."""
    _Fingerprinter(stream := io.BytesIO()).dump(bot._wrapped)
    return stream.getvalue()
