"""A bot as a policy that can be followed down every branch of a game: its probabilities, and what it then remembers.

The bot contract gives probabilities for a state. An exact answer needs one thing more, the state after *each* action
that the bot might take, and the classes here find that for each kind of bot.
"""

import functools
import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy import ndarray as Array

from baraha.bots.bot import Bot, PolicyBot, State, as_decisions
from baraha.bots.context import Context, History
from baraha.bots.mixture import MixtureBot
from baraha.bots.sampling import has_choice
from baraha.bots.user_bot import UserBot
from baraha.engine.chance import scramble
from baraha.engine.tables import Decisions
from baraha.errors import BarahaError
from baraha.exact.trials import remembers_own_actions

Memory = list[Array]  # each with a row for every seat that is followed
After = Callable[[Array, Array], Memory]  # from rows and their actions to what those rows then remember
Histories = Sequence[History]
_TRIES = 200  # to see an object take each of its actions


class NoExactAnswerError(BarahaError):
    """The game is too large, or the bot cannot be followed down every branch."""


class Policy:
    """The policy of a bot without memory. Its subclasses follow bots that have one."""

    def __init__(self, bot: Bot) -> None:
        self.bot = bot
        self.remembers = bot.has_memory
        self.reads_history = bot.reads_history

    def start(self) -> Memory:
        """One row, for the start of a hand."""
        return []

    def decide(self, observations: Array, masks: Array, memory: Memory, histories: Histories) -> tuple[Array, After]:
        """The probabilities float64 [B, A] that the bot plays with, and a function for what follows each action.

        `histories` may be empty unless the bot reads them.
        """
        probabilities, free = masks.astype(float), has_choice(masks)
        if free.any():
            decisions = as_decisions(observations, masks).only(free)
            state = self.bot.initial_state(decisions.noise)
            probabilities[free] = _normalised(self.bot.distribution(decisions, state, Context(histories)))
        return probabilities, lambda rows, actions: []


class MixturePolicy(Policy):
    """It remembers how likely each member is, given the actions so far, and each member's own memory."""

    def __init__(self, bot: MixtureBot) -> None:
        super().__init__(bot)
        self.members = [policy_of(member) for member in bot.members]
        self.weights = bot.weights.astype(float)
        self._memory_ends = np.cumsum([1, *(len(member.start()) for member in self.members)])

    def start(self) -> Memory:
        prior = self.weights[None] / self.weights.sum()
        return [prior, *(array for member in self.members for array in member.start())]

    def decide(self, observations: Array, masks: Array, memory: Memory, histories: Histories) -> tuple[Array, After]:
        belief = memory[0]  # [B, member]
        own_memories = [memory[first:last] for first, last in itertools.pairwise(self._memory_ends)]
        answers = [
            member.decide(observations, masks, own_memory, histories)
            for member, own_memory in zip(self.members, own_memories, strict=True)
        ]
        joint = np.stack([probabilities for probabilities, _ in answers], axis=2) * belief[:, None]  # [B, A, member]

        def after(rows: Array, actions: Array) -> Memory:
            posterior = joint[rows, actions] + 1e-300  # A best response also takes actions that no member would.
            posterior /= posterior.sum(axis=1, keepdims=True)
            return [posterior, *(array for _, member_after in answers for array in member_after(rows, actions))]

        return joint.sum(axis=2), after


class _RecurrentPolicy(Policy):
    """For a bot whose next state is the same after every action, such as a recurrent network."""

    def start(self) -> Memory:
        return [self.bot.initial_state(np.zeros(1, np.uint64))]

    def decide(self, observations: Array, masks: Array, memory: Memory, histories: Histories) -> tuple[Array, After]:
        probabilities, next_state, free = masks.astype(float), memory[0].copy(), has_choice(masks)
        choice = self.bot.step(as_decisions(observations, masks).only(free), next_state[free], Context(histories))
        assert choice.probabilities is not None
        probabilities[free], next_state[free] = _normalised(choice.probabilities), choice.state
        return probabilities, lambda rows, actions: [next_state[rows]]


