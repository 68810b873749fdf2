"""Features for 1234: some of the table, and some of the position that each legal action leaves. Suits have no names.

Shapes use B for decisions, and P for all of their legal actions together. A subset of the hand is a number from 0 to
31, with bit i for slot i. An unseen card is one that is neither in the hand nor face up.
"""

import math
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from baraha.engine.game import Game
from baraha.games.thai_1234.plays import (
    DROP,
    FIRST_DRAW,
    FIRST_PASS,
    HAND_LIMIT,
    HIGHEST_COUNT,
    HIGHEST_RISE,
    MOST_DRAWN,
    NUM_ACTIONS,
    subset_played,
)
from baraha.games.thai_1234.table import MAX_PLAYERS, SEAT
from baraha_training.networks.features import Feature, FeatureLayout, Features, columns_of

RANKS, SUITS, CARDS = 13, 4, 52
OTHERS = MAX_PLAYERS - 1
SUBSETS = 2**HAND_LIMIT
WHOLE_HAND = SUBSETS - 1
RISES = HIGHEST_RISE + 1  # The count may rise by 0 to 4 before the seat's next turn.
# Totals of the kept cards are told apart from this far below the count to this far above it.
BELOW, ABOVE = 13, 18
MOST_HIDDEN = HAND_LIMIT * OTHERS + MOST_DRAWN  # the cards of a showdown that a seat cannot see


def _ramps(highest: int, by_ones: range, by_steps: range) -> np.ndarray:
    """[number, ramp]: a thermometer code. Each ramp rises from 0 to 1 as the number passes through its own stretch."""
    numbers = np.arange(highest + 1)[:, None]
    ramps = np.hstack([numbers - by_ones, (numbers - by_steps) / by_steps.step])
    return ramps.clip(0, 1).astype(np.float32)


COUNT_CODE = _ramps(HIGHEST_COUNT, range(2, 16), range(16, 52, 3))
STOCK_CODE = _ramps(CARDS - 1, range(8), range(8, 40, 4))
SEAT_SCALE = (1 / SEAT.high.clip(max=16)).astype(np.float32)
# [subset, other subset]: whether the other lies inside it.
CONTAINS = np.array([[inner & outer == inner for inner in range(SUBSETS)] for outer in range(SUBSETS)])
# [n, k]: the ways to choose k cards of n.
CHOOSE = np.array([[math.comb(n, k) for k in range(MOST_HIDDEN + 1)] for n in range(CARDS + 1)], np.float32)
# [action]: the subset that it plays, which is empty for a drop or a draw.
PLAYED = np.array([subset_played(action) if action < DROP else 0 for action in range(NUM_ACTIONS)])

