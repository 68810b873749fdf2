"""PettingZoo's AEC form. Where all seats act at once, they choose in seat order and the table then moves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import AECEnv

from baraha.adapters.multi_agent import MultiAgentTable
from baraha.errors import BarahaError


class AECTable(MultiAgentTable, AECEnv):
    agent_selection = "player_0"  # So that `last` before `reset` gets as far as the error that says so.

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        self._deal(seed, options)
        self.agents = list(self.possible_agents)
        self.truncations = dict.fromkeys(self.agents, False)
        self._chosen: list[int] = []
        self._settle()
        self._select_agent()

    def step(self, action: Any) -> None:
        if not self.agents:
            raise BarahaError("no agent is left to act; call reset() to deal a hand")
        hand, seat = self._hand, self._seats[self.agent_selection]
        if not hand.movers:
            if action is not None:
                self._setup.read_action(action)
            self._was_dead_step(None)
            return
        action = self._setup.read_action(action)
        if hand.is_legal(seat, action):
            self._chosen.append(action)
            if len(self._chosen) == self._setup.seats_at_once:
                hand.move(self._chosen)
                self._chosen = []
        else:
            self._refuse_or_forfeit([(seat, action)])
            self._chosen = []
        if not hand.movers:
            self._settle()
        self._select_agent()
        if not self._chosen:
            self._show_to_human()

    def _seat_to_act(self) -> int:
        self._hand.require_deal()
        return self._seats[self.agent_selection]

    def _choose_afresh(self, seat: int, chance: np.random.Generator) -> None:
        for other in range(len(self._chosen)):
            if other != seat:
                self._chosen[other] = int(chance.choice(np.flatnonzero(self._hand.observe(other)[1])))

    def _settle(self) -> None:
        """Rewards, ends and infos change only when a hand begins or ends."""
        self.rewards = self._rewards()
        self._cumulative_rewards = dict(self.rewards)
        self.terminations = dict.fromkeys(self.agents, not self._hand.movers)
        self.infos = self._infos()

    def _select_agent(self) -> None:
        movers = self._hand.movers
        first_mover = (movers & -movers).bit_length() - 1 if movers else 0
        self.agent_selection = self.possible_agents[first_mover + len(self._chosen)]
