"""`slots` with a sense of the beat, for a bot that is to keep time with its copies.

A race comes on the beat after a look. So if every seat looks only on even beats, all are watching when it comes.
"""

import numpy as np
import torch
from torch import Tensor, nn

from baraha.engine.game import Game
from baraha.games.pass_123.table import FIRST_WATCH
from baraha_training.networks.slots import SlotsNetwork

_BEATS_A_BAR = 4


class RhythmNetwork(SlotsNetwork):
    looking: Tensor

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        self.constant("looking", np.arange(game.num_actions) < FIRST_WATCH)
        # Self-play keeps the convention but is slow to find it, so the network starts out leaning to it.
        self.lean = nn.Parameter(torch.tensor(5.0))

    def forward(self, observation: Tensor, mask: Tensor, added: Tensor | None = None) -> tuple[Tensor, Tensor]:
        logits, value = super().forward(observation, mask, added)
        passes, left, players = (observation[:, self.at[name]].float() for name in ("passes", "passes_left", "players"))
        # Late in a round, and in the short rounds of three players, finishing matters more than the race.
        rest = passes % 2 * (passes < left) * (players > 3)
        return logits - self.lean * rest * self.looking, value

    def _features(self, values: Tensor) -> Tensor:
        beat = values[:, self.at["passes"]] % _BEATS_A_BAR == torch.arange(_BEATS_A_BAR, device=values.device)
        return torch.cat([super()._features(values), beat.float()], 1)
