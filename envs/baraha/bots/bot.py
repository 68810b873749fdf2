"""The bot contract. The arena, training, search, matches and exact answers all use a bot through it.

A bot is a function of what one seat knows, so it cannot cheat. What it remembers within a hand is an explicit
*state*: an array with one row for each seat that it is playing, which the caller keeps.

    state = bot.initial_state(decisions.noise)      # before these seats' first decision of a hand
    choice = bot.step(decisions, state, context)    # choice.actions, and choice.state for their next decision

All of its randomness at a table comes from `decisions.noise`, so a hand plays the same on any thread and in any
batch. `Seating` keeps the states for many tables. `act`, `act_batch`, `probabilities` and `reset` are for users who
call a bot themselves: the bot then keeps the state of a single seat, and draws noise from a stream of its own.
"""

import contextlib
import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from baraha.arguments import seed_or_random
from baraha.bots.context import Context, History
from baraha.bots.sampling import NO_ROW, fill_noise, first_empty, first_unsound, one_hot, sample
from baraha.engine.chance import derive_seed
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions
from baraha.errors import BarahaError, WrongTypeError

State = np.ndarray  # [B] of a bot's `state_dtype`
NO_STATE = np.dtype((np.float32, (0,)))


class Choice(NamedTuple):
    """A bot's answer to B decisions."""

    actions: np.ndarray  # int64 [B]
    state: State  # for those seats' next decisions
    probabilities: np.ndarray | None = None  # float32 [B, A] that the actions were drawn from, if the step found them


