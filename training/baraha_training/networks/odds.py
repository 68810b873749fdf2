"""`plays`, told some odds that a small network is slow to work out. They take every unseen card to be as likely.

Each feature is here twice, in torch for export and as a compiled loop for the CPU. A test holds them to each other.
"""

import numpy as np
import torch
from numpy import ndarray as Array
from torch import Tensor

from baraha.engine.bits import has_bit
from baraha.engine.compiling import kernel, rule
from baraha.engine.game import Game
from baraha.games.thai_1234.observation import OBSERVATION
from baraha.games.thai_1234.plays import (
    DROP,
    FIRST_DRAW,
    FIRST_PASS,
    HAND_LIMIT,
    HIGHEST_RISE,
    MOST_DRAWN,
    subset_played,
)
from baraha.games.thai_1234.table import MAX_PLAYERS, SEAT
from baraha_training.networks import plays_compiled as compiled
from baraha_training.networks.plays import PlaysNetwork, Position

_AT, _SEAT_AT, _ROW = OBSERVATION.at, SEAT.at, SEAT.size
_RISES = HIGHEST_RISE + 1  # of the count, before the seat's next turn
_FIRST, _SIZE = compiled.ACTION_SIZE, 8 + 3 * _RISES + 3
_MOST_CARDS = HAND_LIMIT * (MAX_PLAYERS - 1) + MOST_DRAWN
# A total may lie this far below the count and still raise it with one more card, and this far above and still raise.
_BELOW, _ABOVE = 12, 2 * HIGHEST_RISE


class OddsNetwork(PlaysNetwork):
    """For each action: the chance to win a showdown, and to have a raise next turn, with and without drawing."""

    action_size = _FIRST + _SIZE
    cards: Tensor
    rises: Tensor
    raises: Tensor
    at_most: Tensor

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        offset, rise, drawn = np.ix_(range(-_BELOW - 1, _ABOVE + 2), range(_RISES), range(14))
        over = offset + drawn - rise
        raises = (over >= 1) & (over <= HIGHEST_RISE) & (offset >= -_BELOW) & (offset <= _ABOVE)
        self.constant("raises", raises.reshape(len(raises), -1))  # [a total less the count, rise and rank drawn]
        self.constant("at_most", np.arange(1, 14)[:, None] <= np.arange(14))
        self.constant("cards", np.arange(_MOST_CARDS))
        self.constant("rises", np.arange(_RISES))

    def _compiled(self, observations: Array, masks: Array) -> tuple[Array, ...]:
        tables, rows, actions, features = compiled.describe(observations, masks, self.action_size)
        _add_odds(observations, rows, actions, features, np.zeros((4, 32), np.int64))
        return tables, rows, actions, features

    def _action_features(self, position: Position, legal: Tensor, rows: Tensor, actions: Tensor) -> Tensor:
        others = position.seats[:, 1:]
        still_in, sizes = others[:, :, self.row["still_in"]], others[:, :, self.row["hand_size"]]
        unseen = position.unseen.sum(1, keepdim=True).clamp(min=1)
        mean = position.unseen @ self.steps[:, None] / unseen
        by_table = [
            position.count, position.stock, unseen, mean,
            position.unseen @ self.steps[:, None].square() / unseen - mean.square(),
            (sizes * still_in).sum(1, keepdim=True),
            (sizes * still_in * (still_in.cumsum(1) == 1)).sum(1, keepdim=True),
        ]  # fmt: skip
        faced, stock, unseen, mean, variance, hidden, following = (
            torch.cat(by_table, 1).index_select(0, rows).split(1, 1)
        )
        of_rank, sums = position.unseen.index_select(0, rows), (position.ranks @ self.slots_in.T).index_select(0, rows)
        kept, raised = self.kept_by.index_select(0, actions), self.raised_by.index_select(0, actions)
        count = torch.maximum(faced, sums.gather(1, raised[:, None]))
        ranks = position.ranks.index_select(0, rows) * self.slots_in.index_select(0, kept)
        size, highest = ranks.clamp(max=1).sum(1, keepdim=True), ranks.amax(1, keepdim=True)
        most = torch.minimum(HAND_LIMIT - size, stock).clamp(max=MOST_DRAWN)
        drawn = torch.where(actions[:, None] >= FIRST_DRAW, self.drawn_by.index_select(0, actions), most)

        beaten = (of_rank @ self.at_most).gather(1, torch.cat([highest, highest - 1], 1).clamp(min=0).long())
        each_card = (beaten[:, :, None] - self.cards).clamp(min=0) / (unseen[:, :, None] - self.cards).clamp(min=1)

        def showdown(drawn: Tensor) -> Tensor:
            top = torch.where(self.cards < (hidden + drawn)[:, :, None], each_card, 1.0).prod(2).mean(1, keepdim=True)
            return 2 * (top + (1 - top) * drawn / (hidden + drawn).clamp(min=1)) - 1

        within, offset = self.within.index_select(0, kept), (sums - count).clamp(-_BELOW - 1, _ABOVE + 1) + _BELOW + 1
        totals = torch.zeros_like(within).scatter_add(1, offset.long(), within)[:, : len(self.raises)]
        raises = (totals @ self.raises).clamp(max=1).reshape(-1, _RISES, 14)
        helped = (raises[:, :, 1:] * of_rank[:, None]).sum(2) * (1 - raises[:, :, 0]) * drawn.clamp(max=1)
        own = (sums.gather(1, kept[:, None]) + drawn * mean - count - 3) / (drawn * variance + 4).sqrt()
        theirs, left, after = (
            (following * mean - count) / (following * variance + 4).sqrt(),
            stock - drawn,
            showdown(drawn),
        )
        parts = [
            showdown(torch.zeros_like(drawn)), after, 2 * after * (left == 0), 2 * after * (left <= MOST_DRAWN),
            (left == 0).float(), drawn / 2, (size + drawn == HAND_LIMIT).float(), left % 2,
            raises[:, :, 0], 2 * helped / unseen, (count - faced == self.rises).float(),
            2 * own / (1 + own.abs()), (own / 2).clamp(-1, 1), 2 * theirs / (1 + theirs.abs()),
        ]  # fmt: skip
        return torch.cat([super()._action_features(position, legal, rows, actions), *parts], 1)


