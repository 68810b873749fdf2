"""The learning curve: scoring a policy as it trains, and drawing the scores."""

import io
from collections.abc import Sequence

import numpy as np
from torch import nn

from baraha.arena.duplicate import deals_for, play_duplicate
from baraha.arena.statistics import bounded_mean
from baraha.bots.bot import Bot
from baraha.engine.chance import derive_seed
from baraha.engine.setup import Setup
from baraha.exact.answers import has_quick_answer, judge
from baraha_training.networks.bot import TorchBot


def score_policy(policy: nn.Module, opponents: Sequence[Bot], hands: int, seed: int) -> dict[str, float]:
    """One seat's reward and share at a table of each opponent, and their means. Each has its own table size."""
    rewards, shares = [], []
    by_size: dict[str, float] = {}
    for opponent in opponents:
        setup, players = opponent.setup, opponent.setup.players
        deals = max(2, deals_for(max(1, hands // len(opponents)), players))
        learner = TorchBot("learner", setup, policy)
        paid = play_duplicate(setup, [learner, opponent], deals, derive_seed(seed, "curve"))  # [deal, rotation, place]
        rewards.append(float(paid[:, :, 0].mean()))
        won = setup.game.share.of(paid.reshape(-1, players))[:, 0]
        shares.append(bounded_mean(won.reshape(-1, players).mean(axis=1), 0, 1))
        by_size |= {f"reward_{players}": rewards[-1], f"share_{players}": shares[-1].mean}
    return {
        "reward": float(np.mean(rewards)),
        "share": float(np.mean([share.mean for share in shares])),
        "share_margin": float(np.linalg.norm([(share.high - share.low) / 2 for share in shares])) / len(shares),
        **(by_size if len(opponents) > 1 else {}),
    }


def exact_point(policy: nn.Module, setup: Setup) -> dict[str, float]:
    """The policy's exact scores, where they take only seconds. With a memory they would take far longer."""
    bot = TorchBot("learner", setup, policy)
    if bot.has_memory or not has_quick_answer(setup):
        return {}
    exact = judge(bot, quiet=True)
    if not setup.game.simultaneous:
        return {"exploitability": exact.exploitability}
    # A bot that stalls every round is hard to exploit but earns about -1, so the gain alone would flatter it.
    return {"shortfall": exact.shortfall, "exploitability": exact.exploitability, "value": exact.value}


def draw_curve(curve: Sequence[dict[str, float]], setups: Sequence[Setup], against: str) -> bytes:
    """A PNG of the exact scores where they were measured, and otherwise of the share against a bot."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, PercentFormatter

    def column(key: str) -> np.ndarray:
        return np.array([point.get(key, np.nan) for point in curve])

    sizes = [setup.players for setup in setups]
    where = f"{setups[0].title} at {', '.join(map(str, sizes))} players"
    decisions = column("decisions")
    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    if "shortfall" in curve[-1]:
        axes.semilogy(decisions, column("shortfall"), marker="o", markersize=4, label="Shortfall: the sum of these two")
        axes.semilogy(decisions, column("exploitability"), linestyle="--", label="What a best response gains")
        axes.semilogy(decisions, -column("value"), linestyle=":", label="What the bot loses among its own kind")
        axes.set_title(f"{where}: exact shortfall", parse_math=False)
        axes.set_ylabel("Reward a round (lower is better)")
        axes.legend(frameon=False)
    elif "exploitability" in curve[-1]:
        axes.semilogy(decisions, column("exploitability"), marker="o", markersize=4)
        axes.set_title(f"{where}: what a best response gains", parse_math=False)
        axes.set_ylabel("Exact exploitability (lower is better)")
    else:
        share, margin = column("share"), column("share_margin")
        axes.plot(decisions, share, marker="o", markersize=4, label="The learner, with its 95% interval")
        axes.fill_between(decisions, (share - margin).clip(0, 1), share + margin, alpha=0.2, linewidth=0)
        axes.axhline(float(np.mean(1 / np.array(sizes))), color="grey", linestyle="--", label="An even share")
        axes.set_title(f"{where}: one seat against {against}", parse_math=False)
        axes.set(ylabel=setups[0].game.share.heading, ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.legend(frameon=False)
    axes.set_xlabel("Decisions learned from")
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    stream = io.BytesIO()
    figure.savefig(stream, format="png")
    return stream.getvalue()
