"""A plain network, for any game."""

from torch import Tensor

from baraha.engine.game import Game
from baraha_training.networks.features import Scaled
from baraha_training.networks.layers import Layers
from baraha_training.networks.network import Network, logits_and_value


class FlatNetwork(Network):
    """Two hidden layers over the whole observation, with its counters scaled down."""

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        self.features = Scaled(game.observation.high)
        self.layers = Layers(self.features.size, width, width, game.num_actions + 1, is_output=True)

    def forward(self, observation: Tensor, mask: Tensor, context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        return logits_and_value(self.layers(self.features(observation), context), mask)