# "Others" are the other seats that are still in, in order of play, followed by zeros.
TABLE = FeatureLayout(
    Feature("others", OTHERS * SEAT.size, "Each one's row of the observation, scaled"),
    Feature("others_cards", OTHERS * 5, "Whether each holds at least 1 to 5 cards"),
    Feature("others_old_cards", OTHERS * 4, "Whether each holds at least 1 to 4 cards from before its last draw"),
    Feature("seated", MAX_PLAYERS, "Whether the table has each seat"),
    Feature("unseen", RANKS, "The unseen copies of each rank, from -1 for none to 1 for four"),
    Feature("count", COUNT_CODE.shape[1], "The count, as a thermometer code"),
    Feature("stock", STOCK_CODE.shape[1], "The cards in the stock, as a thermometer code"),
)
# The count and the stock are those after the action, and "kept" are the cards that it leaves in the hand.
ACTION = FeatureLayout(
    Feature("totals", BELOW + 1 + ABOVE, "Whether some kept cards add up to each total near the count"),
    Feature("kept_ranks", RANKS, "The kept copies of each rank"),
    Feature("kept_pairs", RANKS, "Whether two or more of each rank are kept"),
    Feature("kept_cards", HAND_LIMIT, "Whether at least 1 to 5 cards are kept"),
    Feature("suits_of_two", 1, "The suits of which two or more cards are kept"),
    Feature("suits_of_three", 1, "The suits of which three or more are kept"),
    Feature("keeps_pass", 1, "Whether the kept cards hold a pass play that is legal now"),
    Feature("kept_total", 1, "The total of the kept cards less the count, over 16"),
    Feature("count", COUNT_CODE.shape[1], "The count, as a thermometer code"),
    Feature("is_raise", 1, "Whether the action is a raise"),
    Feature("is_play", 1, "Whether it is a raise or a pass play"),
    Feature("is_draw", MOST_DRAWN + 1, "Whether it draws exactly 0 to 3 cards"),
    Feature("highest_kept", 4, "Whether the highest kept card is at least a 10, jack, queen and king"),
    Feature("outranked", 1, "1 / (1 + the unseen cards that are higher than that)"),
    Feature("stock_below", 4, "Whether the stock has fewer than 1 to 4 cards"),
    Feature("stock_rounds", 6, "The stock as a share of 1 to 6 cards for each seat still in, up to 1"),
)
# Odds that a small network is slow to work out for itself. They take every unseen card to be equally likely, and a play
# to be followed by the largest draw. A showdown's value runs from -1, for a sure loss, to 1.
ACTION_WITH_ODDS = FeatureLayout(
    *ACTION.features,
    Feature("showdown_now", 1, "The value of a showdown with the kept cards"),
    Feature("showdown", 1, "The value of a showdown after the draw"),
    Feature("showdown_if_last", 1, "Twice that if the draw empties the stock, and otherwise 0"),
    Feature("showdown_if_near", 1, "Twice that if the next draw could empty it, and otherwise 0"),
    Feature("empties_stock", 1, "Whether the draw empties the stock"),
    Feature("drawn", 1, "Half the number of cards drawn"),
    Feature("fills_hand", 1, "Whether the draw makes five cards"),
    Feature("stock_is_odd", 1, "Whether the draw leaves an odd number in the stock"),
    Feature("can_raise", RISES, "Whether the kept cards hold a raise, if the count rises by a further 0 to 4"),
    Feature("draws_raise", RISES, "Where they do not, twice the probability that one drawn card makes one"),
    Feature("rise", RISES, "Whether the action itself raises the count by exactly 0 to 4"),
    Feature("own_margin", 1, "How far the next hand's total should exceed the count + 3, in deviations, squashed"),
    Feature("own_margin_clipped", 1, "Half of that margin, clipped to -1 and 1"),
    Feature("next_margin", 1, "How far the next seat's total should exceed the count, in deviations, squashed"),
)


class Description(NamedTuple):
    """B decisions, and their P legal actions in order."""

    table: Tensor  # float32 [B, TABLE.size]
    actions: Tensor  # float32 [P, ACTION.size or ACTION_WITH_ODDS.size]
    row: Tensor  # int64 [P], the decision that each action belongs to
    number: Tensor  # int64 [P], its number in the action space


@dataclass(frozen=True)
class _Position:
    """What N observations say."""

    seats: Tensor  # [N, 5, SEAT.size], starting with the seat's own
    ranks: Tensor  # [N, 5], by slot: 1 to 13, or 0 for an empty one
    suits: Tensor  # [N, 5], by slot: 1 to 4, or 0 for an empty one
    unseen: Tensor  # [N, 13], the unseen copies of each rank
    count: Tensor  # [N, 1]
    stock: Tensor  # [N, 1]
    legal_passes: Tensor  # [N, 31], whether each subset but the empty one is a legal pass play

    def take(self, rows: Tensor) -> Self:
        return type(self)(*(getattr(self, field.name).index_select(0, rows) for field in fields(self)))


