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
from baraha_training.networks.bot import network_bot


def score_policy(policy: nn.Module, tables: Sequence[Bot], hands: int, seed: int) -> dict[str, float]:
    """One seat's figures at a table of each bot, which are for different sizes, and their means."""
    rewards, shares = [], []
    by_size: dict[str, float] = {}
    for others in tables:
        setup, players = others._setup, others._setup.players
        deals = max(2, deals_for(max(1, hands // len(tables)), players))
        paid = play_duplicate(setup, [network_bot("learner", setup, policy), others], deals, derive_seed(seed, "curve"))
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


def draw_curve(curve: Sequence[dict[str, float]], setups: Sequence[Setup], against: str) -> bytes:
    """A PNG."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, PercentFormatter

    game, sizes = setups[0].game, sorted({setup.players for setup in setups})
    decisions, share, margin = (
        np.array([point[key] for point in curve]) for key in ("decisions", "share", "share_margin")
    )
    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    axes.plot(decisions, share, marker="o", markersize=4, label="The learner, with its 95% interval")
    axes.fill_between(decisions, (share - margin).clip(0, 1), share + margin, alpha=0.2, linewidth=0)
    axes.axhline(float(np.mean(1 / np.array(sizes))), color="grey", linestyle="--", label="An even share")
    title = f"{setups[0].title} at {', '.join(map(str, sizes))} players: one seat against {against}"
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="Decisions learned from", ylabel=game.share.heading, ylim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    stream = io.BytesIO()
    figure.savefig(stream, format="png")
    return stream.getvalue()
