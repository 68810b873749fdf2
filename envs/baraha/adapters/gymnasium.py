"""Gymnasium's two forms, in which one learner sits among bots and an episode is a hand, and the games' ids."""

import re
from collections.abc import Mapping
from typing import Any, Self

import gymnasium
import numpy as np
import pettingzoo
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from baraha.adapters.base import RENDER_MODES, OneTable
from baraha.adapters.learner import LearnerTables, ManyTables, learner_seats, read_opponents, read_seat
from baraha.adapters.spaces import Discrete, box
from baraha.arguments import one_of, plain_keys, seed_or_random
from baraha.bots.seating import Seating
from baraha.engine.game import Event, Game
from baraha.errors import BarahaError
from baraha.games import make_setup

Info = dict[str, Any]


class GymTable(OneTable, gymnasium.Env):
    """One table. The observation is the learner's int8 [D], and its mask is in the info."""

    # `gymnasium.make` reads this from the class, to offer "rgb_array_list".
    metadata = {"render_modes": list(RENDER_MODES)}  # noqa: RUF012

    def __init__(
        self,
        game: str | Game,
        num_players: int | None = None,
        *,
        opponents: Any = "greedy",
        seat: int | None = None,
        render_mode: str | None = None,
        on_illegal: str = "forfeit",
        **options: Any,
    ) -> None:
        setup = make_setup(game, num_players, options)
        super().__init__(setup, render_mode, on_illegal)
        self.observation_space = box(setup, setup.game.observation)
        self.action_space = Discrete(setup.game.num_actions)
        self.state_space = box(setup, setup.game.state)
        self._fixed_seat = read_seat(seat, setup)
        self._seating = Seating(self._hand.tables, *read_opponents(opponents, setup))
        self._seat = 0
        self._paid = False  # the learner has had this hand's reward
        self._interrupted = False  # an opponent raised in mid-step

    def reset(self, *, seed: int | None = None, options: Mapping[str, Any] | None = None) -> tuple[np.ndarray, Info]:
        """Deal a hand and play up to the learner's first turn. `options` may fix the `deck` and the `dealer`."""
        seed = None if seed is None else seed_or_random(seed)
        self._deal(seed, options)
        gymnasium.Env.reset(self, seed=seed)
        tables = self._hand.tables
        self._seat = int(learner_seats(self._fixed_seat, tables.keys, self._setup.players)[0])
        self._paid = False
        self._seating.turn(tables.rows, self._seat)
        self._play_on(None)
        return self._view()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        """A hand that ended before the learner's first turn takes one step too, in which the learner waits."""
        hand = self._hand
        action = self._setup.read_action(action)
        hand.require_deal()
        if self._interrupted:
            raise BarahaError("an opponent failed in this hand; call reset() to deal another")
        reward = 0.0
        if not self._paid:
            if hand.is_legal(self._seat, action):
                self._play_on(action)
            else:
                self._on_illegal.refuse_or_warn(hand.tables, 0, self._seat, action)
                hand.forfeit([self._seat])
                self._show_to_human()
            if not hand.waiting:
                reward = hand.rewards()[self._seat]
                self._paid = True
        observation, info = self._view()
        return observation, reward, self._paid, False, info

    def action_masks(self) -> np.ndarray:
        """The learner's legal actions as int8 [A], under the name that MaskablePPO looks for."""
        return self._hand.observe(self._seat)[1]

    def history(self) -> list[Event]:
        """Every event of this hand that the learner knows of, in order."""
        return self._hand.history(self._seat)

    def describe_action(self, action: Any, observation: Any = None) -> str:
        """What an action would do for the learner: now, or when it had the given observation."""
        return super().describe_action(
            action, self._hand.observe(self._seat)[0] if observation is None else observation
        )

    def parse_action(self, text: str, observation: Any = None) -> int:
        """The inverse of `describe_action`. It also reads typed cards, and raises `BarahaError` for other text."""
        return super().parse_action(text, self._hand.observe(self._seat)[0] if observation is None else observation)

    def redealt(self, seed: int | None = None) -> Self:
        """A copy in which all that the learner does not know is drawn afresh, to fit all that it does."""
        table, _ = self._redealt(self._seat, seed)
        hand, seating = table._hand, table._seating
        seating.forget(hand.tables.rows)
        if any(bot.has_memory for bot in seating.bots):
            # Opponents with memory live through the new hand in place of the real one.
            moves, offenders = hand.moves, hand.offenders
            hand.rewind()
            for actions in moves:
                seating.choose()
                hand.move(actions)
            if offenders:
                hand.forfeit(offenders)
        return table

    def _play_on(self, action: int | None) -> None:
        """Play the learner's action, if there is one, and the opponents' until the learner must choose again."""
        hand = self._hand
        self._interrupted = True
        if action is not None and hand.waiting:
            moves_before = hand.tables.moves_made[0]
            hand.answer(self._seat, action)
            if hand.tables.moves_made[0] > moves_before:
                self._show_to_human()
        if self.render_mode != "human" and not self._setup.game.simultaneous:
            self._seating.play()
            hand.refresh()
        while hand.waiting and not hand.waiting >> self._seat & 1:  # A move at a time, and none begun early.
            chosen = self._seating.choose()
            hand.move([chosen[seat] for seat in hand.seats_to_move])
            self._show_to_human()
        self._interrupted = False

    def _view(self) -> tuple[np.ndarray, Info]:
        observation, mask = self._hand.observe(self._seat)
        forfeited = self._paid and bool(self._hand.offenders)
        return observation, {"action_mask": mask, "seat": self._seat, "illegal_action": forfeited}