class Bot(ABC):
    """A player of one game, at one kind of table.

    Attributes:
        name: What results call it.
        game: Its `Game`.
        setup: The table size and options that it plays at.
        deterministic: It takes its likeliest action in place of sampling.
        state_dtype: The type of one seat's state. It has no bytes if the bot remembers nothing.
        has_probabilities: It implements `distribution`. Otherwise it only acts.
        reads_history: It asks its context for histories, so its tables must be recorded.
        sees_forced_moves: It is asked even where it has one legal action. Otherwise such moves are made for it.
        keeps_transcripts: It talks to a language model, and writes the calls in its context's transcripts.
        is_slow: A decision may take any time, as with a search or a user's own code.
        acts_singly: It calls a user's code once for each decision, and a call may cost money.
        depends_on_batch: Its moves depend on which decisions it is given together.
        baseline_number: If the engine can play it in compiled code, the number that the kernels know it by.
    """

    state_dtype: np.dtype = NO_STATE
    has_probabilities = False
    reads_history = False
    sees_forced_moves = False
    keeps_transcripts = False
    is_slow = False
    acts_singly = False
    depends_on_batch = False
    baseline_number: int | None = None

    def __init__(self, name: str, setup: Setup, seed: int = 0, deterministic: bool = False) -> None:
        self.name = name
        self.game = setup.game
        self.setup = setup
        self.deterministic = deterministic
        self._stream = _new_stream(seed)
        self._own_state: State | None = None  # of the seat that direct calls play, from the first `reset` on

    def __repr__(self) -> str:
        return f"<{self.game.id} bot {self.name!r}>"

    # Playing, with explicit state

    @property
    def has_memory(self) -> bool:
        return self.state_dtype.itemsize > 0

    def initial_state(self, noise: np.ndarray) -> State:
        """The state of B seats at the start of a hand. `noise` is the uint64 [B] of their first decisions."""
        return np.zeros((len(noise), *self.state_dtype.shape), self.state_dtype.base)

    @abstractmethod
    def step(self, decisions: Decisions, state: State, context: Context) -> Choice:
        """Choose an action for each decision. This uses `state` up: go on from the one that is returned."""

    def distribution(self, decisions: Decisions, state: State, context: Context) -> np.ndarray:
        """The probabilities float32 [B, A] with which `step` would take each action."""
        raise BarahaError(f"bot {self.name!r} only acts, and gives no probabilities")

    def fork_state(self, state: State) -> State:
        """A copy of a state, from which another branch of the hand can be played."""
        return state.copy()

    def release_state(self, state: State) -> None:  # noqa: B027 (most states hold nothing that can be reused)
        """These seats' hands are over, so whatever their state holds may serve another hand."""

    def max_states(self) -> int | None:
        """If a state is large, about how many the caller should keep at once."""
        return None

    # Copies, and telling bots apart

    def at(self, setup: Setup, deterministic: bool | None = None) -> Self:
        """This bot for another table of its game, or made deterministic. It warns or raises if it does not suit that.

        The result has its own stream of noise, but shares everything else, a user's object included.
        """
        moved: Self = copy.copy(self)
        moved.setup = setup
        moved.deterministic = self.deterministic if deterministic is None else deterministic
        moved._stream = self._stream.copy()
        moved._own_state = None
        return moved

    def fork(self, seed: int) -> Self:
        """A copy that another thread may use at the same time. `seed` decides the choices of direct calls."""
        forked = self.at(self.setup)
        forked.seed(seed)
        return forked

    @property
    def identity(self) -> str:
        """A line of text that identifies the policy. A resumed run or arena refuses a bot whose identity has changed.

        It is the same in every process and on every machine, and leaves out the seed and the table. It says whether the
        bot is deterministic, and holds:

        - for a fixed bot or `search`, its name and budget;
        - for a bot file or a solution, the SHA-256 of its contents, and not its path;
        - for a mixture, a level or look-ahead, the identities of the bots in it, with their weights or settings;
        - for a `text_bot`, its name and retries, and the text arguments of an unnamed `functools.partial`;
        - for a user's object, its class, the Baraha bots that it holds, and the plain fields of a frozen dataclass.

        Results store the identity, so text fields and arguments appear only as hashes, in case they are secret keys. An
        object's other attributes are left out, since a setting cannot be told from a counter. To have them count, give
        the object an attribute `identity`, such as "temperature 0.7".
        """
        return self.describe_policy() + (", deterministic" if self.deterministic else "")

    def describe_policy(self) -> str:
        """The part of `identity` that depends on the kind of bot."""
        return f"{type(self).__qualname__} {self.name}"

    @property
    def files(self) -> list[Path]:
        """The bot files and solutions that it plays from."""
        return []

    # Direct calls

    def act(self, observation: Mapping[str, np.ndarray], history: History | None = None) -> int:
        """The action for one PettingZoo observation: a dict of `observation` [D] and `action_mask` [A].

        `history` is the seat's `env.history(agent)`. Only a bot that reads its history needs it.
        """
        return int(self._step_directly(self.read_observation(observation), history)[0])

    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """An action for each row of `observations` int8 [B, D] and `masks` int8 [B, A], as int64 [B]."""
        return self._step_directly(self.read_batch(observations, masks), None)

    def probabilities(self, observations: np.ndarray, masks: np.ndarray, history: History | None = None) -> np.ndarray:
        """The probability that it plays each action, as float32 [B, A]. A bot that only acts raises `BarahaError`."""
        decisions = self.read_batch(observations, masks)
        return self.distribution(decisions, self._direct_state(decisions), self._direct_context(decisions, history))

    def seed(self, seed: int) -> None:
        """Start the random choices of `act` and `act_batch` afresh."""
        self._stream = _new_stream(seed_or_random(seed))

    @property
    def reset(self) -> Callable[[], None]:
        """Call `reset()` before each hand. Only a bot with memory has this."""
        if not self.has_memory:
            raise AttributeError(f"bot {self.name!r} has no memory to reset")
        return self._begin_hand

    def _begin_hand(self) -> None:
        if self._own_state is not None:
            self.release_state(self._own_state)
        self._own_state = self.initial_state(self._draw_noise(1))

    def _step_directly(self, decisions: Decisions, history: History | None) -> np.ndarray:
        state, context = self._direct_state(decisions), self._direct_context(decisions, history)
        choice = self.step(decisions._replace(noise=self._draw_noise(len(state))), state, context)
        if self.has_memory:
            self._own_state = choice.state
        return choice.actions

    def _direct_state(self, decisions: Decisions) -> State:
        if not self.has_memory:
            return self.initial_state(decisions.noise)
        self._check_one_seat(decisions)
        if self._own_state is None:
            raise BarahaError(
                f"bot {self.name!r} has a memory, and was never reset; load one for each seat, and call its reset() "
                "before each hand"
            )
        return self._own_state

    def _check_one_seat(self, decisions: Decisions) -> None:
        if len(decisions.row) != 1:
            raise BarahaError(
                f"bot {self.name!r} has a memory, so it plays one seat at a time, not {len(decisions.row):,}; load one "
                "for each seat, or let evaluate, gymnasium.make_vec or vec_env seat it at many tables"
            )

    def _direct_context(self, decisions: Decisions, history: History | None) -> Context:
        if history is None or not self.reads_history:
            return Context()
        if len(decisions.row) != 1:
            raise BarahaError(f"a history is one seat's, so give bot {self.name!r} one observation with it")
        return Context([history])

    def _draw_noise(self, count: int) -> np.ndarray:
        noise = np.empty(count, np.uint64)
        fill_noise(self._stream, noise)
        return noise

    # Checking what goes in and what comes out

    def read_observation(self, observation: Mapping[str, np.ndarray]) -> Decisions:
        """A user's PettingZoo observation, checked, as one decision."""
        try:
            values, mask = observation["observation"], observation["action_mask"]
        except (KeyError, IndexError, TypeError):
            raise WrongTypeError("a bot acts on a dict with the keys 'observation' and 'action_mask'") from None
        return self.read_batch(np.asarray(values)[None], np.asarray(mask)[None])

    def read_batch(self, observations: Any, masks: Any) -> Decisions:
        """A user's observations [B, D] and masks [B, A], checked, as decisions."""
        observations, masks = _as_int8("observations", observations), _as_int8("masks", masks)
        size, num_actions = self.game.observation.size, self.game.num_actions
        if observations.shape[1:] != (size,) or masks.shape != (len(observations), num_actions):
            raise BarahaError(
                f"a {self.game.name} bot takes observations [B, {size}] and masks [B, {num_actions}], "
                f"not {list(observations.shape)} and {list(masks.shape)}"
            )
        row = first_empty(masks)
        if row != NO_ROW:
            raise BarahaError(f"the action mask in row {row} is empty, so there is no action to choose")
        return as_decisions(observations, masks)

    def check_probabilities(self, probabilities: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The probabilities as they are, if each row is a distribution over its legal actions."""
        if probabilities.shape != masks.shape:
            fault = f"probabilities of shape {list(probabilities.shape)} for masks of shape {list(masks.shape)}"
        elif (row := first_unsound(probabilities, masks)) == NO_ROW:
            return probabilities
        elif not np.isfinite(probabilities[row]).all():
            fault = "NaN or infinite probabilities"
        elif probabilities[row][masks[row] == 0].any():
            fault = "weight on illegal actions"
        else:
            fault = "probabilities that are negative or do not add up to 1"
        raise BarahaError(f"bot {self.name!r} is refused: it gave {fault}")

    def as_played(self, probabilities: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """A policy's probabilities, checked, and all on the likeliest action if the bot is deterministic."""
        self.check_probabilities(probabilities, masks)
        return one_hot(probabilities.argmax(axis=1), masks.shape[1]) if self.deterministic else probabilities


class PolicyBot(Bot):
    """A bot that samples from probabilities, and whose next state does not depend on the action that it draws."""

    has_probabilities = True

    @abstractmethod
    def policy(self, decisions: Decisions, state: State, context: Context) -> tuple[np.ndarray, State]:
        """The probabilities float32 [B, A] of the sampling policy, and the next state. `state` is left as it is."""

    def step(self, decisions: Decisions, state: State, context: Context) -> Choice:
        probabilities, next_state = self.policy(decisions, state, context)
        probabilities = self.as_played(probabilities, decisions.mask)
        return Choice(sample(probabilities, decisions.noise), next_state, probabilities)

    def distribution(self, decisions: Decisions, state: State, context: Context) -> np.ndarray:
        probabilities, _ = self.policy(decisions, state, context)
        return self.as_played(probabilities, decisions.mask)


def as_decisions(observations: np.ndarray, masks: np.ndarray, noise: np.ndarray | None = None) -> Decisions:
    """Decisions that belong to no `Tables`. Their rows are numbered from 0, and without `noise` all of it is 0."""
    count = len(masks)
    noise = np.zeros(count, np.uint64) if noise is None else noise
    return Decisions(np.arange(count), np.zeros(count, np.int64), observations, masks, noise)


def _new_stream(seed: int) -> np.ndarray:
    return np.array([derive_seed(seed, "bot")], np.uint64)


def _as_int8(name: str, given: Any) -> np.ndarray:
    """Other types are read if nothing is lost. Scaled values would be cut down to zeros, and play nonsense."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        given = np.asarray(given)
        if given.dtype == np.int8:
            return np.ascontiguousarray(given)
        with np.errstate(invalid="ignore"):
            values = np.ascontiguousarray(given, np.int8)
            if (values == given).all():
                return values
    raise BarahaError(f"a bot's {name} must be whole numbers that fit int8, as the environment gives them, unscaled")
