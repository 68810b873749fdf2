"""The learning curve: scoring a policy as it trains, and drawing the scores."""

import io
from collections.abc import Sequence

import numpy as np
from torch import nn

from baraha.arena.duplicate import play_duplicate
from baraha.arena.scoring import deals_for
from baraha.arena.statistics import estimate
from baraha.bots.loading import make_bot
from baraha.bots.yardstick import first_yardstick
from baraha.engine.chance import derive_seed
from baraha.engine.setup import Setup
from baraha_training.network_bot import NetworkBot


def score_policy(
    policy: nn.Module, setups: Sequence[Setup], hands: int, seed: int, against: str | None = None
) -> dict[str, float]:
    """One seat's figures against a table of a bot, or of the first yardstick, averaged over the table sizes."""
    game, sizes = setups[0].game, {setup.players: setup for setup in setups}
    seed = derive_seed(seed, "curve")
    rewards, shares = [], []
    for players, setup in sizes.items():
        bots = [
            NetworkBot("learner", game, policy, seed),
            make_bot(against or first_yardstick(game), setup, derive_seed(seed, "yardstick")),
        ]
        paid = play_duplicate(setup, bots, max(2, deals_for(hands // len(sizes), players)), seed)
        rewards.append(paid[:, :, 0].mean())
        shares.append(estimate(game.share.of(paid.reshape(-1, players))[:, 0].reshape(-1, players).mean(axis=1)))
    return {
        "reward": float(np.mean(rewards)),
        "share": float(np.mean([share.mean for share in shares])),
        "share_margin": float(np.linalg.norm([share.high - share.mean for share in shares])) / len(shares),
    }


def draw_curve(curve: Sequence[dict[str, float]], setups: Sequence[Setup]) -> bytes:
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
    title = f"{game.title} at {', '.join(map(str, sizes))} players: one seat against {first_yardstick(game)}"
    axes.set(title=title, xlabel="Decisions learned from", ylabel=game.share.heading, ylim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    stream = io.BytesIO()
    figure.savefig(stream, format="png")
    return stream.getvalue()
