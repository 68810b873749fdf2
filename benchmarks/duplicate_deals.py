"""Are the arena's intervals honest, and how many hands do duplicate deals save? Seeded, so the figures never change.

python benchmarks/duplicate_deals.py
"""

import numpy as np

from baraha.arena.duplicate import play_duplicate
from baraha.arena.scoring import score
from baraha.bots.loading import make_bot
from baraha.engine.setup import Setup
from baraha.games import find_game

ARENAS, HANDS, DEALS = 400, 2000, 20_000
MATCHES = [
    ("1234", 2, "random", "random"),
    ("1234", 4, "random", "random"),
    ("1234", 4, "random", "greedy"),
    ("1234", 2, "champion", "greedy"),
    ("1234", 4, "champion", "greedy"),
    ("1234", 2, "champion", "champion"),
    ("1234", 4, "champion", "champion"),
    ("123pass", 5, "watcher", "greedy"),
    ("123pass", 5, "greedy", "greedy"),
]


def coverage(players):
    """The share of arenas between independently seeded `random` bots whose interval holds the even share."""
    setup, covered = Setup(find_game("1234"), players), 0
    for seed in range(ARENAS):
        bots = [make_bot("random", setup, 2 * seed + place) for place in range(2)]
        low, high = score(setup, bots, HANDS, seed)["bots"][0]["share_interval"]
        covered += low <= 1 / players <= high
    return covered / ARENAS


def hands_needed(game, players, *specs):
    """The hands that duplicate deals need for an interval, as a share of those that independent deals need.

    Each hand by itself is a fair deal with the bot in a fair seat, so the same hands give both variances.
    """
    setup = Setup(find_game(game), players)
    bots = [make_bot(spec, setup, place) for place, spec in enumerate(specs)]
    rewards = play_duplicate(setup, bots, DEALS, seed=0)[:, :, 0].astype(float)
    return players * np.var(rewards.mean(axis=1), ddof=1) / np.var(rewards, ddof=1)


def main():
    print(f"| Players | Of {ARENAS} arenas of {HANDS:,} hands, intervals that cover |\n|---|---|")
    for players in range(2, 6):
        print(f"| {players} | {coverage(players):.1%} |", flush=True)
    print("\n| Game | Players | One seat of | Against | Hands saved |\n|---|---|---|---|---|")
    for game, players, bot, others in MATCHES:
        saved = 1 - hands_needed(game, players, bot, others)
        print(f"| {game} | {players} | `{bot}` | `{others}` | {saved:z.0%} |", flush=True)


if __name__ == "__main__":
    main()
