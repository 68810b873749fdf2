"""PettingZoo's Parallel form. In a game of turns, the other seats wait or are left out of the step."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from baraha.adapters.multi_agent import MultiAgentTable
from baraha.errors import BarahaError, WrongTypeError

Observations = dict[str, dict[str, np.ndarray]]
Infos = dict[str, dict[str, Any]]


class ParallelTable(MultiAgentTable, ParallelEnv):
    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> tuple[Observations, Infos]:
        self._deal(seed, options)
        self.agents = list(self.possible_agents)
        return self._observations(), self._infos()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if not isinstance(actions, Mapping):
            raise WrongTypeError(f"actions must be a dict from agent to action, not {actions!r}")
        hand = self._hand
        chosen = {self._seat(agent): self._setup.read_action(action) for agent, action in actions.items()}
        if not self.agents:
            hand.require_deal()
            return {}, {}, {}, {}, {}
        movers = hand.seats_to_move
        if missing := [self.possible_agents[seat] for seat in movers if seat not in chosen]:
            raise BarahaError(f"no action was given for {', '.join(missing)}, who must act now")
        if offences := [(seat, action) for seat, action in chosen.items() if not hand.is_legal(seat, action)]:
            self._refuse_or_forfeit(offences)
        else:
            hand.move([chosen[seat] for seat in movers])
        self._show_to_human()
        terminations, truncations = dict.fromkeys(self.agents, not hand.movers), dict.fromkeys(self.agents, False)
        if not hand.movers:
            self.agents = []
        return self._observations(), self._rewards(), terminations, truncations, self._infos()

    def _observations(self) -> Observations:
        return {agent: self.observe(agent) for agent in self.possible_agents}
