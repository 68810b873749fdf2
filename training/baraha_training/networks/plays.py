"""A network for 1234 that scores each legal action by the position that it leaves."""

import numpy as np
import torch
from torch import Tensor

from baraha.engine.game import Game
from baraha.games.thai_1234 import plays
from baraha_training.networks.network import Layers, Network, columns, masked

_ALL_SLOTS = plays.SUBSETS
# How far below and above the new count the sums of the kept cards are told apart.
_BELOW, _ABOVE = 13, 18
_OPPONENTS = 4


class PlaysNetwork(Network):
    """One pass over the table, then a small shared pass for each legal action. Suits have no names in it."""

    needs = ("hand_rank", "hand_suit", "face_up", "count", "stock", "still_in")

    slots_in: Tensor
    within: Tensor
    kept_by: Tensor
    raised_by: Tensor
    kind_of: Tensor
    count_code: Tensor
    stock_code: Tensor
    seat_scale: Tensor
    by_rank_and_suit: Tensor
    steps: Tensor

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        layout = game.observation
        self.at = {name: columns(layout, name) for name in ("hand_rank", "hand_suit", "face_up")}
        self.count_at, self.stock_at = int(layout.positions["count"]), int(layout.positions["stock"])
        self.row = {name: int(at.flat[0]) for name, at in layout.positions.items()}
        self.row_size = int(layout.positions["seated"][1])

        subsets, actions = np.arange(_ALL_SLOTS + 1), np.arange(game.num_actions)
        played = np.array([plays.subset_played(action) if action < plays.DROP else 0 for action in actions.tolist()])
        self.constant("slots_in", subsets[:, None] >> np.arange(plays.HAND_LIMIT) & 1)  # [subset, slot]
        self.constant("within", subsets[:, None] & subsets == subsets)  # [subset, those inside it]
        self.constant("kept_by", _ALL_SLOTS - played, torch.int64)
        self.constant("raised_by", played * (actions < plays.FIRST_PASS), torch.int64)
        kinds = [actions < plays.FIRST_PASS, played > 0, *(actions == plays.FIRST_DRAW + n for n in range(4))]
        self.constant("kind_of", np.stack(kinds, axis=1))
        counts, stocks = np.arange(plays.HIGHEST_COUNT + 1)[:, None], np.arange(52)[:, None]
        self.constant("count_code", np.hstack([(counts - np.arange(2, 16)).clip(0, 1), _ramps(counts, 16, 52, 3)]))
        self.constant("stock_code", np.hstack([(stocks - np.arange(8)).clip(0, 1), _ramps(stocks, 8, 40, 4)]))
        self.constant("seat_scale", 1 / layout.high[: self.row_size].clip(max=16))
        cards = np.arange(52)[:, None]
        self.constant("by_rank_and_suit", np.hstack([cards // 4 == np.arange(13), cards % 4 == np.arange(4)]))
        self.constant("steps", np.arange(1, 6))

        blank = torch.zeros(1, layout.size), torch.ones(1, game.num_actions)
        table_size = self._table_features(blank[0]).shape[1]
        action_size = self._action_features(*blank, *torch.zeros(2, 1, dtype=torch.int64)).shape[1]
        self.table_layers = Layers(table_size, width, width // 2)
        self.action_layers = Layers(action_size, width // 2, width // 4, 2, last_gain=0.05)

    def forward(self, observation: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        values, legal = observation.float(), mask.float()
        pairs = legal.nonzero()
        rows, actions = pairs[:, 0], pairs[:, 1]
        table = self.table_layers(self._table_features(values))
        scores = self.action_layers(self._action_features(values, legal, rows, actions), table.index_select(0, rows))
        places = rows * legal.shape[1] + actions
        logits, worth = (
            torch.zeros_like(legal).flatten().scatter(0, places, scores[:, k]).view_as(legal) for k in (0, 1)
        )
        logits = masked(logits, mask)
        # A position is worth what its actions are, weighted by how often they are chosen.
        return logits, (logits.detach().softmax(1) * worth).sum(1)

    def _table_features(self, values: Tensor) -> Tensor:
        seats = values[:, : 5 * self.row_size].reshape(-1, 5, self.row_size)
        others = seats[:, 1:]
        still_in = others[:, :, self.row["still_in"]]
        # Those who have dropped are left out, so the next to play is always first.
        order = (still_in.cumsum(1)[:, None] == self.steps[:_OPPONENTS, None]).float() * still_in[:, None]
        live = (order[:, :, :, None] * others[:, None]).sum(2)
        size, drew = live[:, :, self.row["hand_size"], None], live[:, :, self.row["last_drew"], None]
        held = values[:, self.at["hand_rank"]].reshape(-1, 5, 13).sum(1)
        gone = values[:, self.at["face_up"]] @ self.by_rank_and_suit[:, :13]
        parts = [
            (live * self.seat_scale).flatten(1),
            (size >= self.steps).float().flatten(1),
            (size - drew >= self.steps[:_OPPONENTS]).float().flatten(1),
            seats[:, :, self.row["seated"]],
            (2 - gone - held) / 2,
            self.count_code.index_select(0, values[:, self.count_at].long()),
            self.stock_code.index_select(0, values[:, self.stock_at].long()),
        ]
        return torch.cat(parts, 1)

    def _action_features(self, values: Tensor, legal: Tensor, rows: Tensor, actions: Tensor) -> Tensor:
        """For each legal action, the count and the cards that it leaves."""
        ranks = values[:, self.at["hand_rank"]].reshape(-1, 5, 13)
        suits = values[:, self.at["hand_suit"]].reshape(-1, 5, 4)
        worth = (ranks * torch.arange(1, 14, device=values.device)).sum(2)
        sums = (worth @ self.slots_in.T).index_select(0, rows)
        kept, raised = self.kept_by.index_select(0, actions), self.raised_by.index_select(0, actions)
        count = torch.maximum(values[:, self.count_at].index_select(0, rows)[:, None], sums.gather(1, raised[:, None]))
        within = self.within.index_select(0, kept)

        # Which totals near the new count the kept cards can make: the raises of the next turn.
        offset = (sums - count).clamp(-_BELOW, _ABOVE).long() + _BELOW
        reach = torch.zeros_like(within).scatter_add(1, offset, within).clamp(max=1)
        passes = legal[:, plays.FIRST_PASS : plays.DROP].index_select(0, rows)
        cards = torch.cat([ranks, suits], 2).index_select(0, rows)
        copies = (cards * self.slots_in.index_select(0, kept)[:, :, None]).sum(1)
        of_rank, of_suit = copies[:, :13], copies[:, 13:]
        size = of_suit.sum(1, keepdim=True)
        parts = [
            reach,
            of_rank,
            (of_rank - 1).clamp(0, 1),
            (size >= self.steps).float(),
            (of_suit >= 2).float().sum(1, keepdim=True),
            (of_suit >= 3).float().sum(1, keepdim=True),
            (passes * within[:, 1:]).sum(1, keepdim=True).clamp(max=1),
            (sums.gather(1, kept[:, None]) - count) / 16,
            self.count_code.index_select(0, count[:, 0].long()),
            self.kind_of.index_select(0, actions),
        ]
        return torch.cat(parts, 1)


def _ramps(values: np.ndarray, start: int, stop: int, step: int) -> np.ndarray:
    """A number as a row of gauges that fill one after another."""
    return ((values - np.arange(start, stop, step)) / step).clip(0, 1)
