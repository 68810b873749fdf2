"""One table as a PettingZoo AEC environment whose observations are prompts and whose actions are replies."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from baraha.adapters.base import OneTable
from baraha.engine.game import Event
from baraha.engine.setup import Setup, agent_name
from baraha.errors import BarahaError, WrongTypeError, quoted
from baraha.text.question import Question, check_retries, forced_action, legal_moves_in_words

_LONGEST_TEXT = 100_000_000  # characters; Gymnasium needs a bound, and no prompt comes near this one
_SAMPLE_LENGTH = 20


class Text(spaces.Text):
    """Gymnasium's, but for any characters. It keeps the name, since some trainers tell a space by its class's name."""

    def __init__(self) -> None:
        super().__init__(max_length=_LONGEST_TEXT, min_length=0)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        """A few random letters, which are no move. To play at random, choose from the info's `legal_moves`."""
        if mask is None and probability is None:
            mask = (_SAMPLE_LENGTH, None)
        return super().sample(mask, probability)


class Prompt(str):
    """A string that has the `dtype` of its space, which PettingZoo's `api_test` asks of every observation."""

    dtype = np.dtype(str)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)  # so that stored prompts open without Baraha


class TextTable(OneTable, AECEnv):
    """Agents are `player_0`, `player_1` and so on, in seat order, as the prompts call them.

    An agent is selected only when it has a choice: forced moves are played for it. Where all seats act at once, they
    choose in seat order and the table then moves. An agent whose reply is refused stays selected.
    """

    agent_selection = "player_0"  # So that `last` before `reset` gets as far as the error that says so.

    def __init__(self, setup: Setup, render_mode: str | None, retries: int) -> None:
        super().__init__(setup, render_mode, on_illegal="forfeit")
        self.metadata["is_parallelizable"] = False
        self.possible_agents = [agent_name(seat) for seat in range(setup.players)]
        self.agents: list[str] = []
        self.observation_spaces = {agent: Text() for agent in self.possible_agents}
        self.action_spaces = {agent: Text() for agent in self.possible_agents}
        self._retries = check_retries(retries)
        self._question: Question | None = None  # of the selected agent, until the hand ends

    def observation_space(self, agent: str) -> spaces.Text:
        return self.observation_spaces[agent_name(self._seat(agent))]

    def action_space(self, agent: str) -> spaces.Text:
        return self.action_spaces[agent_name(self._seat(agent))]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Deal the next hand, or the first under a new `seed`. `options` may fix the `deck` and the `dealer`."""
        self._deal(seed, options)
        self.agents = list(self.possible_agents)
        self.truncations = dict.fromkeys(self.agents, False)
        self._play_forced_moves()
        if not self._hand.seats_to_move:
            # Nobody had a choice. PettingZoo does not let an episode end in `reset`, so the first move is asked for.
            self._hand.rewind()
        self._select_agent()

    def observe(self, agent: str) -> str:
        """The agent's prompt. When it is not to move, this has no legal moves and asks nothing."""
        return Prompt(self.question(agent).prompt())

    def question(self, agent: str) -> Question:
        """What the agent is asked now. Internal: TextArena sends the parts of a prompt as separate messages."""
        seat = self._seat(agent)
        if self._question is not None and self._question.seat == seat:
            return self._question
        return self._new_question(seat)

    def observe_arrays(self, agent: str) -> dict[str, np.ndarray]:
        """The agent's `observation` and `action_mask` as `baraha.env` gives them, for a bot that shares the table."""
        observation, mask = self._hand.observe(self._seat(agent))
        return {"observation": observation, "action_mask": mask}

    def history(self, agent: str) -> list[Event]:
        """Every event of this hand that the agent knows of, in order."""
        return self._hand.history(self._seat(agent))

    def step(self, action: str | None) -> None:
        """Give the reply of `agent_selection`. Once the hand is over, each agent steps once more, with None."""
        if not self.agents:
            raise BarahaError("no agent is left to act; call reset() to deal a hand")
        question = self._question
        if question is None:
            self._was_dead_step(None)
            return
        if not isinstance(action, str):
            raise WrongTypeError(f"an action here is a reply in text, not {quoted(action)}")

        chosen = question.answer(action)
        if chosen is not None:
            self._play(question.seat, chosen)
            self._play_forced_moves()
            self._select_agent()
            return
        if question.is_forfeited:
            self._hand.forfeit([question.seat])
            self._show_to_human()
            self._select_agent()
        agent = agent_name(question.seat)
        self.infos[agent] = self.infos[agent] | {"refusal": question.refusal}

    def _play(self, seat: int, action: int) -> None:
        is_last_to_choose = self._hand.seats_to_move == [seat]
        self._hand.answer(seat, action)
        if is_last_to_choose:
            self._show_to_human()

    def _play_forced_moves(self) -> None:
        while seats := self._hand.seats_to_move:
            _, mask = self._hand.observe(seats[0])
            action = forced_action(mask)
            if action is None:
                return
            self._play(seats[0], action)

    def _select_agent(self) -> None:
        """Ask the next seat, or pay everyone if the hand is over."""
        seats = self._hand.seats_to_move
        self._question = self._new_question(seats[0]) if seats else None
        self.agent_selection = agent_name(seats[0] if seats else 0)
        rewards = [0.0] * len(self.agents) if seats else self._hand.rewards()
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._cumulative_rewards = dict(self.rewards)
        self.terminations = dict.fromkeys(self.agents, not seats)
        self.infos = {agent: self._info(seat) for seat, agent in enumerate(self.agents)}

    def _info(self, seat: int) -> dict[str, Any]:
        legal_moves = []
        if self._is_to_move(seat):
            legal_moves = legal_moves_in_words(self._setup, *self._hand.observe(seat), self._faces)
        return {"legal_moves": legal_moves, "refusal": None, "illegal_action": seat in self._hand.offenders}

    def _is_to_move(self, seat: int) -> bool:
        """Where all act at once, each seat is to move until the table has moved.

        Otherwise the moment at which its prompt changed would tell it whether the seats before it had a choice.
        """
        waiting = self._hand.seats_to_move
        return bool(waiting) if self._setup.game.simultaneous else seat in waiting

    def _new_question(self, seat: int) -> Question:
        observation, mask = self._hand.observe(seat)
        legal = mask if self._is_to_move(seat) else None
        return Question(self._setup, seat, observation, legal, self._hand.history(seat), self._faces, self._retries)

    def _seat(self, agent: str) -> int:
        if agent not in self.possible_agents:
            raise BarahaError(f"unknown agent {quoted(agent)}; this table has {', '.join(self.possible_agents)}")
        return self.possible_agents.index(agent)
