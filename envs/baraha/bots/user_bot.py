"""The adapter from a user's own object to the bot contract."""

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from baraha.arguments import seed_or_random, whole_number
from baraha.bots.bot import Bot, Choice, State
from baraha.bots.context import BotFaultError, Context, History, NoActionError
from baraha.bots.user_object import UserObject
from baraha.engine.setup import Setup
from baraha.engine.tables import NO_ACTION, Decisions
from baraha.errors import BarahaError

# Copies of an object with memory play several tables at once, so that a network among them gets larger batches.
_MAX_COPIES = 128
_BYTES_FOR_COPIES = 16_000_000


class TableSpec(ABC):
    """A spec whose object depends on the table, as a text bot's prompt does.

    Attributes:
        name: What results call it.
    """

    name: str

    @property
    def identity(self) -> str:
        """What tells it from other bots, as `Bot.identity` does."""
        return self.name

    @abstractmethod
    def for_table(self, setup: Setup) -> Any:
        """An object with `act` for this table. Nothing inside it is seeded, and unless it has `reset` or `seed` it is
        never copied."""


class UserBot(Bot):
    """Plays a user's object, or the object of a `TableSpec`.

    An object with `reset` has memory. A seat's state is then a copy of the object, which is reset for each hand. Any
    other object has no state, and plays every seat itself.

    An object's own randomness is seeded from the decisions' noise: a copy as it begins a hand, and an object without
    memory before each call. Direct calls go straight to the object, and leave its randomness alone.
    """

    is_slow = True
    sees_forced_moves = True

    def __init__(self, name: str, setup: Setup, spec: Any, deterministic: bool = False) -> None:
        super().__init__(name, setup, 0, deterministic)
        self._table_spec = spec if isinstance(spec, TableSpec) else None
        if self._table_spec is None:
            self._adopt(UserObject(spec, name))
        else:
            self._adopt(UserObject(self._table_spec.for_table(setup), name, look_inside=False))

    def _adopt(self, original: UserObject) -> None:
        self._original = original
        self._idle_copies: list[UserObject] = []
        self._newest_copy = original

        history = original.parameter("act", "history")
        self.reads_history = history is not None
        self._needs_history = history is not None and history.default is inspect.Parameter.empty
        self.probabilities_take_history = original.parameter("probabilities", "history") is not None
        self.has_probabilities = original.has("probabilities")
        self.keeps_transcripts = original.parameter("act", "transcript") is not None
        if original.has("reset"):
            self.state_dtype = np.dtype(object)
        self._takes_batches = original.has("act_batch") and not (self.reads_history or self.keeps_transcripts)
        self.acts_singly = self.has_memory or not self._takes_batches
        if self.deterministic:
            self._check_deterministic()

    def _check_deterministic(self) -> None:
        if not self.has_probabilities:
            reason = "it has no `probabilities` to take the likeliest action from"
        elif self.has_memory:
            reason = "its memory follows the actions that its own `act` takes"
        else:
            return
        raise BarahaError(f"bot {self.name!r} cannot be made deterministic: {reason}; let its `act` choose that way")

    @property
    def depends_on_batch(self) -> bool:  # type: ignore[override]
        return not self.acts_singly and self._original.is_random

    # Playing, with explicit state

    def initial_state(self, noise: np.ndarray) -> State:
        state = super().initial_state(noise)
        if self.has_memory:
            for index, seed in enumerate(noise.tolist()):
                state[index] = self._fresh_copy(seed)
        return state

    def step(self, decisions: Decisions, state: State, context: Context) -> Choice:
        if self.deterministic:
            probabilities = self.distribution(decisions, state, context)
            return Choice(probabilities.argmax(axis=1), state, probabilities)
        if self.acts_singly:
            return Choice(self._act_on_each(decisions, state, context), state)
        return Choice(self._act_on_batch(decisions, state, context), state)

    def distribution(self, decisions: Decisions, state: State, context: Context) -> np.ndarray:
        if not self.has_probabilities:
            return super().distribution(decisions, state, context)
        if not (self.has_memory or self.reads_history):
            return self._probabilities_of(self._original, decisions, None)
        if self.reads_history and not self.probabilities_take_history:
            raise BarahaError(f"bot {self.name!r} acts on its history, so its probabilities must take `history` too")
        probabilities = np.empty(decisions.mask.shape, np.float32)
        for index, (row, seat) in enumerate(zip(decisions.row.tolist(), decisions.seat.tolist(), strict=True)):
            player = state[index] if self.has_memory else self._original
            history = context.history(row, seat) if self.reads_history else None
            probabilities[index] = self._probabilities_of(player, decisions.only([index]), history)[0]
        return probabilities

    def fork_state(self, state: State) -> State:
        forked = state.copy()
        if self.has_memory:
            for index, player in enumerate(state):
                forked[index] = copy.deepcopy(player)
        return forked

    def reseed_state(self, state: State, noise: np.ndarray) -> None:
        """Give copies other randomness from here on, so that forks of one state can take different actions."""
        for player, seed in zip(state, noise.tolist(), strict=True):
            player.seed(seed)

    def release_state(self, state: State) -> None:
        if self.has_memory:
            self._idle_copies.extend(state)

    def max_states(self) -> int | None:
        if not self.has_memory:
            return None
        if not (self._original.has("seed") or self._original.parts.generators):
            # It may have randomness that cannot be seeded. Copies would all draw alike, so few play hand after hand.
            return 1
        return min(_MAX_COPIES, _BYTES_FOR_COPIES // max(1, self._original.parts.size))

    def _fresh_copy(self, seed: int) -> UserObject:
        try:
            player = self._idle_copies.pop()
        except IndexError:
            # The newest copy has been reset since it was made, so randomness that cannot be seeded has moved on in it.
            player = self._newest_copy = copy.deepcopy(self._newest_copy)
        player.seed(seed)
        player.call("reset")
        return player

    def _act_on_each(self, decisions: Decisions, state: State, context: Context) -> np.ndarray:
        actions = np.full(len(decisions.row), NO_ACTION)
        has_memory = self.has_memory
        for index, (row, seat) in enumerate(zip(decisions.row.tolist(), decisions.seat.tolist(), strict=True)):
            context.check_running()
            player = state[index] if has_memory else self._original
            try:
                if not has_memory and player.is_random:
                    player.seed(int(decisions.noise[index]))
                actions[index] = self._act(player, decisions, index, context)
            except NoActionError as error:
                error.rows = [row]
                context.report_no_action(row, seat, error)
            except BotFaultError as error:
                error.rows = [row]
                raise
        return actions

    def _act_on_batch(self, decisions: Decisions, state: State, context: Context) -> np.ndarray:
        try:
            return self._seeded_act_batch(decisions, context)
        except NoActionError:  # Only some of the answers may be at fault.
            return self._act_on_each(decisions, state, context)
        except BotFaultError:
            for index, row in enumerate(decisions.row.tolist()):  # Ask again, to find a table that it fails at.
                try:
                    self._seeded_act_batch(decisions.only([index]), context)
                except BotFaultError as narrowed:
                    narrowed.rows = [row]
                    raise
            raise

    def _seeded_act_batch(self, decisions: Decisions, context: Context) -> np.ndarray:
        context.check_running()
        if self._original.is_random:
            self._original.seed(int(decisions.noise[0]))
        return self._act_batch(decisions)

    # One call to the object, with its answer checked

    def _act(self, player: UserObject, decisions: Decisions, index: int, context: Context) -> int:
        row, seat = int(decisions.row[index]), int(decisions.seat[index])
        keywords: dict[str, Any] = {}
        history = context.history(row, seat) if self.reads_history else None
        if history is not None:
            keywords["history"] = history
        elif self._needs_history:
            raise BarahaError(f"bot {self.name!r} reads its history; call act(observation, history)")
        if self.keeps_transcripts:
            keywords["transcript"] = context.transcript(row, seat)
        observation = {"observation": decisions.observation[index].copy(), "action_mask": decisions.mask[index].copy()}
        action = player.call("act", observation, **keywords)
        try:
            return whole_number("an action", action, 0, self.game.num_actions - 1)
        except BarahaError as error:
            raise NoActionError(f"bot {self.name!r} gave no action: {error}") from None

    def _act_batch(self, decisions: Decisions) -> np.ndarray:
        count = len(decisions.row)
        actions = np.asarray(self._original.call("act_batch", decisions.observation, decisions.mask.copy()))
        if actions.dtype.kind not in "iu" or actions.shape != (count,):
            gave = f"{actions.dtype} {list(actions.shape)}"
            raise BotFaultError(f"bot {self.name!r} gave {gave} from act_batch, not {count} integers")
        return np.ascontiguousarray(actions, np.int64)

    def _probabilities_of(self, player: UserObject, decisions: Decisions, history: History | None) -> np.ndarray:
        keywords = {} if history is None else {"history": history}
        given = player.call("probabilities", decisions.observation, decisions.mask.copy(), **keywords)
        return self.as_played(np.ascontiguousarray(given, np.float32), decisions.mask)

    # Copies, and telling bots apart

    def at(self, setup: Setup, deterministic: bool | None = None) -> Self:
        moved: Self = super().at(setup, deterministic)
        if self._table_spec is None or setup is self.setup:
            moved._adopt(self._original)
        else:
            moved._adopt(UserObject(self._table_spec.for_table(setup), self.name, look_inside=False))
        return moved

    def fork(self, seed: int) -> Self:
        """An object with neither memory nor randomness of its own is not copied, so it plays on every thread."""
        forked: Self = self.at(self.setup)
        if self.has_memory or self._original.is_random:
            forked._adopt(copy.deepcopy(self._original))
            forked.seed(seed)
        return forked

    def describe_policy(self) -> str:
        return self._original.describe() if self._table_spec is None else self._table_spec.identity

    @property
    def files(self) -> list[Path]:
        return [path for bot in self._original.parts.bots for path in bot.files]

    # Direct calls

    def act(self, observation: Mapping[str, np.ndarray], history: History | None = None) -> int:
        """The object's action for one PettingZoo observation. It gets `history` if its `act` asks for one."""
        decisions = self.read_observation(observation)
        if self.deterministic:
            return int(self.probabilities(decisions.observation, decisions.mask, history).argmax())
        return self._act(self._original, decisions, 0, self._direct_context(decisions, history))

    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """What the object's own `act_batch` gives, or else its `act` for each row, as int64 [B]."""
        decisions = self.read_batch(observations, masks)
        if self.deterministic:
            return self.probabilities(observations, masks).argmax(axis=1)
        if self._takes_batches:
            return self._act_batch(decisions)
        if self.has_memory:
            self._check_one_seat(decisions)
        return np.array([self._act(self._original, decisions, row, Context()) for row in decisions.row], np.int64)

    def probabilities(self, observations: np.ndarray, masks: np.ndarray, history: History | None = None) -> np.ndarray:
        """What the object's own `probabilities` gives, as float32 [B, A]. It gets `history` if it asks for one."""
        decisions = self.read_batch(observations, masks)
        if not self.has_probabilities:
            return super().distribution(decisions, self._direct_state(decisions), Context())
        return self._probabilities_of(self._original, decisions, history if self.probabilities_take_history else None)

    def seed(self, seed: int) -> None:
        """Seed the object's random generators, and call its own `seed` if it has one."""
        self._original.seed(seed_or_random(seed))

    def _begin_hand(self) -> None:
        self._original.call("reset")

    def _direct_state(self, decisions: Decisions) -> State:
        return np.full(len(decisions.row), self._original, object)