@dataclass(frozen=True)
class _Outcome:
    """What P actions leave."""

    number: Tensor  # int64 [P, 1], the action
    count: Tensor  # [P, 1]
    drawn: Tensor  # [P, 1], the cards that the action itself draws
    ranks: Tensor  # [P, 5], of the kept cards by slot, and 0 elsewhere
    suits: Tensor  # [P, 5], likewise
    subsets: Tensor  # [P, 32], whether each subset of the hand is kept whole
    totals: Tensor  # [P, BELOW + 1 + ABOVE], the feature of that name
    size: Tensor  # [P, 1], how many cards are kept
    total: Tensor  # [P, 1], their total
    highest: Tensor  # [P, 1], their highest rank, or 0


class PlayFeatures(Features[Description]):
    """`TABLE` for each decision, and `ACTION` or `ACTION_WITH_ODDS` for each of its legal actions."""

    needs = ("hand_rank", "hand_suit", "face_up", "count", "stock", "seated", "still_in", "hand_size", "last_drew")

    ranks: Tensor
    high_ranks: Tensor
    one_to_four: Tensor
    one_to_five: Tensor
    one_to_six: Tensor
    rises: Tensor
    draws: Tensor
    slots_in: Tensor
    contains: Tensor
    played: Tensor
    count_code: Tensor
    stock_code: Tensor
    seat_scale: Tensor
    rank_of_card: Tensor
    choose: Tensor
    makes_raise: Tensor

    def __init__(self, game: Game, with_odds: bool) -> None:
        super().__init__(game)
        self.with_odds = with_odds
        self.action_layout = ACTION_WITH_ODDS if with_odds else ACTION
        self._columns = {name: columns_of(game.observation, name) for name in self.needs}
        first_seat = self._columns["seated"].start
        self._seat_columns = slice(first_seat, first_seat + MAX_PLAYERS * SEAT.size)

        self.add_constant("ranks", range(1, RANKS + 1))
        self.add_constant("high_ranks", range(10, RANKS + 1))
        self.add_constant("one_to_four", range(1, 5))
        self.add_constant("one_to_five", range(1, 6))
        self.add_constant("one_to_six", range(1, 7))
        self.add_constant("rises", range(RISES))
        self.add_constant("draws", FIRST_DRAW + np.arange(MOST_DRAWN + 1), torch.int64)
        self.add_constant("slots_in", np.arange(SUBSETS)[:, None] >> np.arange(HAND_LIMIT) & 1)  # [subset, slot]
        self.add_constant("contains", CONTAINS)
        self.add_constant("played", PLAYED, torch.int64)
        self.add_constant("count_code", COUNT_CODE)
        self.add_constant("stock_code", STOCK_CODE)
        self.add_constant("seat_scale", SEAT_SCALE)
        self.add_constant("rank_of_card", np.arange(CARDS)[:, None] // SUITS == np.arange(RANKS))  # [card, rank]
        self.add_constant("choose", CHOOSE)
        # [kept total, further rise and rank drawn]: whether the total and that card make a raise. Rank 0 is no card.
        over_count, rise, rank = np.ix_(range(-BELOW, ABOVE + 1), range(RISES), range(RANKS + 1))
        excess = over_count + rank - rise
        makes_raise = (excess >= 1) & (excess <= HIGHEST_RISE)
        self.add_constant("makes_raise", makes_raise.reshape(len(makes_raise), -1))

    def extra_repr(self) -> str:
        return f"with_odds={self.with_odds}"

    def in_torch(self, observation: Tensor, mask: Tensor) -> Description:
        position = self._read(observation.float(), mask.float())
        legal = mask.bool().nonzero()
        row, number = legal[:, 0], legal[:, 1]
        before = position.take(row)
        after = self._outcome(before, number)
        of_action = self._action_features(before, after)
        if self.with_odds:
            of_action |= self._odds(before, after)
        return Description(TABLE.join(self._table_features(position)), self.action_layout.join(of_action), row, number)

    def _read(self, observation: Tensor, mask: Tensor) -> _Position:
        field = {name: observation[:, columns] for name, columns in self._columns.items()}
        rank_one_hots = field["hand_rank"].reshape(-1, HAND_LIMIT, RANKS)
        suit_one_hots = field["hand_suit"].reshape(-1, HAND_LIMIT, SUITS)
        return _Position(
            seats=observation[:, self._seat_columns].reshape(-1, MAX_PLAYERS, SEAT.size),
            ranks=rank_one_hots @ self.ranks,
            suits=suit_one_hots @ self.one_to_four,
            unseen=SUITS - field["face_up"] @ self.rank_of_card - rank_one_hots.sum(1),
            count=field["count"],
            stock=field["stock"],
            legal_passes=mask[:, FIRST_PASS:DROP],
        )

    def _table_features(self, position: _Position) -> dict[str, Tensor]:
        # Move the seats that are still in to the front, so that the next to play is always first.
        others = position.seats[:, 1:]
        still_in = others[:, :, SEAT.at.still_in, None]
        place = (still_in.cumsum(1) - 1).clamp(min=0).long()
        others = torch.zeros_like(others).scatter_add(1, place.expand_as(others), others * still_in)

        cards = others[:, :, SEAT.at.hand_size, None]
        old_cards = cards - others[:, :, SEAT.at.last_drew, None]
        return {
            "others": (others * self.seat_scale).flatten(1),
            "others_cards": (cards >= self.one_to_five).flatten(1),
            "others_old_cards": (old_cards >= self.one_to_four).flatten(1),
            "seated": position.seats[:, :, SEAT.at.seated],
            "unseen": position.unseen / 2 - 1,
            "count": _look_up(self.count_code, position.count),
            "stock": _look_up(self.stock_code, position.stock),
        }

    def _outcome(self, before: _Position, number: Tensor) -> _Outcome:
        played = self.played.index_select(0, number)[:, None]
        number = number[:, None]
        subset_totals = before.ranks @ self.slots_in.T
        count = torch.where(number < FIRST_PASS, subset_totals.gather(1, played), before.count)

        slots = _look_up(self.slots_in, WHOLE_HAND - played)
        subsets = _look_up(self.contains, WHOLE_HAND - played)
        ranks = before.ranks * slots
        # Each kept subset marks its total. The first and the last place stand for all totals beyond them.
        place = (subset_totals - count).clamp(-BELOW, ABOVE).long() + BELOW
        totals = torch.zeros_like(subsets).scatter_add(1, place, subsets).clamp(max=1)
        return _Outcome(
            number=number,
            count=count,
            drawn=(number - FIRST_DRAW).clamp(min=0).float(),
            ranks=ranks,
            suits=before.suits * slots,
            subsets=subsets,
            totals=totals,
            size=ranks.clamp(max=1).sum(1, keepdim=True),
            total=ranks.sum(1, keepdim=True),
            highest=ranks.amax(1, keepdim=True),
        )

    def _action_features(self, before: _Position, after: _Outcome) -> dict[str, Tensor]:
        of_rank = (after.ranks[:, :, None] == self.ranks).float().sum(1)
        of_suit = (after.suits[:, :, None] == self.one_to_four).float().sum(1)
        higher_cards = (before.unseen * (self.ranks > after.highest)).sum(1, keepdim=True)
        stock = before.stock - after.drawn
        seats_in = before.seats[:, :, SEAT.at.still_in].sum(1, keepdim=True).clamp(min=1)
        return {
            "totals": after.totals,
            "kept_ranks": of_rank,
            "kept_pairs": of_rank >= 2,
            "kept_cards": after.size >= self.one_to_five,
            "suits_of_two": (of_suit >= 2).float().sum(1, keepdim=True),
            "suits_of_three": (of_suit >= 3).float().sum(1, keepdim=True),
            "keeps_pass": (before.legal_passes * after.subsets[:, 1:]).amax(1, keepdim=True),
            "kept_total": (after.total - after.count) / 16,
            "count": _look_up(self.count_code, after.count),
            "is_raise": after.number < FIRST_PASS,
            "is_play": after.number < DROP,
            "is_draw": after.number == self.draws,
            "highest_kept": after.highest >= self.high_ranks,
            "outranked": 1 / (1 + higher_cards.clamp(min=0)),
            "stock_below": stock < self.one_to_four,
            "stock_rounds": (stock / seats_in / self.one_to_six).clamp(max=1),
        }

    def _odds(self, before: _Position, after: _Outcome) -> dict[str, Tensor]:
        largest_draw = torch.minimum(HAND_LIMIT - after.size, before.stock).clamp(max=MOST_DRAWN)
        drawn = torch.where(after.number >= FIRST_DRAW, after.drawn, largest_draw)
        stock = before.stock - drawn

        still_in = before.seats[:, 1:, SEAT.at.still_in]
        cards = before.seats[:, 1:, SEAT.at.hand_size] * still_in
        others_cards = cards.sum(1, keepdim=True)
        next_cards = (cards * (still_in.cumsum(1) == 1)).sum(1, keepdim=True)
        none_and_drawn = torch.cat([torch.zeros_like(drawn), drawn], dim=1)
        showdowns = self._showdown(before.unseen, after.highest, others_cards, none_and_drawn)
        showdown_now, showdown = showdowns[:, :1], showdowns[:, 1:]

        # raises[:, rise, rank]: whether the kept cards and one card of that rank raise the count after that rise.
        unseen = before.unseen.sum(1, keepdim=True).clamp(min=1)
        raises = (after.totals @ self.makes_raise).clamp(max=1).reshape(-1, RISES, RANKS + 1)
        can_raise = raises[:, :, 0]
        helpful_cards = (raises[:, :, 1:] * before.unseen[:, None]).sum(2)

        # A normal approximation to the total of a hand with unseen cards in it. The 4 keeps it from being sure.
        ranks = self.ranks[:, None]
        mean = before.unseen @ ranks / unseen
        variance = before.unseen @ ranks.square() / unseen - mean.square()
        own_margin = (after.total + drawn * mean - after.count - 3) / (drawn * variance + 4).sqrt()
        next_margin = (next_cards * mean - after.count) / (next_cards * variance + 4).sqrt()
        return {
            "showdown_now": showdown_now,
            "showdown": showdown,
            "showdown_if_last": 2 * showdown * (stock == 0),
            "showdown_if_near": 2 * showdown * (stock <= MOST_DRAWN),
            "empties_stock": stock == 0,
            "drawn": drawn / 2,
            "fills_hand": after.size + drawn == HAND_LIMIT,
            "stock_is_odd": stock % 2,
            "can_raise": can_raise,
            "draws_raise": 2 * helpful_cards / unseen * (1 - can_raise) * (drawn > 0),
            "rise": after.count - before.count == self.rises,
            "own_margin": 2 * own_margin / (1 + own_margin.abs()),
            "own_margin_clipped": (own_margin / 2).clamp(-1, 1),
            "next_margin": 2 * next_margin / (1 + next_margin.abs()),
        }

    def _showdown(self, unseen: Tensor, highest: Tensor, others_cards: Tensor, drawn: Tensor) -> Tensor:
        """2 p - 1 for each of `drawn` [P, K], where p is the probability of having the highest card. A tie is half.

        All of k hidden cards come from m of the n unseen ones with probability C(m, k) / C(n, k). If one of them is
        higher than the kept cards, it is among those that the seat drew with probability drawn / k.
        """
        hidden = others_cards + drawn
        k = hidden.clamp(max=MOST_HIDDEN).long()

        def ways_among(copies: Tensor) -> Tensor:
            return self.choose.index_select(0, copies.sum(1).long()).gather(1, k)

        all_ways = ways_among(unseen).clamp(min=1)
        none_higher = ways_among(unseen * (self.ranks <= highest)) / all_ways
        all_lower = ways_among(unseen * (self.ranks < highest)) / all_ways
        kept_wins = (none_higher + all_lower) / 2
        return 2 * (kept_wins + (1 - kept_wins) * drawn / hidden.clamp(min=1)) - 1


def _look_up(table: Tensor, index: Tensor) -> Tensor:
    """The rows of a table that whole numbers [N, 1] name."""
    return table.index_select(0, index[:, 0].long())
