"""Cross-play: each bot in one seat against a table of each bot, all on the same deals."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from baraha.arena.duplicate import MAX_HANDS, play_duplicate
from baraha.arena.ratings import seats_outdone
from baraha.arena.scoring import Samples, deals_for, standings, table_figures
from baraha.bots.bot import Bot
from baraha.engine.chance import derive_seed
from baraha.engine.checks import seed_or_random
from baraha.engine.setup import Setup
from baraha.errors import BarahaError

MAX_BOTS = 30


def cross_play(
    setup: Setup, bots: Sequence[Bot], hands: int, seed: int, on_hands: Callable[[int], object] | None = None
) -> dict[str, Any]:
    """What `baraha arena --cross-play --json` prints. `hands` are played for each cell of the matrix."""
    game, count, deals, seed = setup.game, len(bots), deals_for(hands, setup.players), seed_or_random(seed)
    if not 2 <= count <= MAX_BOTS:
        raise BarahaError(f"cross-play takes 2 to {MAX_BOTS} bots, not {count}")
    if count**2 * hands > MAX_HANDS:
        raise BarahaError(f"cross-play is limited to {MAX_HANDS:,} hands in all, so to {MAX_HANDS // count**2:,} here")
    wins = np.zeros((deals, count, count), np.int16)
    matrix, overall = [], []
    for row, lone in enumerate(bots):
        cells, samples = [], []
        for column, others in enumerate(bots):
            # So that a cell does not depend on which other bots were named.
            others.seed(derive_seed(seed, "others"))
            lone.seed(derive_seed(seed, "lone"))
            rewards = play_duplicate(setup, [lone, others], deals, seed, on_hands)
            samples.append(Samples.of(game, rewards, [0]))
            cells.append(samples[-1].figures(game) | table_figures(game, rewards))
            if row != column:
                wins[:, row, column] += seats_outdone(rewards[:, :, :1], rewards[:, :, 1:])
                wins[:, column, row] += seats_outdone(rewards[:, :, 1:], rewards[:, :, :1])
        matrix.append(cells)
        overall.append(Samples(*np.mean(samples, axis=0)))
    entries = [{"name": bot.name, "seats": 1} for bot in bots]
    return standings(setup, seed, entries, overall, wins) | {"cross_play": matrix}
