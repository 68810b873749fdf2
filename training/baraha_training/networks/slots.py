"""The network of the second champion of 1-2-3 Pass, which reads the slots in their own order."""

from torch import Tensor

from baraha.engine.game import Game
from baraha_training.networks.features.pass_123 import SLOTS
from baraha_training.networks.features.pass_123_compiled import CompiledSlotFeatures
from baraha_training.networks.layers import Layers
from baraha_training.networks.network import Network, logits_and_value


class SlotsNetwork(Network):
    """Two hidden layers over features that describe each slot by what is known of its rank."""

    needs = CompiledSlotFeatures.needs

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        self.features = CompiledSlotFeatures(game)
        self.layers = Layers(SLOTS.size, width, width, game.num_actions + 1, is_output=True)

    def forward(self, observation: Tensor, mask: Tensor, context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        return logits_and_value(self.layers(self.features(observation, mask), context), mask)
