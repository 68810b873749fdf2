"""The networks for 1234, which score each legal action by the position that it leaves."""

from typing import ClassVar

import torch
from torch import Tensor

from baraha.engine.game import Game
from baraha_training.networks.features.thai_1234 import TABLE, Description
from baraha_training.networks.features.thai_1234_compiled import CompiledPlayFeatures
from baraha_training.networks.layers import Layers
from baraha_training.networks.network import ILLEGAL_LOGIT, Network


class PlaysNetwork(Network):
    """One pass over the table, and then a small pass, with shared weights, for each legal action.

        logit(a), Q(a) = action_layers(features of a, context = table_layers(features of the table))
        value = sum over the legal actions of softmax(logit)(a) * Q(a)

    No gradient flows through that softmax, so that the value's error cannot move the policy towards what it predicts.
    """

    needs = CompiledPlayFeatures.needs
    with_odds: ClassVar[bool] = False

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        self.features = CompiledPlayFeatures(game, self.with_odds)
        self.table_layers = Layers(TABLE.size, width, width // 2, is_output=False)
        self.action_layers = Layers(self.features.action_layout.size, width // 2, width // 4, 2, is_output=True)

    def forward(self, observation: Tensor, mask: Tensor, context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        described: Description = self.features(observation, mask)
        table = self.table_layers(described.table, context)  # [B, width / 2]
        scores = self.action_layers(described.actions, table, described.row)  # [P, 2]
        legal_logits, action_values = scores[:, 0], scores[:, 1]

        place = described.row * mask.shape[1] + described.number  # in the flattened [B, A]
        all_illegal = torch.full_like(mask, ILLEGAL_LOGIT, dtype=torch.float32)
        logits = all_illegal.flatten().scatter(0, place, legal_logits).view_as(all_illegal)

        # The softmax of the legal actions alone, which are a few of each row.
        highest = logits.detach().amax(1).index_select(0, described.row)
        weights = (legal_logits.detach() - highest).exp()
        zeros = torch.zeros_like(logits[:, 0])
        total_weight = zeros.scatter_add(0, described.row, weights).clamp(min=1)
        return logits, zeros.scatter_add(0, described.row, weights * action_values) / total_weight


class OddsNetwork(PlaysNetwork):
    """`plays`, also told each action's odds of winning a showdown and of having a raise next turn."""

    with_odds = True
