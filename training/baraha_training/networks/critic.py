"""A critic that sees every card. It serves training alone, and is no part of the policy or its bot file."""

import numpy as np
import torch
from torch import Tensor

from baraha.engine.game import Game
from baraha_training.networks.network import Layers, Network


class StateCritic(Network):
    """How much better or worse the hidden cards make a position than the seat can tell."""

    scale: Tensor
    turned: Tensor

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        seats = game.max_players
        # For each table size and seat, the state's values with every field that goes by seat told from that seat.
        turned = np.tile(np.arange(game.state.size), (seats + 1, seats, 1))
        for at in (at for at in game.state.positions.values() if at.shape[:1] == (seats,)):
            for players, seat in zip(*np.tril_indices(seats + 1, -1), strict=True):
                turned[players, seat, at[:players]] = np.roll(at[:players], -seat, axis=0)
        self.constant("turned", turned.reshape(-1, game.state.size), torch.int64)
        self.constant("scale", 1 / np.concatenate([game.observation.high, game.state.high]).clip(min=1) ** 0.5)
        self.layers, self._seats = Layers(len(self.scale), width, width // 2, 1, last_gain=0.05), seats

    def forward(self, observation: Tensor, state: Tensor, seat: Tensor, players: Tensor) -> Tensor:
        state = state.gather(1, self.turned.index_select(0, players * self._seats + seat))
        return self.layers(torch.cat([observation, state], 1).float() * self.scale)[:, 0]
