"""An arena's results."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from baraha.arena.duplicate import play_duplicate, seating
from baraha.arena.statistics import estimate
from baraha.bots.bot import Bot
from baraha.engine.checks import seed_or_random, whole_number
from baraha.engine.setup import Setup

RESULTS_VERSION = 1
MAX_HANDS = 10_000_000


def deals_for(hands: int, players: int) -> int:
    """`hands` counts every rotation, and is rounded up to whole deals."""
    return -(-whole_number("hands", hands, 1, MAX_HANDS) // players)


def score(
    setup: Setup, bots: Sequence[Bot], hands: int, seed: int, on_hands: Callable[[int], object] | None = None
) -> dict[str, Any]:
    """Play an arena, and return what `baraha arena --json` prints. Each figure is per seat held."""
    game, players, seed = setup.game, setup.players, seed_or_random(seed)
    rewards = play_duplicate(setup, bots, deals_for(hands, players), seed, on_hands)
    by_hand = rewards.reshape(-1, players)
    shares = game.share.of(by_hand).reshape(rewards.shape)
    bound = max(1.0, float(abs(rewards).max()))
    entries = []
    for index, bot in enumerate(bots):
        places = seating(len(bots), players) == index
        # A deal's rotations share their cards, so the deal is the independent sample.
        reward = estimate(rewards[:, :, places].mean(axis=(1, 2), dtype=float), -bound, bound)
        share = estimate(shares[:, :, places].mean(axis=(1, 2)), 0, 1)
        entries.append(
            {
                "name": bot.name,
                "seats": int(places.sum()),
                "reward": reward.mean,
                "reward_interval": reward.interval,
                game.share.key: share.mean,
                "share_interval": share.interval,
            }
        )
    return {
        "version": RESULTS_VERSION,
        "game": game.id,
        "players": players,
        "options": dataclasses.asdict(setup.options),
        "hands": len(by_hand),
        "seed": seed,
        "bots": entries,
        **{share.key: float(share.of(by_hand).mean()) for share in game.table_shares},
    }