class _ObjectPolicy(Policy):
    """For a user's object with `reset`, whose next state can be found only by letting a copy of it act.

    Each seat is followed by two copies with different randomness. If they ever give different probabilities, then the
    object's play depends on something that is not in the seat's history, and it is refused.
    """

    bot: UserBot

    def __init__(self, bot: UserBot) -> None:
        super().__init__(bot)
        self._noise_drawn = 0

    def start(self) -> Memory:
        # The copies are made at a seat's first decision, so that whatever `reset` draws is drawn many times over.
        return [np.full(1, None, object), np.full(1, None, object)]

    def decide(self, observations: Array, masks: Array, memory: Memory, histories: Histories) -> tuple[Array, After]:
        decisions, context = as_decisions(observations, masks), Context(histories)
        states = [self._begun(state) for state in memory]
        probabilities = self._ask(decisions, states[0], context)
        if not np.allclose(probabilities, self._ask(decisions, states[1], context), atol=1e-6):
            raise self._refusal("keeps a random draw in its memory")

        def after(rows: Array, actions: Array) -> Memory:
            if self._remembers_own_actions:
                possible = probabilities[rows, actions] > 0
                first, second = (
                    self._act_until(decisions.only(rows), state[rows], context, actions, possible) for state in states
                )
                # A best response also takes actions that the object never would, and no memory is right after those.
                return [first, np.where(possible, second, first)]
            distinct, inverse = np.unique(rows, return_inverse=True)
            return [self._act(decisions.only(distinct), state[distinct], context)[1][inverse] for state in states]

        return _normalised(probabilities), after

    @functools.cached_property
    def _remembers_own_actions(self) -> bool:
        return remembers_own_actions(self.bot)

    def _begun(self, state: State) -> State:
        state, new = state.copy(), np.array([player is None for player in state], np.bool_)
        state[new] = self.bot.initial_state(self._noise(new.sum()))
        return state

    def _ask(self, decisions: Decisions, state: State, context: Context) -> Array:
        return self.bot.distribution(decisions, self.bot.fork_state(state), context)  # Asking may change a copy.

    def _act(self, decisions: Decisions, state: State, context: Context) -> tuple[Array, State]:
        """The actions and next states of forks with fresh randomness."""
        forked = self.bot.fork_state(state)
        self.bot.reseed_state(forked, self._noise(len(forked)))
        choice = self.bot.step(decisions, forked, context)
        return choice.actions, choice.state

    def _act_until(
        self, decisions: Decisions, state: State, context: Context, actions: Array, possible: Array
    ) -> State:
        """The next states of forks that took `actions`, by rejection sampling. Where that is not `possible`, any do."""
        next_state, waiting = state.copy(), np.arange(len(state))
        for _ in range(_TRIES):
            taken, next_state[waiting] = self._act(decisions.only(waiting), state[waiting], context)
            waiting = waiting[(taken != actions[waiting]) & possible[waiting]]
            if not len(waiting):
                return next_state
        raise self._refusal("keeps a random draw in its memory, or remembers actions that are too rare to follow")

    def _noise(self, count: int) -> Array:
        self._noise_drawn += count
        return scramble(np.arange(self._noise_drawn - count, self._noise_drawn, dtype=np.uint64))

    def _refusal(self, fault: str) -> NoExactAnswerError:
        advice = "write it as a mixture, or as a bot whose act and probabilities take `history`"
        return NoExactAnswerError(f"bot {self.bot.name!r} {fault}, so it cannot be judged exactly; {advice}")


def policy_of(bot: Bot) -> Policy:
    """The policy that the bot plays, or a `NoExactAnswerError` that says why it cannot be followed."""
    if isinstance(bot, MixtureBot):
        return MixturePolicy(bot)
    if not bot.has_probabilities:
        raise NoExactAnswerError(f"bot {bot.name!r} only acts, and an exact answer needs its probabilities")
    if isinstance(bot, UserBot) and bot.reads_history and not bot.probabilities_take_history:
        raise NoExactAnswerError(f"bot {bot.name!r} acts on its history, so its probabilities must take `history` too")
    if not bot.has_memory:
        return Policy(bot)
    if isinstance(bot, UserBot):
        return _ObjectPolicy(bot)
    assert isinstance(bot, PolicyBot)
    return _RecurrentPolicy(bot)


def objects_in(policy: Policy) -> list[UserBot]:
    """The users' own objects that it plays by."""
    if isinstance(policy, MixturePolicy):
        return [bot for member in policy.members for bot in objects_in(member)]
    return [policy.bot] if isinstance(policy.bot, UserBot) else []


def _normalised(probabilities: Array) -> Array:
    """In float64, adding up to 1 as nearly as that allows."""
    probabilities = probabilities.astype(float)
    return probabilities / probabilities.sum(axis=1, keepdims=True)