@rule
def _showdown(at_most: Array, highest: int, hidden: int, drawn: int) -> float:
    """From -1 to 1: whether the highest of the kept, the drawn and the others' cards is the seat's. A tie is half."""
    tied, alone, unseen = 1.0, 1.0, max(1, at_most[13])
    for card in range(hidden + drawn):
        each = 1 / max(1, unseen - card)
        tied *= max(0, at_most[highest] - card) * each
        alone *= max(0, at_most[max(0, highest - 1)] - card) * each
    top = (tied + alone) / 2
    return 2 * (top + (1 - top) * drawn / max(1, hidden + drawn)) - 1


@kernel
def _add_odds(observations: Array, rows: Array, actions: Array, features: Array, known: Array) -> None:
    ranks, of_rank, at_most = known[0], known[3], known[1]
    unseen, hidden, following, mean, variance = 1, 0, 0, 0.0, 0.0
    for pair in range(len(rows)):
        seen, action, out = observations[rows[pair]], actions[pair], features[pair]
        if pair == 0 or rows[pair] != rows[pair - 1]:
            compiled.read_cards(seen, ranks, of_rank)
            total = squares = hidden = 0
            for rank in range(1, 14):
                at_most[rank] = at_most[rank - 1] + of_rank[rank]
                total, squares = total + rank * of_rank[rank], squares + rank * rank * of_rank[rank]
            unseen = max(1, at_most[13])
            mean, variance = total / unseen, squares / unseen - (total / unseen) ** 2
            following = 0
            for seat in range(MAX_PLAYERS - 1, 0, -1):
                if seen[_AT.seats + _ROW * seat + _SEAT_AT.still_in]:
                    following = np.int64(seen[_AT.seats + _ROW * seat + _SEAT_AT.hand_size])  # type: ignore[assignment]
                    hidden += following
        played, laid, kept, highest, size = subset_played(action) if action < DROP else 0, 0, 0, 0, 0
        faced, totals = seen[_AT.count], 1  # a set of what the kept cards add up to
        for slot in range(HAND_LIMIT):
            if has_bit(played, slot):
                laid += ranks[slot]
            elif ranks[slot]:
                highest, size, kept, totals = ranks[slot], size + 1, kept + ranks[slot], totals | totals << ranks[slot]
        count = laid if action < FIRST_PASS else faced
        drawn = action - FIRST_DRAW if action >= FIRST_DRAW else min(MOST_DRAWN, HAND_LIMIT - size, seen[_AT.stock])
        left, after = seen[_AT.stock] - drawn, _showdown(at_most, highest, hidden, drawn)
        out[_FIRST], out[_FIRST + 1] = _showdown(at_most, highest, hidden, 0), after
        out[_FIRST + 2], out[_FIRST + 3] = 2 * after * (left == 0), 2 * after * (left <= MOST_DRAWN)
        out[_FIRST + 4], out[_FIRST + 5] = left == 0, drawn / 2
        out[_FIRST + 6], out[_FIRST + 7] = size + drawn == HAND_LIMIT, left % 2
        # Bit i of `near` says whether a total is i - _BELOW more than the count.
        near = totals >> min(count - _BELOW, 62) if count >= _BELOW else totals << _BELOW - count
        for rise in range(_RISES):
            can_raise, helped = near >> _BELOW + rise + 1 & 0b1111 != 0, 0
            for rank in range(1, 14 if drawn and not can_raise else 1):
                helped += of_rank[rank] * (near >> _BELOW + rise + 1 - rank & 0b1111 != 0)
            out[_FIRST + 8 + rise], out[_FIRST + 8 + _RISES + rise] = can_raise, 2 * helped / unseen
        out[_FIRST + 8 + 2 * _RISES + count - faced] = 1
        own = (kept + drawn * mean - count - 3) / np.sqrt(drawn * variance + 4)
        theirs = (following * mean - count) / np.sqrt(following * variance + 4)
        out[-3], out[-2], out[-1] = 2 * own / (1 + abs(own)), min(1, max(-1, own / 2)), 2 * theirs / (1 + abs(theirs))
