"""A network with a memory of the seat's earlier decisions in the hand."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from baraha.engine.game import Game
from baraha.errors import BarahaError
from baraha_training.networks.features import Scaled
from baraha_training.networks.network import Network


class RecurrentNetwork(Network):
    """A GRU reads each observation, and its state is the `context` of a base network."""

    def __init__(self, game: Game, width: int, base: Network) -> None:
        super().__init__(game, width)
        self.base = base
        self.memory_size = max(4, width // 4)
        self.features = Scaled(game.observation.high)
        self.gru = nn.GRU(self.features.size, self.memory_size, dtype=torch.float32)
        self.recall = nn.Linear(self.memory_size, width, dtype=torch.float32)

    def forward(self, observation: Tensor, mask: Tensor, memory: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """One decision for each row, given its memory [B, M]. Returns the logits, the values and the next memory."""
        if memory is None:
            raise BarahaError("a recurrent network needs its memory; in a loss, call self.predict(batch)")
        memory = torch.gru_cell(self.features(observation), memory, *self.gru.all_weights[0])
        logits, value = self.base(observation, mask, self.recall(memory))
        return logits, value, memory

    def over_hands(self, observation: Tensor, mask: Tensor, step: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [N, A] and values [N] for whole sequences, each starting from an empty memory.

        A sequence is one seat's decisions in one hand. Its rows must be together and in order, so that `step`,
        int64 [N], counts 0, 1, 2, ... along each.
        """
        step = step.cpu()  # A packed sequence keeps its sizes on the CPU.
        sequence = (step == 0).cumsum(0) - 1
        lengths = sequence.bincount()
        rank_by_length = lengths.argsort(descending=True, stable=True).argsort()

        # The GRU takes every first step, then every second, and so on, each time with the longest sequence first.
        packed_order = (step * len(lengths) + rank_by_length[sequence]).argsort().to(observation.device)
        packed = PackedSequence(self.features(observation[packed_order]), batch_sizes=step.bincount())
        packed_memory, _ = self.gru(packed)
        memory = packed_memory.data.index_select(0, packed_order.argsort())
        return self.base(observation, mask, self.recall(memory))
