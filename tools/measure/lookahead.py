"""What look-ahead adds to a 1234 network: by budget, by table size, and among bots that it does not model.

Each row is the network's own win share, from many quick hands, plus look-ahead's lead over it on the same deals.
Rows are kept in results/lookahead.json as they end, and docs/images/lookahead.png is drawn from them.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

import baraha
from baraha.arena.paired import in_one_seat, lead_over
from baraha.arena.statistics import Estimate, summed
from baraha.bots.lookahead import DEFAULT_BUDGET

RESULTS = Path(__file__).with_name("results") / "lookahead.json"
CHART = Path(__file__).parents[2] / "docs" / "images" / "lookahead.png"
BOT, SEED = "champion-1", 1501
# Seats, the other bots, the budget, and hands.
ROWS = [
    (2, BOT, DEFAULT_BUDGET, 2600),
    (4, BOT, DEFAULT_BUDGET, 1400),
    (2, BOT, 300, 6000),
    (2, BOT, 75, 8000),
    (2, "greedy", 150, 4000),
    (2, "search:100", 150, 4000),
]


def measure(players: int, among: str, budget: int, hands: int, threads: int) -> dict[str, Any]:
    bot, base, others = (baraha.load_bot(spec, "1234", players) for spec in (f"{BOT}+search:{budget}", BOT, among))
    own = Estimate(*[1 / players] * 3)
    if among != BOT:
        own = in_one_seat(base, others, 10_000, SEED + 1, threads).share
    began = time.process_time()
    lead, hands = lead_over(bot, base, others, hands // players, SEED, threads)
    seconds = (time.process_time() - began) / hands
    figures = {"own_share": own, "lead": lead.share, "share": summed(own, lead.share), "seconds_a_hand": seconds}
    return {"players": players, "among": among, "budget": budget, "hands": hands} | figures


def draw(rows: list[dict[str, Any]]) -> None:
    rows = sorted((row for row in rows if (row["players"], row["among"]) == (2, BOT)), key=lambda row: row["budget"])
    budgets = [row["budget"] for row in rows]
    axes = (figure := Figure(figsize=(6, 3.4), dpi=120, layout="constrained")).subplots()
    axes.semilogx(budgets, [100 * row["share"][0] for row in rows], marker="o")
    axes.fill_between(budgets, *([100 * row["share"][end] for row in rows] for end in (1, 2)), alpha=0.2, linewidth=0)
    axes.axhline(50, color="grey", linestyle="--")
    axes.set_xticks(budgets, map(str, budgets))
    axes.minorticks_off()
    axes.set(title=f"{BOT}+search:N against {BOT}", xlabel="N, in play-outs", ylabel="Wins in %, with 95% interval")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(CHART)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=range(len(ROWS)))
    parser.add_argument("--threads", type=int, default=2)
    given = parser.parse_args()
    for number in given.rows:
        print(json.dumps(row := measure(*ROWS[number], given.threads)))
        kept = (json.loads(RESULTS.read_text()) if RESULTS.exists() else {}) | {str(number): row}
        RESULTS.write_text(json.dumps(kept, indent=1, sort_keys=True) + "\n")
        draw(list(kept.values()))
