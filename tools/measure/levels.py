"""The steps of the ladder of opponents: each level in one seat, at a table of the level below."""

import itertools

import baraha

TABLES = [("1234", 2), ("1234", 4), ("123pass", 3), ("123pass", 5)]

if __name__ == "__main__":
    print("| One seat of | Among |", " | ".join(f"{game}, {players} seats" for game, players in TABLES), "|")
    print("|---" * (2 + len(TABLES)) + "|")
    for below, level in itertools.pairwise(["beginner", "casual", "champion"]):
        cells = []
        for game, players in TABLES:
            found = baraha.evaluate(game, [level, below], players, hands=6000, seed=2001).bots[0]
            cells.append(f"{found.share:.1%} ± {100 * (found.share_interval[1] - found.share):.1f}")
        print(f"| `{level}` | `{below}` |", " | ".join(cells), "|")
