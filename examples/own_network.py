"""A network of your own, trained by a built-in algorithm. Run this file, or from this folder:

baraha train 1234-small --set network=own_network:ResidualNetwork --out runs/residual
"""

import tempfile

import torch
from torch import Tensor, nn

from baraha.authoring import Game
from baraha_training import train


class ResidualNetwork(nn.Module):
    """Two residual blocks with layer norm. It reads its sizes from the game, so it fits any."""

    def __init__(self, game: Game, width: int) -> None:
        super().__init__()
        # Each entry of an observation goes from 0 to a known bound. Dividing by its root keeps large counts in range.
        self.register_buffer("scale", torch.tensor(game.observation.high).clamp(min=1).float().rsqrt())
        self.embed = nn.Linear(game.observation.size, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
            for _ in range(2)
        )
        self.norm = nn.LayerNorm(width)
        self.actor = nn.Linear(width, game.num_actions)
        self.critic = nn.Linear(width, 1)
        nn.init.zeros_(self.actor.weight)  # The first policy is then nearly uniform.

    def forward(self, observation: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """From int8 observations [B, D] and masks [B, A] to logits [B, A] and values [B]. Baraha masks the logits."""
        hidden = self.embed(observation.float() * self.scale)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        hidden = self.norm(hidden)
        return self.actor(hidden), self.critic(hidden)[:, 0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        settings = {"network": ResidualNetwork, "batch": 4096, "minibatch": 512}
        run = train("1234-small", folder, steps=400_000, settings=settings, curve_points=4)
        for point in run.curve:
            print(f"{point['decisions']:>9,} decisions: exploitability {point['exploitability']:.4f}")
