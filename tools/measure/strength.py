"""How strong the champions are: prints the tables of docs/results/champions.md.

python tools/measure/strength.py 1234 [--rival BOT]...    python tools/measure/strength.py 123pass
"""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

import baraha
from baraha.games.pass_123.observation import OBSERVATION
from baraha.games.pass_123.table import FIRST_WATCH, HAND_DOWN

# Training deals from seeds that are derived by hashing, so it meets none of these.
SEED = 20_261_225
PASS_SIZES = (3, 4, 5, 8, 13)


def one_seat(game: str, players: int, bot: str, table: Any, hands: int, seed: int) -> dict[str, Any]:
    """The figures of one seat against a table of another bot."""
    results = baraha.evaluate(game, [bot, table], players, hands=hands, seed=seed, threads=2).to_dict()
    return {**results["bots"][0], "limit_share": results.get("limit_share")}


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(cells: Sequence[object]) -> None:
    print_row(cells)
    print("|---" * len(cells) + "|")


def thai_1234(champion: str, rivals: Sequence[str], seed: int) -> None:
    sizes = (2, 3, 4, 5)
    print_header(["One seat", "Against a table of", "Hands", *(f"{size} players" for size in sizes)])
    print_row(["An even share", "", "", *(f"{1 / size:.1%}" for size in sizes)])
    for bot, table, hands in [
        *((champion, rival, 100_000) for rival in rivals),
        *((bot, "greedy", 20_000) for bot in (champion, *rivals)),
        ("search", "greedy", 4000),
    ]:
        seats = [one_seat("1234", size, bot, table, hands, seed) for size in sizes]
        shares = [
            f"{seat['win_share']:.2%} ± {100 * (seat['share_interval'][1] - seat['win_share']):.2f}" for seat in seats
        ]
        print_row([f"`{bot}`", f"`{table}`", f"{hands:,}", *shares])


class EveryThird:
    """A simple habit that no champion met in training: it passes as `watcher` does, but looks on every third pass."""

    def __init__(self, players: int) -> None:
        self.watcher = baraha.load_bot("watcher", "123pass", players, seed=0)

    def seed(self, seed: int) -> None:
        self.watcher.seed(seed)

    def act(self, observation: dict[str, np.ndarray]) -> int:
        return int(self.act_batch(observation["observation"][None], observation["action_mask"][None])[0])

    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        actions = self.watcher.act_batch(observations, masks)
        looks = (observations[:, OBSERVATION.at.passes] % 3 == 0) & (actions != HAND_DOWN)
        return actions - FIRST_WATCH * looks


def pass_123(champion: str, rivals: Sequence[str], hands: int, seed: int) -> None:
    print_header(["Among", "One seat of", *(f"{size} players" for size in PASS_SIZES)])
    for name in ("random", "greedy", "beginner", "every third", "watcher", "its own kind"):
        for bot in (champion, *rivals):
            seats = []
            for size in PASS_SIZES:
                table = {"every third": EveryThird(size), "its own kind": bot}.get(name, name)
                seats.append(one_seat("123pass", size, bot, table, hands, seed))
            print_row([name, f"`{bot}`", *(f"{seat['reward']:+.3f} ({seat['limit_share']:.0%})" for seat in seats)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=["1234", "123pass"])
    parser.add_argument("--champion", default="champion", help="the bot to measure")
    parser.add_argument("--rival", action="append", help="a bot to compare it with; in 1234, champion-1 unless given")
    parser.add_argument("--hands", type=int, default=5000, help="1-2-3 Pass: rounds for each figure")
    parser.add_argument("--seed", type=int, default=SEED)
    args = parser.parse_args()
    if args.game == "1234":
        thai_1234(args.champion, args.rival or ["champion-1"], args.seed)
    else:
        pass_123(args.champion, args.rival or [], args.hands, args.seed)


if __name__ == "__main__":
    main()
