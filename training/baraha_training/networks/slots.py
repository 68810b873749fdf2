"""A network for 1-2-3 Pass in which ranks have no names: each slot is described by what is known of its rank."""

import numpy as np
import torch
from torch import Tensor

from baraha.engine.game import Game
from baraha_training.networks.network import Layers, Network, columns

_BY_RANK = ("held", "passed", "received", "passed_age", "received_age")


class SlotsNetwork(Network):
    needs = ("hand_rank", "unseen_age", "players", "passes", "passes_left", "looks", "echoes", *_BY_RANK)

    sizes: Tensor
    marks: Tensor
    copies: Tensor

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        self.at = {name: columns(game.observation, name) for name in self.needs}
        self.constant("sizes", np.arange(4, 14))
        self.constant("marks", [0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 27, 36, 48, 64, 90, 127])
        self.constant("copies", [1, 2, 3])
        size = self._features(torch.ones(1, game.observation.size)).shape[1]
        self.layers = Layers(size, width, width, game.num_actions + 1, last_gain=0.05)

    def forward(self, observation: Tensor, mask: Tensor, added: Tensor | None = None) -> tuple[Tensor, Tensor]:
        return self.layers.logits_and_value(self._features(observation.float()), mask, added)

    def _features(self, values: Tensor) -> Tensor:
        field = {name: values[:, at] for name, at in self.at.items()}
        players, looks = field["players"], field["looks"]
        by_rank = torch.stack([field[name] for name in _BY_RANK], 2)
        held, passed, received, passed_age, received_age = (field["hand_rank"].reshape(-1, 4, 13) @ by_rank).unbind(2)
        ranks_received = field["received"].clamp(max=1).sum(1, keepdim=True)
        parts = [
            (held[:, :, None] >= self.copies).float().flatten(1),
            passed.clamp(max=1),
            received.clamp(max=1),
            (passed_age == players - 1).float(),
            (received_age == 1).float(),
            torch.cat([passed, received, passed_age, received_age, field["unseen_age"], looks], 1).log1p() / 2,
            (field["held"].amax(1, keepdim=True) > self.copies[:2]).float(),
            torch.cat([passed_age, received_age, field["passes"], looks], 1).div(players).clamp(max=4) / 2,
            field["echoes"] / (looks + 1) * 2,
            field["echoes"].log1p() / 2,
            ranks_received / players,
            field["received"].amax(1, keepdim=True) / (looks + 1),
            (players >= self.sizes).float(),
            self._gauges(field["passes"]),
            self._gauges(field["passes_left"]),
        ]
        return torch.cat(parts, 1)

    def _gauges(self, counter: Tensor) -> Tensor:
        """A counter as a row of gauges that fill one after another."""
        return ((counter - self.marks[:-1]) / (self.marks[1:] - self.marks[:-1])).clamp(0, 1)
