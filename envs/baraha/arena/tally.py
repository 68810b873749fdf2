"""From the outcomes of hands to each bot's figures. The sample is the deal, since its rotations share their cards."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from baraha.arena.arena import Arena
from baraha.arena.duplicate import lineup_of
from baraha.arena.outcomes import score
from baraha.arena.results import Difference, Figures, Standing
from baraha.arena.statistics import Moments, rate, seats_outdone

_COUNTED = ("forfeited", "calls", "retries")


@dataclass(frozen=True)
class Tally:
    """Sums over some deals. They take the same memory for any number of deals, and two tallies can be added."""

    bots: Moments  # of each bot's reward per seat held, and then of each bot's share
    wins: Moments  # of the matrix [bot, bot], flattened, of how often a seat of one outdid a seat of the other
    tables: list[Moments]  # for each table, of the first place's reward and share, and then the table's own shares
    counts: np.ndarray  # int64 [3, bot]: forfeits, calls and retries
    largest_reward: float  # in size, and at least 1

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.bots + other.bots,
            self.wins + other.wins,
            [ours + theirs for ours, theirs in zip(self.tables, other.tables, strict=True)],
            self.counts + other.counts,
            max(self.largest_reward, other.largest_reward),
        )


def tally_of(arena: Arena, outcomes: np.ndarray) -> Tally:
    """`outcomes` [table, hand] holds the same whole deals for every table."""
    players, num_bots = arena.setup.players, len(arena.names)
    deals = outcomes.shape[1] // players
    means = np.zeros((2, num_bots, deals))  # the reward, and the share
    wins = np.zeros((num_bots, num_bots, deals))
    counts = np.zeros((len(_COUNTED), num_bots), np.int64)
    by_table, largest_reward = [], 1.0

    def deals_last(values: np.ndarray) -> np.ndarray:
        """From [hand, place] to [place, rotation, deal]. NumPy then sums over the short axes many times as quickly."""
        return np.ascontiguousarray(values.reshape(deals, players, -1).T)

    for table, seated in enumerate(arena.tables):
        bot_of_place, hands = arena.bot_of_place(table), outcomes[table]
        scores = score(arena.setup.game, np.asfortranarray(hands["rewards"]), hands["forfeited"], bot_of_place)
        rewards = deals_last(scores.rewards)
        figures = np.stack([rewards, deals_last(scores.shares)]).mean(axis=2, dtype=float)  # [2, place, deal]
        places = [lineup_of(len(seated), players) == index for index in range(len(seated))]

        if arena.crossed:  # A bot's own figures are the mean of its row, in which it holds the first place.
            means[:, seated[0]] += figures[:, 0] / num_bots
        else:
            for bot, held in zip(seated, places, strict=True):
                means[:, bot] = figures[:, held].mean(axis=1)
        for (bot, held), (other, other_held) in itertools.permutations(zip(seated, places, strict=True), 2):
            if bot != other:
                wins[bot, other] += seats_outdone(rewards[held], rewards[other_held])
        of_table = [deals_last(share)[0].mean(axis=0) for share in scores.table_shares]
        by_table.append(Moments.of(np.transpose([*figures[:, 0], *of_table])))
        for count, name in zip(counts, _COUNTED, strict=True):
            if hands[name].any():
                np.add.at(count, bot_of_place, hands[name].sum(axis=0))
        largest_reward = max(largest_reward, float(abs(rewards).max()))

    bots, pairs = Moments.of(means.reshape(-1, deals).T), Moments.of(wins.reshape(-1, deals).T)
    return Tally(bots, pairs, by_table, counts, largest_reward)


def standings(arena: Arena, tally: Tally, identities: list[str]) -> list[Standing]:
    num_bots = len(arena.names)
    seats = np.ones(num_bots, int) if arena.crossed else np.bincount(arena.bot_of_place(0))
    forfeits, calls, retries = tally.counts.tolist()
    return [
        Standing(
            **_figures(tally.bots, _weights(num_bots, bot), tally.largest_reward),
            name=arena.names[bot],
            identity=identities[bot],
            seats=int(seats[bot]),
            rating=rating.mean,
            rating_interval=(rating.low, rating.high),
            forfeits=forfeits[bot],
            calls=calls[bot],
            retries=retries[bot],
        )
        for bot, rating in enumerate(rate(tally.wins))
    ]


def differences(arena: Arena, tally: Tally) -> list[Difference]:
    num_bots, found = len(arena.names), []
    for first, second in itertools.combinations(range(num_bots), 2):
        weights = _weights(num_bots, first) - _weights(num_bots, second)
        figures = _figures(tally.bots, weights, 2 * tally.largest_reward, lowest_share=-1)
        found.append(Difference(**figures, bots=(first, second)))
    return found


def table_figures(arena: Arena, tally: Tally) -> list[Figures]:
    """For each table, the figures of its first place and those of the whole table."""
    keys, found = [share.key for share in arena.setup.game.table_shares], []
    for moments in tally.tables:
        of_table = dict(zip(keys, (moments.total[2:] / moments.count).tolist(), strict=True))
        found.append(Figures(**_figures(moments, np.eye(2, len(moments.total)), tally.largest_reward), table=of_table))
    return found


def _weights(num_bots: int, bot: int) -> np.ndarray:
    """Two rows that pick one bot's reward and its share out of a sample of `Tally.bots`."""
    return np.eye(2 * num_bots)[[bot, num_bots + bot]]


def _figures(moments: Moments, weights: np.ndarray, reward_bound: float, lowest_share: float = 0) -> dict[str, Any]:
    reward = moments.estimate(weights[0], -reward_bound, reward_bound)
    share = moments.estimate(weights[1], lowest_share, 1)
    return {
        "reward": reward.mean,
        "reward_interval": (reward.low, reward.high),
        "share": share.mean,
        "share_interval": (share.low, share.high),
    }
