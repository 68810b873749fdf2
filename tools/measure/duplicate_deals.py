"""Are the arena's intervals honest, and how many hands do duplicate deals save? Seeded, so the figures never change.

python tools/measure/duplicate_deals.py
"""

import numpy as np

import baraha
from baraha.arena.duplicate import play_duplicate
from baraha.bots.loading import make_bot
from baraha.engine.setup import Setup
from baraha.games import find_game

ARENAS, SIZES, DEALS = 1000, (8, 40, 200, 2000), 20_000
COVERED = [("1234", 2, "random", "random"), ("1234", 4, "random", "greedy"), ("123pass", 5, "watcher", "greedy")]
MATCHES = [
    ("1234", 2, "random", "random"),
    ("1234", 4, "random", "random"),
    ("1234", 4, "random", "greedy"),
    ("1234", 2, "champion-1", "greedy"),
    ("1234", 4, "champion-1", "greedy"),
    ("1234", 2, "champion-1", "champion-1"),
    ("1234", 4, "champion-1", "champion-1"),
    ("123pass", 5, "watcher", "greedy"),
    ("123pass", 5, "greedy", "greedy"),
]


def coverage(game, bots, players):
    """For each size, how often the intervals of the first bot's share, its lead and its rating hold the truth."""

    def figures(hands, seed):
        result = baraha.evaluate(game, bots, players, hands=hands, seed=seed)
        first, lead = result.bots[0], result.differences[0]
        return np.array(
            [
                (first.share, *first.share_interval),
                (lead.reward, *lead.reward_interval),
                (first.rating, *first.rating_interval),
            ]
        )

    truth = figures(4_000_000, ARENAS)[:, 0]
    for hands in SIZES:
        _, low, high = np.transpose([figures(hands, seed) for seed in range(ARENAS)])
        yield " / ".join(f"{share:.1%}" for share in ((truth >= low.T) & (truth <= high.T)).mean(axis=0))


def hands_needed(game, players, *specs):
    """The hands that duplicate deals need for an interval, as a share of those that independent deals need.

    Each hand by itself is a fair deal with the bot in a fair seat, so the same hands give both variances.
    """
    setup = Setup(find_game(game), players)
    bots = [make_bot(spec, setup, place) for place, spec in enumerate(specs)]
    rewards = play_duplicate(setup, bots, DEALS, seed=0)[:, :, 0].astype(float)
    return players * np.var(rewards.mean(axis=1), ddof=1) / np.var(rewards, ddof=1)


def main():
    print("| One seat of |", " | ".join(f"{hands:,} hands" for hands in SIZES), "|\n" + "|---" * (1 + len(SIZES)) + "|")
    for game, players, *bots in COVERED:
        print(
            f"| `{bots[0]}` among `{bots[1]}`, {game}, {players} seats |",
            " | ".join(coverage(game, bots, players)),
            "|",
            flush=True,
        )
    print("\n| Game | Players | One seat of | Against | Hands saved |\n|---|---|---|---|---|")
    for game, players, bot, others in MATCHES:
        saved = 1 - hands_needed(game, players, bot, others)
        print(f"| {game} | {players} | `{bot}` | `{others}` | {saved:z.0%} |", flush=True)


if __name__ == "__main__":
    main()
