"""The network of the first champion of 1-2-3 Pass, which keeps time with its copies.

A race comes on the beat after a look. So if every seat looks only on even beats, all are watching when it comes.
"""

import torch
from torch import Tensor, nn

from baraha.engine.game import Game
from baraha.games.pass_123.table import FIRST_WATCH
from baraha_training.networks.features import columns_of
from baraha_training.networks.features.pass_123 import SLOTS
from baraha_training.networks.features.pass_123_compiled import CompiledSlotFeatures
from baraha_training.networks.layers import Layers
from baraha_training.networks.network import Network, logits_and_value

_BEATS_IN_A_BAR = 4


class RhythmNetwork(Network):
    """`slots`, which also sees the beat of the bar, and has a learned penalty for looking on odd beats."""

    needs = CompiledSlotFeatures.needs

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        self.features = CompiledSlotFeatures(game)
        self.layers = Layers(SLOTS.size + _BEATS_IN_A_BAR, width, width, game.num_actions + 1, is_output=True)
        # Self-play keeps this convention but is slow to find it, so the penalty starts out large.
        self.lean = nn.Parameter(torch.tensor(5.0, dtype=torch.float32))
        self._columns = [columns_of(game.observation, name) for name in ("passes", "passes_left", "players")]

    def forward(self, observation: Tensor, mask: Tensor, context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        passes, passes_left, players = (observation[:, columns].float() for columns in self._columns)
        beat = passes % _BEATS_IN_A_BAR == torch.arange(_BEATS_IN_A_BAR, device=observation.device)
        features = torch.cat([self.features(observation, mask), beat.float()], dim=1)
        logits, value = logits_and_value(self.layers(features, context), mask)

        # Late in a round, and in the short rounds of three players, finishing matters more than the race.
        should_watch = passes % 2 * (passes < passes_left) * (players > 3)
        looks_at_cards = torch.arange(logits.shape[1], device=observation.device) < FIRST_WATCH
        return logits - self.lean * should_watch * looks_at_cards, value
