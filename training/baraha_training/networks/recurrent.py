"""A network with a memory of the seat's earlier decisions in the hand."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from baraha.engine.game import Game
from baraha.errors import BarahaError
from baraha_training.networks.network import Network


class RecurrentNetwork(Network):
    """A GRU reads each observation, and what it holds joins the first layer of another network."""

    scale: Tensor

    def __init__(self, game: Game, width: int, base: Network) -> None:
        super().__init__(game, width)
        self.base, self.memory_size = base, max(4, width // 4)
        self.constant("scale", 1 / game.observation.high.clip(min=1) ** 0.5)
        self.gru = nn.GRU(game.observation.size, self.memory_size)
        self.recall = nn.Linear(self.memory_size, width)

    def forward(self, observation: Tensor, mask: Tensor, memory: Tensor | None = None) -> tuple[Tensor, ...]:
        """One decision for each row. It also takes the memory [B, M], and gives the next."""
        if memory is None:
            raise BarahaError("a recurrent network needs its memory; in a loss, call self.predict(batch)")
        memory = torch.gru_cell(observation.float() * self.scale, memory, *self.gru.all_weights[0])
        return *self.base(observation, mask, self.recall(memory)), memory

    def over_hands(self, observation: Tensor, mask: Tensor, step: Tensor) -> tuple[Tensor, Tensor]:
        """For rows in which each seat's decisions of a hand are together and in order."""
        step = step.cpu()
        sequence = (step == 0).cumsum(0) - 1
        longest_first = sequence.bincount().argsort(descending=True, stable=True).argsort()
        order = (step * len(longest_first) + longest_first[sequence]).argsort().to(observation.device)
        packed = self.gru(PackedSequence(observation[order].float() * self.scale, step.bincount()))[0]
        return self.base(observation, mask, self.recall(packed.data.index_select(0, order.argsort())))
