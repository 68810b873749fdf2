"""A user's own class as a network."""

import torch
from torch import Tensor, nn

from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.engine.tables import Tables
from baraha.errors import BarahaError
from baraha_training.networks.network import Network, masked, memory_size_of

_TRIAL_ROWS = 3


class OwnNetwork(Network):
    """It masks the logits of `module`, which is `kind(game, width)`."""

    graph_is_fixed = False

    def __init__(self, kind: type[nn.Module], game: Game, width: int) -> None:
        super().__init__(game, width)
        try:
            self.module = kind(game, width)
            self.memory_size = memory_size_of(self.module)
            self._try_out(game)
        except Exception as error:  # It is anybody's code.
            contract = (
                f"it is made as {kind.__name__}(game, width), and maps int8 observations [B, {game.observation.size}] "
                f"and masks [B, {game.num_actions}] to logits [B, {game.num_actions}] and values [B]"
            )
            raise BarahaError(f"cannot use {kind.__name__} ({type(error).__name__}: {error}); {contract}") from error

    def forward(self, observation: Tensor, mask: Tensor, *memory: Tensor) -> tuple[Tensor, ...]:
        logits, value, *next_memory = self.module(observation, mask, *memory)
        return masked(logits.float(), mask), value.float().flatten(), *next_memory

    def _try_out(self, game: Game) -> None:
        """A wrong shape could broadcast in a loss, and train on without a word."""
        tables = Tables([Setup(game)], [_TRIAL_ROWS])
        tables.deal(tables.rows)
        inputs = [torch.from_numpy(array) for array in tables.look(tables.rows, tables.movers)]
        if self.memory_size:
            inputs.append(torch.zeros(_TRIAL_ROWS, self.memory_size))
        with torch.no_grad():
            outputs = self.module.cpu().eval()(*inputs)
        self.module.train()
        shapes = [list(output.shape) for output in ([outputs] if isinstance(outputs, Tensor) else outputs)]
        logits_shape, memory_shapes = [_TRIAL_ROWS, game.num_actions], [list(memory.shape) for memory in inputs[2:]]
        if shapes not in ([logits_shape, value, *memory_shapes] for value in ([_TRIAL_ROWS], [_TRIAL_ROWS, 1])):
            raise ValueError(f"for {_TRIAL_ROWS} rows it returned {' and '.join(map(str, shapes))}")
