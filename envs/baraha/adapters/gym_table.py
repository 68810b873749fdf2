"""Gymnasium's form: one learner at one table, among bots. An episode is a hand."""

import copy
from collections.abc import Mapping
from typing import Any, Self

import gymnasium
import numpy as np

from baraha.adapters.lineup import learner_seats, read_opponents, read_seat
from baraha.adapters.one_table import RENDER_MODES, OneTable
from baraha.adapters.spaces import ActionSpace, box
from baraha.bots.bot import Bot
from baraha.engine.chance import derive_seed
from baraha.engine.checks import seed_or_random
from baraha.engine.game import Event, Game
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import find_game

Info = dict[str, Any]


class GymTable(OneTable, gymnasium.Env):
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
        setup = Setup(find_game(game), num_players, options)
        super().__init__(setup, render_mode, on_illegal)
        self.observation_space = box(setup.game.observation)
        self.action_space = ActionSpace(setup.game.num_actions)
        self.state_space = box(setup.game.state)
        self._fixed_seat = read_seat(seat, setup)
        self._bot_at: dict[int, Bot] = {
            place: copy.deepcopy(bot) if hasattr(bot, "reset") else bot
            for bot, places in read_opponents(opponents, setup).items()
            for place in range(1, setup.players)
            if places >> place & 1
        }
        self._seat = 0
        self._paid = False
        self._interrupted = False  # an opponent raised in mid-step

    def reset(self, *, seed: int | None = None, options: Mapping[str, Any] | None = None) -> tuple[np.ndarray, Info]:
        seed = None if seed is None else seed_or_random(seed)
        self._deal(seed, options)
        gymnasium.Env.reset(self, seed=seed)
        if seed is not None:
            self._reseed_opponents(seed)
        self._seat = int(learner_seats(self._fixed_seat, self._hand.records["key"], self._setup.players)[0])
        self._paid, self._interrupted = False, True
        self._reset_memories()
        self._play_on(None)
        return self._view()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        """A hand that ended before the learner's first turn takes one step too, in which the learner waits."""
        hand, action = self._hand, self._setup.read_action(action)
        hand.require_deal()
        if self._interrupted:
            raise BarahaError("an opponent failed in this hand; call reset() to deal another")
        reward = 0.0
        if not self._paid:
            if hand.is_legal(self._seat, action):
                self._play_on(action)
            else:
                self._refuse_or_forfeit([(self._seat, action)])
                self._show_to_human()
            if not hand.movers:
                reward, self._paid = hand.rewards()[self._seat], True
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
        if observation is None:
            return self._describe_action(action, self._seat)
        return super().describe_action(action, observation)

    def redealt(self, seed: int | None = None) -> Self:
        """A copy in which all that the learner does not know is drawn afresh, to fit all that it does."""
        return self._redealt(self._seat, seed)

    def _choose_afresh(self, seat: int, chance: np.random.Generator) -> None:
        """Opponents get new chance, and those with memory live through the new hand in place of the real one."""
        self._reseed_opponents(int(chance.integers(2**63)))
        remembering = self._reset_memories()
        replay = self._hand.rewound()
        for actions in self._hand.moves if remembering else ():
            for mover in replay.seats_to_move:
                if (place := self._place_of(mover)) in remembering:
                    self._bot_at[place].act(_as_dict(*replay.observe(mover)))
            replay.move(actions)

    def _place_of(self, seat: int) -> int:
        return (seat - self._seat) % self._setup.players

    def _reset_memories(self) -> list[int]:
        """Reset the opponents that have memory, and return their places."""
        places = []
        for place, bot in self._bot_at.items():
            if hasattr(bot, "reset"):
                bot.reset()
                places.append(place)
        return places

    def _reseed_opponents(self, seed: int) -> None:
        for place, bot in self._bot_at.items():
            bot.seed(derive_seed(seed, "opponent", place))

    def _play_on(self, action: int | None) -> None:
        """Play the learner's action, if there is one, and the opponents' until the learner must choose again."""
        hand = self._hand
        self._interrupted = True
        while hand.movers and (action is not None or not hand.movers >> self._seat & 1):
            own, action = action or 0, None
            hand.move([own if seat == self._seat else self._opponents_action(seat) for seat in hand.seats_to_move])
            self._show_to_human()
        self._interrupted = False

    def _opponents_action(self, seat: int) -> int:
        bot = self._bot_at[self._place_of(seat)]
        action = bot.act(_as_dict(*self._hand.observe(seat)))
        if not self._hand.is_legal(seat, action):
            raise BarahaError(f"bot {bot.name!r} played illegally: {self._hand.illegal_action(seat, action)}")
        return action

    def _view(self) -> tuple[np.ndarray, Info]:
        observation, mask = self._hand.observe(self._seat)
        forfeited = self._paid and bool(self._hand.offenders)
        return observation, {"action_mask": mask, "seat": self._seat, "illegal_action": forfeited}


def _as_dict(observation: np.ndarray, mask: np.ndarray) -> dict[str, np.ndarray]:
    return {"observation": observation, "action_mask": mask}
