"""Both games in TextArena, on top of `text_env`. It needs the extra `textarena`.

Importing this registers `Baraha1234-v0` and `Baraha123Pass-v0`, each also with TextArena's endings `-train` and `-raw`.
Keywords of `textarena.make` go to `text_env`: `retries`, and the game's options.
"""

from typing import Any

import textarena
from textarena.envs.registration import ENV_REGISTRY, register_with_versions
from textarena.wrappers import (
    ActionFormattingWrapper,
    GameMessagesAndCurrentBoardObservationWrapper,
    LLMObservationWrapper,
)

from baraha._api import text_env
from baraha.engine.game import Game
from baraha.errors import BarahaError, quoted
from baraha.games import find_game
from baraha.text.env import TextTable

__all__ = ["register"]

_Kind = textarena.ObservationType


class BarahaEnv(textarena.Env):
    """A game is one hand. Player ids are seat numbers.

    Each player is sent the parts of its prompt as TextArena's kinds of message: the introduction as its PROMPT, each
    event that it knows of as a GAME_ACTION_DESCRIPTION, and the request as a GAME_BOARD.
    """

    def __init__(self, game: str | Game, **keywords: Any) -> None:
        self._game = game
        self._keywords = keywords
        self._table: TextTable | None = None

    def reset(self, num_players: int, seed: int | None = None) -> None:
        """Deal the hand that `text_env` deals first under this seed."""
        table = self._table = text_env(self._game, num_players, render_mode="ansi", **self._keywords)
        table.reset(seed=seed)
        self._events_sent = [0] * num_players
        # The state is given no seed, since it would seed Python's global generator with it.
        self.state = textarena.State(num_players=num_players)
        self.state.standard_resets(
            game_state={},
            player_prompt_function=lambda player_id, game_state: table.question(table.agents[player_id]).introduction(),
            role_mapping=dict(enumerate(table.agents)),
        )
        self._send_news(table)

    def step(self, action: str) -> tuple[bool, dict[str, Any]]:
        """Give the current player's reply. Returns whether the hand is over, and the `refusal` if there was one."""
        table = self._table
        if table is None or self.state.done:
            raise BarahaError("no player is left to act; call reset() to deal a hand")
        agent, player = table.agent_selection, self.state.current_player_id
        table.step(action)
        # The reply goes back to its writer alone, since reasoning gives cards away.
        self.state.add_observation(action, _Kind.PLAYER_ACTION, from_id=player, to_id=player)

        refusal = table.infos[agent]["refusal"]
        if refusal is None:
            self.state.turn += 1
            self.state.game_info[player]["turn_count"] += 1
        self._send_news(table)
        if table.terminations[agent]:
            self._finish(table, reason=f"{agent} forfeits: {refusal}" if refusal else str(table.history(agent)[-1]))
        return self.state.done, {} if refusal is None else {"refusal": refusal}

    def get_board_str(self) -> str:
        """The table with every card shown, for TextArena's render wrapper. No player is sent it."""
        return "" if self._table is None else self._table.render()

    def _send_news(self, table: TextTable) -> None:
        """Send each player its new events, and the player to move its request."""
        for player, agent in enumerate(table.agents):
            history = table.history(agent)
            for event in history[self._events_sent[player] :]:
                self.state.add_observation(event.text, _Kind.GAME_ACTION_DESCRIPTION, to_id=player)
            self._events_sent[player] = len(history)
        player = self.state.current_player_id = table.agents.index(table.agent_selection)
        self.state.add_observation(table.question(table.agent_selection).request(), _Kind.GAME_BOARD, to_id=player)

    def _finish(self, table: TextTable, reason: str) -> None:
        self.state.done = True
        self.state.rewards = {player: table.rewards[agent] for player, agent in enumerate(table.agents)}
        for player, agent in enumerate(table.agents):
            self.state.game_info[player].update(reason=reason, invalid_move=table.infos[agent]["illegal_action"])


class _Forgetting(textarena.ObservationWrapper):
    """TextArena's wrappers keep their messages through `reset`, which would show one hand's cards in the next."""

    def reset(self, num_players: int, seed: int | None = None) -> None:
        self.full_observations: dict[int, list[Any]] = {}
        self.env.reset(num_players=num_players, seed=seed)


class _AllMessages(_Forgetting, LLMObservationWrapper):
    """Every message of this hand."""


class _EventsAndRequest(_Forgetting, GameMessagesAndCurrentBoardObservationWrapper):
    """The introduction, the events of this hand and the latest request."""


def register(env_id: str, game: str | Game, **keywords: Any) -> None:
    """Register a game with TextArena as `env_id`, `env_id-train` and `env_id-raw`.

    Args:
        game: As for `text_env`: a short deck's name, for example, or a `Game` of your own.
        keywords: Defaults for those of `textarena.make`.
    """
    if env_id in ENV_REGISTRY:
        raise BarahaError(f"TextArena already has an environment {quoted(env_id)}; choose another id")
    find_game(game)
    wrappers = {
        "default": [_AllMessages, ActionFormattingWrapper],
        "-train": [_EventsAndRequest, ActionFormattingWrapper],
    }
    register_with_versions(id=env_id, entry_point=BarahaEnv, wrappers=wrappers, game=game, **keywords)


register("Baraha1234-v0", "1234-v0")
register("Baraha123Pass-v0", "123pass-v0")
