"""An arena's results."""

import dataclasses
from collections.abc import Callable, Sequence
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np

from baraha.arena.duplicate import MAX_HANDS, play_duplicate, seating
from baraha.arena.ratings import rate, seats_outdone
from baraha.arena.statistics import estimate
from baraha.bots.bot import Bot
from baraha.engine.checks import seed_or_random, whole_number
from baraha.engine.game import Game
from baraha.engine.setup import Setup

RESULTS_VERSION = 1


class Samples(NamedTuple):
    """A bot's mean per seat held, for each deal. A deal's rotations share their cards, so the deal is the sample."""

    reward: np.ndarray
    share: np.ndarray

    @classmethod
    def of(cls, game: Game, rewards: np.ndarray, places: np.ndarray | list[int]) -> "Samples":
        shares = game.share.of(rewards.reshape(-1, rewards.shape[2])).reshape(rewards.shape)
        return cls(*(values[:, :, places].mean(axis=(1, 2), dtype=float) for values in (rewards, shares)))

    def figures(self, game: Game) -> dict[str, Any]:
        return self._figures(game, self._largest, (0, 1))

    def lead_over(self, other: "Samples", game: Game) -> dict[str, Any]:
        """The difference deal by deal, so that the luck which both had cancels."""
        lead = Samples(self.reward - other.reward, self.share - other.share)
        return lead._figures(game, self._largest + other._largest, (-1, 1))

    @property
    def _largest(self) -> float:
        """Rewards are taken to lie within 1 of 0, unless they are seen not to."""
        return 1.0 if abs(self.reward).max() <= 1 else np.finfo(np.float32).max.item()

    def _figures(self, game: Game, largest: float, share_range: tuple[float, float]) -> dict[str, Any]:
        reward, share = estimate(self.reward, -largest, largest), estimate(self.share, *share_range)
        return {
            "reward": reward.mean,
            "reward_interval": reward.interval,
            game.share.key: share.mean,
            "share_interval": share.interval,
        }


def deals_for(hands: int, players: int) -> int:
    """`hands` counts every rotation, and is rounded up to whole deals."""
    return -(-whole_number("hands", hands, 1, MAX_HANDS) // players)


def score(
    setup: Setup, bots: Sequence[Bot], hands: int, seed: int, on_hands: Callable[[int], object] | None = None
) -> dict[str, Any]:
    """Play an arena at one table, and return what `baraha arena --json` prints. Each figure is per seat held."""
    seed = seed_or_random(seed)
    rewards = play_duplicate(setup, bots, deals_for(hands, setup.players), seed, on_hands)
    places = [seating(len(bots), setup.players) == index for index in range(len(bots))]
    wins = np.zeros((len(rewards), len(bots), len(bots)), np.int16)
    for first, second in permutations(range(len(bots)), 2):
        wins[:, first, second] = seats_outdone(rewards[:, :, places[first]], rewards[:, :, places[second]])
    entries = [{"name": bot.name, "seats": int(held.sum())} for bot, held in zip(bots, places, strict=True)]
    samples = [Samples.of(setup.game, rewards, held) for held in places]
    return standings(setup, seed, entries, samples, wins) | table_figures(setup.game, rewards)


def standings(
    setup: Setup, seed: int, entries: Sequence[dict[str, Any]], samples: Sequence[Samples], wins: np.ndarray
) -> dict[str, Any]:
    """What both kinds of arena report: each bot's figures and rating, and its lead over each later one."""
    game = setup.game
    return {
        "version": RESULTS_VERSION,
        "game": game.id,
        "players": setup.players,
        "options": dataclasses.asdict(setup.options),
        "hands": len(wins) * setup.players,
        "seed": seed,
        "bots": [
            {**entry, **each.figures(game), "rating": rating.mean, "rating_interval": rating.interval}
            for entry, each, rating in zip(entries, samples, rate(wins), strict=True)
        ],
        "differences": [
            {"bots": [first, second], **samples[first].lead_over(samples[second], game)}
            for first, second in combinations(range(len(samples)), 2)
        ],
    }


def table_figures(game: Game, rewards: np.ndarray) -> dict[str, float]:
    by_hand = rewards.reshape(-1, rewards.shape[2])
    return {share.key: float(share.of(by_hand).mean()) for share in game.table_shares}
