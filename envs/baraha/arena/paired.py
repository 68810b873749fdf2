"""One seat's score at a table of another bot, and a slow bot's lead over the quick one that it is built on."""

import contextlib
import functools
import math
import time
from typing import NamedTuple

import numpy as np

from baraha.arena.duplicate import play_block, play_duplicate
from baraha.arena.statistics import Estimate, bounded_mean
from baraha.bots.bot import Bot
from baraha.display import progress_bar
from baraha.engine.game import Game
from baraha.threads import map_on_threads

_HANDS_A_BLOCK = 128


class Score(NamedTuple):
    reward: Estimate
    share: Estimate


def in_one_seat(bot: Bot, others: Bot, deals: int, seed: int, threads: int = 1) -> Score:
    rewards = play_duplicate(bot.setup, [bot, others], deals, seed, threads)
    (reward, share), bound = _by_deal(bot.game, rewards), max(1.0, float(abs(rewards).max()))
    return Score(bounded_mean(reward, -bound, bound), bounded_mean(share, 0, 1))


def lead_over(
    bot: Bot, base: Bot, others: Bot, deals: int, seed: int, threads: int = 1, deadline: float = math.inf
) -> tuple[Score, int]:
    """How much more `bot` gets than `base`, and in how many hands: those of `deals`, or all begun by the deadline.

    Both play the same deals with the same random bits, so only hands in which they choose differently add noise.
    """
    setup, size = bot.setup, -(-_HANDS_A_BLOCK // bot.setup.players)

    def play(own: list[Bot], first: int) -> np.ndarray:
        if first and time.monotonic() > deadline:
            return np.zeros((2, 0))
        block = range(first, min(first + size, deals))
        ours, theirs = (play_block(setup, [each, own[2]], block, seed).rewards for each in own[:2])
        return _by_deal(setup.game, ours) - _by_deal(setup.game, theirs)

    lanes = [functools.partial(play, [each.fork(0) for each in (bot, base, others)]) for _ in range(threads)]
    leads, began = [], time.monotonic()
    with progress_bar(bot.name) as show, contextlib.closing(map_on_threads(lanes, range(0, deals, size))) as blocks:
        for block in blocks:
            leads.append(block)
            show(completed=max(len(leads) * size / deals, (time.monotonic() - began) / (deadline - began)))
    reward, share = np.hstack(leads)
    bound = max(2.0, abs(reward).max())
    return Score(bounded_mean(reward, -bound, bound), bounded_mean(share, -1, 1)), len(reward) * setup.players


def _by_deal(game: Game, rewards: np.ndarray) -> np.ndarray:
    """The first place's mean reward and share in each deal, as [2, deal]."""
    shares = game.share.of(rewards.reshape(-1, rewards.shape[2])).reshape(rewards.shape)
    return np.array([rewards[:, :, 0], shares[:, :, 0]], float).mean(axis=2)
