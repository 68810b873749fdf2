"""A network for 1234 that scores each legal action by the position that it leaves."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from baraha.engine.game import Game
from baraha.games.thai_1234 import plays
from baraha_training.networks import plays_compiled as compiled
from baraha_training.networks.network import Layers, Network, columns
from baraha_training.networks.sparse import ILLEGAL_LOGIT

_ALL_SLOTS = plays.SUBSETS


@dataclass
class Position:
    """What both passes read from a batch of observations."""

    seats: Tensor  # [B, 5, a seat's fields]
    ranks: Tensor  # [B, 5], by slot; 0 for an empty one
    suits: Tensor  # [B, 5], from 1
    unseen: Tensor  # [B, 13], the copies of each rank that are neither held nor face up
    count: Tensor  # [B, 1]
    stock: Tensor  # [B, 1]


class PlaysNetwork(Network):
    """One pass over the table, then a small shared pass for each legal action. Suits have no names in it."""

    needs = ("hand_rank", "hand_suit", "face_up", "count", "stock", "seated", "still_in", "hand_size", "last_drew")

    action_size = compiled.ACTION_SIZE
    slots_in: Tensor
    within: Tensor
    kept_by: Tensor
    raised_by: Tensor
    drawn_by: Tensor
    kind_of: Tensor
    count_code: Tensor
    stock_code: Tensor
    seat_scale: Tensor
    rank_of: Tensor
    outranks: Tensor
    steps: Tensor

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        layout = game.observation
        self.at = {name: columns(layout, name) for name in ("hand_rank", "hand_suit", "face_up", "count", "stock")}
        self.row = {name: int(at.flat[0]) for name, at in layout.positions.items()}
        self.row_size = int(layout.positions["seated"][1])

        subsets, actions = np.arange(_ALL_SLOTS + 1), np.arange(game.num_actions)
        played = np.array([plays.subset_played(action) if action < plays.DROP else 0 for action in actions.tolist()])
        self.constant("slots_in", subsets[:, None] >> np.arange(plays.HAND_LIMIT) & 1)  # [subset, slot]
        self.constant("within", compiled.WITHIN)  # [subset, those inside it]
        self.constant("kept_by", _ALL_SLOTS - played, torch.int64)
        self.constant("raised_by", played * (actions < plays.FIRST_PASS), torch.int64)
        self.constant("drawn_by", (actions[:, None] - plays.FIRST_DRAW).clip(min=0))
        kinds = [actions < plays.FIRST_PASS, played > 0, *(actions == plays.FIRST_DRAW + n for n in range(4))]
        self.constant("kind_of", np.stack(kinds, axis=1))
        self.constant("count_code", compiled.COUNT_CODE)
        self.constant("stock_code", compiled.STOCK_CODE)
        self.constant("seat_scale", compiled.SEAT_SCALE)
        self.constant("rank_of", np.arange(52)[:, None] // 4 == np.arange(13))  # [card, rank]
        self.constant("outranks", np.arange(1, 14)[:, None] > np.arange(14))  # [rank, a hand's highest]
        self.constant("steps", np.arange(1, 14))

        self.table_layers = Layers(compiled.TABLE_SIZE, width, width // 2)
        self.action_layers = Layers(self.action_size, width // 2, width // 4, 2, last_gain=0.05)

    def forward(self, observation: Tensor, mask: Tensor, added: Tensor | None = None) -> tuple[Tensor, Tensor]:
        table, rows, actions, features = self._describe(observation, mask)
        scores = self.action_layers(features, self.table_layers(table, added), rows)
        places, blank = rows * mask.shape[1] + actions, torch.full_like(mask, ILLEGAL_LOGIT, dtype=torch.float32)
        logits = blank.flatten().scatter(0, places, scores[:, 0]).view_as(blank)
        # A position is worth what its actions are, weighted by how often they are chosen.
        chances = logits.detach().softmax(1).flatten().gather(0, places)
        return logits, torch.zeros_like(blank[:, 0]).scatter_add(0, rows, chances * scores[:, 1])

    def _describe(self, observation: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        """Each table's features, and then for each legal action its row, its number and its features."""
        if self.table_layers.sparse and observation.is_cpu and observation.dtype == mask.dtype == torch.int8:
            return tuple(map(torch.from_numpy, self._compiled(observation.numpy(), mask.numpy())))
        position, pairs = self._read(observation.float()), mask.bool().nonzero()
        rows, actions = pairs[:, 0], pairs[:, 1]
        return (
            self._table_features(position),
            rows,
            actions,
            self._action_features(position, mask.float(), rows, actions),
        )

    def _compiled(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, ...]:
        return compiled.describe(observations, masks, self.action_size)

    def _read(self, values: Tensor) -> Position:
        field = {name: values[:, at] for name, at in self.at.items()}
        ranks = field["hand_rank"].reshape(-1, 5, 13)
        return Position(
            seats=values[:, : 5 * self.row_size].reshape(-1, 5, self.row_size),
            ranks=ranks @ self.steps,
            suits=field["hand_suit"].reshape(-1, 5, 4) @ self.steps[:4],
            unseen=4 - field["face_up"] @ self.rank_of - ranks.sum(1),
            count=field["count"],
            stock=field["stock"],
        )

    def _table_features(self, position: Position) -> Tensor:
        others = position.seats[:, 1:]
        still_in = others[:, :, self.row["still_in"], None]
        # Those who have dropped are left out, so the next to play is always first.
        place = (still_in.cumsum(1) - 1).clamp(min=0).long().expand_as(others)
        live = torch.zeros_like(others).scatter_add(1, place, others * still_in)
        size, drew = live[:, :, self.row["hand_size"], None], live[:, :, self.row["last_drew"], None]
        parts = [
            (live * self.seat_scale).flatten(1),
            (size >= self.steps[:5]).float().flatten(1),
            (size - drew >= self.steps[:4]).float().flatten(1),
            position.seats[:, :, self.row["seated"]],
            position.unseen / 2 - 1,
            self.count_code.index_select(0, position.count[:, 0].long()),
            self.stock_code.index_select(0, position.stock[:, 0].long()),
        ]
        return torch.cat(parts, 1)

    def _action_features(self, position: Position, legal: Tensor, rows: Tensor, actions: Tensor) -> Tensor:
        """For each legal action, the count, the cards and the stock that it leaves."""
        sums = (position.ranks @ self.slots_in.T).index_select(0, rows)
        kept, raised = self.kept_by.index_select(0, actions), self.raised_by.index_select(0, actions)
        count = torch.maximum(position.count.index_select(0, rows), sums.gather(1, raised[:, None]))
        within, slots = self.within.index_select(0, kept), self.slots_in.index_select(0, kept)

        # Which totals near the new count the kept cards can make: the raises of the next turn.
        offset = (sums - count).clamp(-compiled.BELOW, compiled.ABOVE).long() + compiled.BELOW
        reach = torch.zeros_like(within).scatter_add(1, offset, within).clamp(max=1)
        passes = legal[:, plays.FIRST_PASS : plays.DROP].index_select(0, rows)
        ranks, suits = position.ranks.index_select(0, rows) * slots, position.suits.index_select(0, rows) * slots
        of_rank, of_suit = _copies(ranks, 13), _copies(suits, 4)
        parts = [
            reach,
            of_rank,
            (of_rank - 1).clamp(0, 1),
            (of_suit.sum(1, keepdim=True) >= self.steps[:5]).float(),
            (of_suit >= 2).float().sum(1, keepdim=True),
            (of_suit >= 3).float().sum(1, keepdim=True),
            (passes * within[:, 1:]).sum(1, keepdim=True).clamp(max=1),
            (sums.gather(1, kept[:, None]) - count) / 16,
            self.count_code.index_select(0, count[:, 0].long()),
            self.kind_of.index_select(0, actions),
            *self._showdown_features(position, ranks.amax(1, keepdim=True), rows, actions),
        ]
        return torch.cat(parts, 1)

    def _showdown_features(self, position: Position, highest: Tensor, rows: Tensor, actions: Tensor) -> list[Tensor]:
        """How good the highest kept card is, and how soon the stock will run out."""
        higher = (position.unseen @ self.outranks).index_select(0, rows).gather(1, highest.long())
        left = position.stock.index_select(0, rows) - self.drawn_by.index_select(0, actions)
        still_in = position.seats[:, :, self.row["still_in"]].sum(1, keepdim=True).clamp(min=1)
        return [
            (highest >= self.steps[9:]).float(),
            1 / (1 + higher.clamp(min=0)),
            (left < self.steps[:4]).float(),
            (left / still_in.index_select(0, rows) / self.steps[:6]).clamp(max=1),
        ]


def _copies(values: Tensor, highest: int) -> Tensor:
    """How many of each row's values are 1, 2, ... `highest`."""
    zeros = torch.zeros_like(values[:, :1]).repeat(1, highest + 1)
    return zeros.scatter_add(1, values.long(), torch.ones_like(values))[:, 1:]
