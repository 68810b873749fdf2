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
from baraha.exact.answers import judge
from baraha_training.networks.bot import TorchBot


def score_policy(policy: nn.Module, tables: Sequence[Bot], hands: int, seed: int) -> dict[str, float]:
    """One seat's figures at a table of each bot, which are for different sizes, and their means."""
    rewards, shares = [], []
    by_size: dict[str, float] = {}
    for others in tables:
        setup, players = others.setup, others.setup.players
        deals = max(2, deals_for(max(1, hands // len(tables)), players))
        paid = play_duplicate(setup, [TorchBot("learner", setup, policy), others], deals, derive_seed(seed, "curve"))
        rewards.append(float(paid[:, :, 0].mean()))
        won = setup.game.share.of(paid.reshape(-1, players))[:, 0]
        shares.append(bounded_mean(won.reshape(-1, players).mean(axis=1), 0, 1))
        by_size |= {f"reward_{players}": rewards[-1], f"share_{players}": shares[-1].mean}
    return {
        "reward": float(np.mean(rewards)),
        "share": float(np.mean([share.mean for share in shares])),
        "share_margin": float(np.linalg.norm([(share.high - share.low) / 2 for share in shares])) / len(shares),
        **(by_size if len(tables) > 1 else {}),
    }


def exact_point(policy: nn.Module, setup: Setup) -> dict[str, float]:
    """The policy's exploitability. One with memory has none here, since that takes far longer."""
    bot = TorchBot("learner", setup, policy)
    return {} if bot.has_memory else {"exploitability": judge(bot, quiet=True).exploitability}


def draw_curve(curve: Sequence[dict[str, float]], setups: Sequence[Setup], against: str) -> bytes:
    """A PNG: of exploitability where that was measured, and otherwise of the share against a bot."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, PercentFormatter

    def column(key: str) -> np.ndarray:
        return np.array([point.get(key, np.nan) for point in curve])

    sizes, figure = [setup.players for setup in setups], Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes, where = figure.subplots(), f"{setups[0].title} at {', '.join(map(str, sizes))} players"
    if "exploitability" in curve[-1]:
        axes.semilogy(column("decisions"), column("exploitability"), marker="o", markersize=4)
        axes.set_title(f"{where}: what a best response gains", parse_math=False)
        axes.set_ylabel("Exact exploitability (lower is better)")
    else:
        decisions, share, margin = map(column, ("decisions", "share", "share_margin"))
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
    figure.savefig(stream := io.BytesIO(), format="png")
    return stream.getvalue()
