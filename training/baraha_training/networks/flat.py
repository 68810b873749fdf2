"""A plain network, for any game."""

from torch import Tensor

from baraha.engine.game import Game
from baraha_training.networks.network import Layers, Network


class FlatNetwork(Network):
    """Two hidden layers over the whole observation, with its counters scaled down."""

    scale: Tensor

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        self.constant("scale", 1 / game.observation.high.clip(min=1) ** 0.5)
        self.layers = Layers(game.observation.size, width, width, game.num_actions + 1, last_gain=0.05)

    def forward(self, observation: Tensor, mask: Tensor, added: Tensor | None = None) -> tuple[Tensor, Tensor]:
        return self.layers.logits_and_value(observation.float() * self.scale, mask, added)
