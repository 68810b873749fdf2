"""PettingZoo's two forms of one table: AEC and Parallel."""

import copy
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.env import AECIterable

from baraha.adapters.base import OneTable
from baraha.adapters.spaces import Discrete, box, masked_observation_space
from baraha.arguments import seed_or_random
from baraha.engine.game import Event
from baraha.engine.setup import Setup, agent_name
from baraha.errors import BarahaError, WrongTypeError, quoted

Observations = dict[str, dict[str, np.ndarray]]
Infos = dict[str, dict[str, Any]]
_INTEGERS = (np.int64, int)


class MultiAgentTable(OneTable):
    """Agents are `player_0`, `player_1` and so on, in seat order."""

    def __init__(self, setup: Setup, render_mode: str | None, on_illegal: str) -> None:
        super().__init__(setup, render_mode, on_illegal)
        game = setup.game
        self.metadata["is_parallelizable"] = game.simultaneous
        self.possible_agents = [agent_name(seat) for seat in range(setup.players)]
        self.agents: list[str] = []
        self.observation_spaces = {agent: masked_observation_space(setup) for agent in self.possible_agents}
        self.action_spaces = {agent: Discrete(game.num_actions) for agent in self.possible_agents}
        self._num_actions = game.num_actions
        self.state_space = box(setup, game.state)
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._just_unpickled = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _just_unpickled=True)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))  # The default way would call `__setstate__`.
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[self.possible_agents[self._seat(agent)]]

    def action_space(self, agent: str) -> spaces.Discrete:
        try:
            return self.action_spaces[agent]
        except (KeyError, TypeError):
            raise self._unknown(agent) from None

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        """What the agent knows now, as fresh arrays: `observation` int8 [D] and `action_mask` int8 [A]."""
        observation, mask = self._hand.observe(self._seat(agent))
        return {"observation": observation, "action_mask": mask}

    def history(self, agent: str) -> list[Event]:
        """Every event of this hand that the agent knows of, in order."""
        return self._hand.history(self._seat(agent))

    def describe_action(self, action: Any, observation: Any = None) -> str:
        """What an action would do: for a named agent, for whoever has an observation, or else for the agent to act."""
        return super().describe_action(action, self._observation_meant(observation))

    def parse_action(self, text: str, observation: Any = None) -> int:
        """The inverse of `describe_action`, for the same agent or observation. It also reads typed cards.

        It raises `BarahaError` if the text names no action, or more than one. The action may be illegal.
        """
        return super().parse_action(text, self._observation_meant(observation))

    def redealt(self, agent: str, seed: int | None = None) -> Self:
        """A copy in which all that the agent does not know is drawn afresh, to fit all that it does."""
        return self._redealt(self._seat(agent), seed)[0]

    def _deal(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        # SuperSuit makes a vector by pickling one environment many times, and resets the copies without a seed. Had
        # the original been reset, they would all go on to the same deals. So a pickle whose hand is thrown away
        # unplayed is taken as a template, and begins a series of its own, as PettingZoo's own games do.
        if seed is None and self._just_unpickled and self._hand.is_unplayed:
            seed = seed_or_random(None)
        super()._deal(seed, options)
        self._just_unpickled = False

    def _observation_meant(self, given: Any) -> Any:
        """The observation that a user means by one, by an agent's name, or by None for the agent to act."""
        if given is None:
            self._hand.require_deal()
            given = self._agent_to_act()
        return self.observe(given) if isinstance(given, str) else given

    def _agent_to_act(self) -> str:
        if len(seats := self._hand.seats_to_move) != 1:
            raise BarahaError("no single agent is to act; name one, as in describe_action(0, 'player_0')")
        return self.possible_agents[seats[0]]

    def _seat(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise self._unknown(agent) from None

    def _unknown(self, agent: object) -> BarahaError:
        return BarahaError(f"unknown agent {quoted(agent)}; this table has {', '.join(self.possible_agents)}")

    def _infos(self) -> Infos:
        offenders = () if self._hand.waiting else self._hand.offenders
        return {agent: {"illegal_action": seat in offenders} for agent, seat in self._seats.items()}

    def _rewards(self) -> dict[str, float]:
        if self._hand.waiting:
            return dict.fromkeys(self.possible_agents, 0.0)
        return dict(zip(self.possible_agents, self._hand.rewards(), strict=True))


class _Agents(AECIterable):
    def __iter__(self) -> Any:
        env = self.env
        for _ in range(self.max_iter):
            if not env.agents:
                return
            yield env.agent_selection


class AECTable(MultiAgentTable, AECEnv):
    """Where all seats act at once, they choose in seat order and the table then moves."""

    agent_selection = "player_0"  # So that `last` before `reset` gets as far as the error that says so.

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Deal the next hand, or the first under a new `seed`. `options` may fix the `deck` and the `dealer`."""
        self._deal(seed, options)
        self.agents = list(self.possible_agents)
        self.truncations = dict.fromkeys(self.agents, False)
        self._chosen: list[int] = []  # in a move that is not yet made
        self._yet_to_choose: dict[int, np.ndarray] = {}  # masks by seat, in a move that a forfeit cut short
        self._settle()
        self._select_agent()

    def agent_iter(self, max_iter: int = 2**63) -> AECIterable:
        """Yields `agent_selection` until no agent is left, or `max_iter` times."""
        return _Agents(self, max_iter)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The observation, reward, termination, truncation and info of `agent_selection`."""
        agent = self.agent_selection
        seen = None
        if observe:
            observation, mask = self._hand.observe(self._seats[agent])
            seen = {"observation": observation, "action_mask": mask}
        return (
            seen,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def step(self, action: Any) -> None:
        """Play the action of `agent_selection`. Once the hand is over, each agent steps once more, with None."""
        if not self.agents:
            raise BarahaError("no agent is left to act; call reset() to deal a hand")
        hand = self._hand
        seat = self._seats[self.agent_selection]
        if not hand.waiting:
            self._step_after_the_end(seat, None if action is None else self._setup.read_action(action))
            return
        # This runs for every decision, and each call saved is a few percent of the loop.
        if not (type(action) in _INTEGERS and 0 <= (action := int(action)) < self._num_actions):
            action = self._setup.read_action(action)
        if not hand.answer(seat, action):
            self._on_illegal.refuse_or_warn(hand.tables, 0, seat, action)
            later = range(seat + 1, self._setup.seats_at_once)
            self._yet_to_choose = {other: hand.observe(other)[1] for other in later}
            hand.forfeit([seat])
        waiting = hand.waiting
        if waiting and len(self._chosen) + 1 < self._setup.seats_at_once:
            self._chosen.append(action)
        elif self._chosen or self.render_mode:
            self._chosen = []
            self._show_to_human()
        if waiting:
            self.agent_selection = self.possible_agents[(waiting & -waiting).bit_length() - 1]  # the lowest seat
        else:
            self._settle()
            self._select_agent()

    def _step_after_the_end(self, seat: int, action: int | None) -> None:
        """After a forfeit, the later seats of that move may still choose, as `aec_to_parallel` has them do."""
        if action is None or seat not in self._yet_to_choose:
            self._yet_to_choose = {}
            self._was_dead_step(None)
            return
        agent = self.agent_selection
        self._clear_rewards()
        if not self._yet_to_choose.pop(seat)[action]:
            self._hand.forfeit([*self._hand.offenders, seat])
            self.rewards[agent] = float(self._setup.game.forfeit_reward)
            self.infos = self._infos()
        self._cumulative_rewards[agent] = self.rewards[agent]
        self._select_agent()

    def redealt(self, agent: str, seed: int | None = None) -> Self:
        """A copy in which all that the agent does not know is drawn afresh, to fit all that it does."""
        table, rng = self._redealt(self._seat(agent), seed)
        for seat in range(len(table._chosen)):
            if seat != self._seat(agent):
                table._chosen[seat] = int(rng.choice(np.flatnonzero(table._hand.observe(seat)[1])))
            table._hand.answer(seat, table._chosen[seat])
        return table

    def _agent_to_act(self) -> str:
        return self.agent_selection

    def _settle(self) -> None:
        """Rewards, ends and infos change only when a hand begins or ends."""
        self.rewards = self._rewards()
        self._cumulative_rewards = dict(self.rewards)
        self.terminations = dict.fromkeys(self.agents, not self._hand.waiting)
        self.infos = self._infos()

    def _select_agent(self) -> None:
        waiting = self._hand.waiting
        seat = (waiting & -waiting).bit_length() - 1 if waiting else min(self._yet_to_choose, default=0)
        self.agent_selection = self.possible_agents[seat]


class ParallelTable(MultiAgentTable, ParallelEnv):
    """In a game of turns, the other seats wait or are left out of the step."""

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> tuple[Observations, Infos]:
        """Deal the next hand, or the first under a new `seed`. `options` may fix the `deck` and the `dealer`."""
        self._deal(seed, options)
        self.agents = list(self.possible_agents)
        return self._observations(), self._infos()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play an action for each agent to move. Returns observations, rewards, terminations, truncations and infos."""
        if not isinstance(actions, Mapping):
            raise WrongTypeError(f"actions must be a dict from agent to action, not {quoted(actions)}")
        hand = self._hand
        chosen = {self._seat(agent): self._setup.read_action(action) for agent, action in actions.items()}
        if not self.agents:
            hand.require_deal()
            return {}, {}, {}, {}, {}
        movers = hand.seats_to_move
        if missing := [self.possible_agents[seat] for seat in movers if seat not in chosen]:
            raise BarahaError(f"no action was given for {', '.join(missing)}, who must act now")
        if offenders := [seat for seat, action in chosen.items() if not hand.is_legal(seat, action)]:
            self._on_illegal.refuse_or_warn(hand.tables, 0, offenders[0], chosen[offenders[0]])
            hand.forfeit(offenders)
        else:
            hand.move([chosen[seat] for seat in movers])
        self._show_to_human()
        terminations = dict.fromkeys(self.agents, not hand.waiting)
        truncations = dict.fromkeys(self.agents, False)
        if not hand.waiting:
            self.agents = []
        return self._observations(), self._rewards(), terminations, truncations, self._infos()

    def _observations(self) -> Observations:
        return {agent: self.observe(agent) for agent in self.possible_agents}
