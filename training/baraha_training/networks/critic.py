"""A critic that sees every card. It serves training alone, and is no part of the policy or its bot file."""

import numpy as np
import torch
from torch import Tensor

from baraha.engine.game import Game
from baraha_training.networks.features import Scaled
from baraha_training.networks.layers import Layers
from baraha_training.networks.network import Network


class StateCritic(Network):
    """Predicts how much better or worse the hidden cards make a position than the seat can tell."""

    rotations: Tensor

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        self.register_buffer("rotations", torch.from_numpy(_rotations(game)), persistent=False)
        self.features = Scaled(np.concatenate([game.observation.high, game.state.high]))
        self.layers = Layers(self.features.size, width, width // 2, 1, is_output=True)

    def forward(self, observation: Tensor, state: Tensor, seat: Tensor, players: Tensor) -> Tensor:
        """What to add [B] to the seat's own value.

        Args:
            observation: int8 [B, D], what the seat sees.
            state: int8 [B, S], the table with every card shown, told from seat 0.
            seat: int64 [B].
            players: int64 [B], the size of each table.
        """
        state_from_seat = state.gather(1, self.rotations[players, seat])
        features = self.features(torch.cat([observation, state_from_seat], dim=1))
        return self.layers(features).squeeze(1)


def _rotations(game: Game) -> np.ndarray:
    """int64 [players, seat, S]: the order of values that makes each by-seat field of a state start at that seat."""
    seats = game.max_players
    rotations = np.tile(np.arange(game.state.size, dtype=np.int64), (seats + 1, seats, 1))
    by_seat = [positions for positions in game.state.positions.values() if positions.shape[:1] == (seats,)]
    for positions in by_seat:
        for players in range(1, seats + 1):
            seated = positions[:players]
            for seat in range(players):
                rotations[players, seat, seated] = np.roll(seated, -seat, axis=0)
    return rotations
