"""What PettingZoo's two forms share: agents, their spaces and their views."""

from typing import Any, Self

import numpy as np
from gymnasium import spaces

from baraha.adapters.one_table import OneTable
from baraha.adapters.spaces import ActionSpace, box, masked_observation_space
from baraha.engine.game import Event
from baraha.engine.setup import Setup, agent_name
from baraha.errors import BarahaError


class MultiAgentTable(OneTable):
    def __init__(self, setup: Setup, render_mode: str | None, on_illegal: str) -> None:
        super().__init__(setup, render_mode, on_illegal)
        game = setup.game
        self.metadata["is_parallelizable"] = game.simultaneous
        self.possible_agents = [agent_name(seat) for seat in range(setup.players)]
        self.agents: list[str] = []
        self.observation_spaces = {agent: masked_observation_space(game) for agent in self.possible_agents}
        self.action_spaces = {agent: ActionSpace(game.num_actions) for agent in self.possible_agents}
        self.state_space = box(game.state)
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[self.possible_agents[self._seat(agent)]]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[self.possible_agents[self._seat(agent)]]

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        observation, mask = self._hand.observe(self._seat(agent))
        return {"observation": observation, "action_mask": mask}

    def history(self, agent: str) -> list[Event]:
        """Every event of this hand that the agent knows of, in order."""
        return self._hand.history(self._seat(agent))

    def describe_action(self, action: Any, observation: Any = None) -> str:
        """What an action would do: for a named agent, for whoever has an observation, or else for the agent to act."""
        if observation is None:
            return self._describe_action(action, self._seat_to_act())
        if isinstance(observation, str):
            return self._describe_action(action, self._seat(observation))
        return super().describe_action(action, observation)

    def redealt(self, agent: str, seed: int | None = None) -> Self:
        """A copy in which all that the agent does not know is drawn afresh, to fit all that it does."""
        return self._redealt(self._seat(agent), seed)

    def _seat_to_act(self) -> int:
        self._hand.require_deal()
        seats = self._hand.seats_to_move
        if len(seats) != 1:
            raise BarahaError("no single agent is to act; name one, as in describe_action(0, 'player_0')")
        return seats[0]

    def _seat(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise BarahaError(f"unknown agent {agent!r}; this table has {', '.join(self.possible_agents)}") from None

    def _infos(self) -> dict[str, dict[str, Any]]:
        offenders = () if self._hand.movers else self._hand.offenders
        return {agent: {"illegal_action": seat in offenders} for agent, seat in self._seats.items()}

    def _rewards(self) -> dict[str, float]:
        if self._hand.movers:
            return dict.fromkeys(self.possible_agents, 0.0)
        return dict(zip(self.possible_agents, self._hand.rewards(), strict=True))