class GymVector(ManyTables, VectorEnv):
    """Many tables. By default a finished one is dealt again in the next step."""

    def __init__(
        self,
        game: str | Game,
        num_envs: int = 1,
        num_players: int | None = None,
        *,
        opponents: Any = "greedy",
        seat: int | None = None,
        render_mode: str | None = None,
        on_illegal: str = "forfeit",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        setup = make_setup(game, num_players, options)
        super().__init__(setup, LearnerTables.among(setup, num_envs, opponents, seat, on_illegal), render_mode)
        modes = [mode.value for mode in AutoresetMode]
        named = autoreset_mode.value if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        self.autoreset_mode = AutoresetMode(one_of("autoreset_mode", named, modes))
        self.metadata["autoreset_mode"] = self.autoreset_mode
        self.single_observation_space = box(setup, setup.game.observation)
        self.single_action_space = Discrete(setup.game.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Mapping[str, Any] | None = None) -> tuple[np.ndarray, Info]:
        """`deck` and `dealer` in `options` fix every table's deal, and `reset_mask` picks the tables to deal."""
        self._learner.reset(seed, options, self._rows_to_reset(options))
        if isinstance(seed, int | np.integer):
            VectorEnv.reset(self, seed=int(seed))
        return self._view(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        """Play integer `actions` [N]. If any is refused, no table moves."""
        finished = self._learner.paid.nonzero()[0]
        reward, done, forfeited = self._learner.step(actions)
        endings = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            finished = done.nonzero()[0]
            endings = self._endings(done, forfeited) if len(finished) else {}
        if self.autoreset_mode != AutoresetMode.DISABLED:
            self._learner.deal_next(finished)
        observations, infos = self._view(forfeited)
        return observations, reward, done, np.zeros_like(done), infos | endings

    def render(self) -> tuple[Any, ...] | None:
        frames = self._frames(range(self.num_envs))
        return tuple(frames) if self.render_mode in ("ansi", "rgb_array") else None

    def _rows_to_reset(self, options: Any) -> np.ndarray | None:
        """The tables that `reset_mask` picks, or None for all."""
        reset_mask = plain_keys(options).get("reset_mask") if isinstance(options, Mapping) else None
        if reset_mask is None:
            return None
        chosen = np.asarray(reset_mask)
        if chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
            raise BarahaError(f"reset_mask must be {self.num_envs} booleans, not {chosen.dtype} {list(chosen.shape)}")
        return chosen.nonzero()[0]

    def _view(self, forfeited: np.ndarray) -> tuple[np.ndarray, Info]:
        observations, masks = self._learner.show()
        self._show_to_human()
        return observations, self._infos(masks, forfeited, np.ones(self.num_envs, np.bool_))

    def _endings(self, done: np.ndarray, forfeited: np.ndarray) -> Info:
        """The last view of the hands that are about to be dealt over."""
        observations, masks = self._learner.show()
        last = np.full(self.num_envs, None, object)
        for row in done.nonzero()[0]:
            last[row] = observations[row]
        return _marked({"final_obs": last, "final_info": self._infos(masks, forfeited.copy(), done)}, done)

    def _infos(self, masks: np.ndarray, forfeited: np.ndarray, present: np.ndarray) -> Info:
        return _marked({"action_mask": masks, "seat": self._learner.seats.copy(), "illegal_action": forfeited}, present)


def _marked(infos: Info, present: np.ndarray) -> Info:
    """Gymnasium marks, under "_key", which tables have each key."""
    return infos | {f"_{key}": present.copy() for key in infos}


def register_ids(game: str | Game) -> None:
    """Register `baraha/<id>`. A game from outside comes as itself, so that worker processes need not register it."""
    name = f"baraha/{game if isinstance(game, str) else game.id}"
    kwargs = {"game": game}
    # Neither registry takes a name with a space or the like, which serves everywhere else.
    if not re.fullmatch(r"baraha/[\w.-]+", name):
        return
    if name in gymnasium.registry:  # The same rules are registered again, perhaps with other words or baselines.
        specs = [gymnasium.registry[name]]
        if hasattr(pettingzoo, "register"):
            specs += [pettingzoo.spec(form, name) for form in ("aec", "parallel")]
        for spec in specs:
            spec.kwargs.update(kwargs)
        return
    gymnasium.register(
        name,
        entry_point="baraha.adapters.gymnasium:GymTable",
        vector_entry_point="baraha.adapters.gymnasium:GymVector",
        kwargs=kwargs,
        # The environment checks its own use, and these two wrappers would hide `action_masks()`.
        order_enforce=False,
        disable_env_checker=True,
    )
    if hasattr(pettingzoo, "register"):  # Older versions have no registry.
        pettingzoo.register("aec", name, "baraha:env", kwargs=kwargs)
        pettingzoo.register("parallel", name, "baraha:parallel_env", kwargs=kwargs)
