"""How many hands do play-outs save? And are the adjusted scores unbiased, with intervals that hold the truth?

python tools/measure/playouts.py savings                # about twelve CPU minutes
python tools/measure/playouts.py coverage --rows 0 1    # about four; without --rows it has two more cases

Both are seeded. `--out DIR` keeps each arena of `savings`, so that a stopped run goes on.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import baraha
from baraha.arena.journal import JOURNAL, Journal
from baraha.arena.results import ArenaResult, Figures
from baraha.arena.statistics import Estimate, blended_mean, bounded_mean


class Case(NamedTuple):
    game: str
    players: int
    bot: str
    among: str
    hands: int


SAVINGS = [
    Case("1234", 2, "greedy", "champion", 400),
    Case("1234", 2, "champion-1", "champion", 400),
    Case("1234", 4, "greedy", "champion", 400),
    Case("1234", 4, "champion-1", "champion", 400),
    Case("123pass", 3, "greedy", "champion-2", 399),
]
# Among a fixed bot, play-outs are compiled code, so hundreds of whole arenas can be run.
COVERAGE = [
    Case("1234", 2, "random", "greedy", 0),
    Case("1234", 2, "champion", "greedy", 0),
    Case("1234", 2, 'mixture:{"greedy": 19, "random": 1}', "greedy", 0),  # Rare and large mistakes: the longest tail.
    Case("123pass", 3, "watcher", "greedy", 0),
]
TRUE_HANDS = 200_000
TRUE_HANDS_AMONG_CHAMPIONS = 40_000
RESAMPLES = 4000


def width(figures: Figures) -> float:
    return float(np.ptp(figures.reward_interval))


def score(case: Case, hands: int, **keywords: object) -> ArenaResult:
    return baraha.evaluate(case.game, [case.bot, case.among], case.players, hands=hands, **keywords)


def savings(cases: list[Case], playouts: int, seed: int, out: Path) -> None:
    """An interval's width falls as the root of the hands, so the saving is the square of the ratio of the widths."""
    headings = ["Game", "Seats", "Bot", "Hands", "True reward", "Plain", "Adjusted", "Times fewer hands"]
    headings += ["CPU seconds a hand", "Covered at 50 and 400 hands"]
    print_row(headings)
    print_row(["---"] * len(headings))
    for case in cases:
        truth = score(case, TRUE_HANDS_AMONG_CHAMPIONS, seed=seed + 1).bots[0]
        folder, began = out / "-".join(map(str, case[:4])), time.process_time()
        result = score(case, case.hands, seed=seed, playouts=playouts, out=folder, resume=True)
        seconds = (time.process_time() - began) / case.hands
        adjusted, plain = result.bots[0], result.bots[0].plain
        deals = Deals(result, folder)

        saving = (width(plain) / width(adjusted)) ** 2
        low, high = saving * deals.spread_of_saving()
        cells = [case.game, case.players, f"`{case.bot}`", case.hands]
        cells += [f"{figures.reward:+.3f} ± {width(figures) / 2:.3f}" for figures in (truth, plain, adjusted)]
        cells += [f"{saving:.1f} ({low:.1f} to {high:.1f})", f"{seconds:.2f}"]
        print_row([*cells, ", ".join(f"{deals.coverage(hands):.1%}" for hands in (50, 400))])


class Deals:
    """An arena's deals, from which other arenas are drawn with replacement. Both estimates are moved to a mean of 0.

    Thousands of real arenas among the champion would take days. These keep the long tail, as far as the sample met it.
    """

    def __init__(self, result: ArenaResult, folder: Path) -> None:
        self.players = result.players
        _, kept = Journal(folder / JOURNAL).read()
        plain = np.array([kept.outcomes[0, hand]["rewards"][0] for hand in range(result.hands)], float)
        plain = plain.reshape(-1, self.players).mean(axis=1)
        leads = np.zeros_like(plain)
        for move in result.moves:
            leads[move.deal] -= move.cost / self.players
        self.leads, self.plain = leads - leads.mean(), plain - plain.mean()

    def coverage(self, hands: int) -> float:
        """How often an arena of this many hands has an interval that holds the mean."""
        estimates = map(self._adjusted, self._draw(hands // self.players))
        return float(np.mean([estimate.low <= 0 <= estimate.high for estimate in estimates]))

    def spread_of_saving(self) -> np.ndarray:
        """The bootstrap's 95% interval of the saving, as multiples of the saving in the arena itself."""
        resampled = [self._saving(deals) for deals in self._draw(len(self.plain))]
        return np.quantile(resampled, [0.025, 0.975]) / self._saving(np.arange(len(self.plain)))

    def _draw(self, deals: int) -> np.ndarray:
        return np.random.default_rng(0).integers(len(self.plain), size=(RESAMPLES, deals))

    def _adjusted(self, deals: np.ndarray) -> Estimate:
        return blended_mean(self.leads[deals], Estimate(0, 0, 0), self.plain[deals], step=1 / (self.players - 1))

    def _saving(self, deals: np.ndarray) -> float:
        plain = bounded_mean(self.plain[deals], -1, 1)
        return float(np.ptp(plain.interval) / np.ptp(self._adjusted(deals).interval)) ** 2


def print_row(cells: list[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def coverage(cases: list[Case], playouts: int, seed: int, arenas: dict[int, int]) -> None:
    """Whole arenas on different seeds, beside the plain reward over very many hands."""
    headings = ["Game", "Bot", "Hands", "Arenas", "True reward", "Bias", "Reward covered", "Share covered"]
    print_row(headings)
    print_row(["---"] * len(headings))
    for case in cases:
        bots = [baraha.load_bot(spec, case.game, case.players) for spec in (case.bot, case.among)]
        loaded = case._replace(bot=bots[0], among=bots[1])
        truth = score(loaded, TRUE_HANDS, seed=seed).bots[0]
        for hands, count in arenas.items():
            seeds = range(seed + 1000 * hands, seed + 1000 * hands + count)
            found = [score(loaded, hands, seed=number, playouts=playouts).bots[0] for number in seeds]
            errors = np.array([bot.reward - truth.reward for bot in found])
            margin = np.hypot(1.96 * errors.std() / count**0.5, width(truth) / 2)
            rewards = np.mean([bot.reward_interval[0] <= truth.reward <= bot.reward_interval[1] for bot in found])
            shares = np.mean([bot.share_interval[0] <= truth.share <= bot.share_interval[1] for bot in found])
            cells = [case.game, f"`{case.bot}`", hands, count, f"{truth.reward:+.3f}"]
            cells += [f"{errors.mean():+.3f} ± {margin:.3f}", f"{rewards:.1%}", f"{shares:.1%}"]
            print_row(cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["savings", "coverage"])
    parser.add_argument("--rows", type=int, nargs="+", help="only these cases, counted from 0")
    parser.add_argument("--playouts", type=int, help="256 for savings and 16 for coverage, unless given")
    parser.add_argument("--arenas", type=int, nargs=2, default=[300, 60], help="how many of 50 hands, and of 400")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path)
    given = parser.parse_args()
    every_case = SAVINGS if given.what == "savings" else COVERAGE
    chosen = [every_case[row] for row in given.rows or range(len(every_case))]
    if given.what == "savings":
        with tempfile.TemporaryDirectory() as scratch:
            savings(chosen, given.playouts or 256, given.seed, given.out or Path(scratch))
    else:
        coverage(chosen, given.playouts or 16, given.seed, dict(zip((50, 400), given.arenas, strict=True)))
