"""The default network for 1-2-3 Pass.

The game treats all ranks alike, and so does this network. One that reads the slots in their own order learns a slightly
different policy for each rank, and a best response reads its hand from the names of the ranks that it passes.
"""

import torch
from torch import Tensor

from baraha.engine.game import Game
from baraha.games.pass_123.table import FIRST_WATCH, HAND_DOWN
from baraha_training.networks.features.pass_123 import SETS, SortedHand
from baraha_training.networks.features.pass_123_compiled import CompiledSetFeatures
from baraha_training.networks.layers import Layers
from baraha_training.networks.network import Network, logits_and_value


class SetsNetwork(Network):
    """Two hidden layers over the hand sorted into its sets. Cards that are alike get the same logits."""

    needs = CompiledSetFeatures.needs

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        self.features = CompiledSetFeatures(game)
        self.layers = Layers(SETS.size, width, width, game.num_actions + 1, is_output=True)

    def forward(self, observation: Tensor, mask: Tensor, context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        hand: SortedHand = self.features(observation, mask)
        outputs = self.layers(hand.features, context)

        # The outputs that pass a card go by its place in the sorted hand, and the actions by its slot.
        passing = outputs.gather(1, torch.cat([hand.place, FIRST_WATCH + hand.place], dim=1))
        return logits_and_value(torch.cat([passing, outputs[:, HAND_DOWN:]], dim=1), mask)
