"""One seat's score at a table of another bot, and a slow bot's lead over the quick one that it is built on."""

import contextlib
import functools
import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from baraha.arena.duplicate import bots_for_threads, play_duplicate, rewards_of, split
from baraha.arena.statistics import Estimate, bounded_mean
from baraha.bots.bot import Bot
from baraha.display import progress_bar
from baraha.engine.setup import Setup
from baraha.threads import map_on_threads

_HANDS_IN_A_BLOCK = 128


class Score(NamedTuple):
    reward: Estimate
    share: Estimate


def in_one_seat(bot: Bot, others: Bot, deals: int, seed: int, threads: int = 1) -> Score:
    """The mean reward and share of `bot`, with `others` in every other seat."""
    rewards = play_duplicate(bot.setup, [bot, others], deals, seed, threads)
    reward, share = _by_deal(bot.setup, rewards.reshape(-1, bot.setup.players))
    bound = max(1.0, float(abs(rewards).max()))
    return Score(bounded_mean(reward, -bound, bound), bounded_mean(share, 0, 1))


def lead_over(
    bot: Bot, base: Bot, others: Bot, deals: int, seed: int, threads: int = 1, deadline: float = math.inf
) -> tuple[Score, int]:
    """How much more `bot` gets than `base`, and in how many hands: those of `deals`, or all begun by the deadline.

    Both play the same deals with the same random bits, so only hands in which they choose differently add noise.
    """
    setup = bot.setup
    blocks = split(range(deals * setup.players), math.ceil(_HANDS_IN_A_BLOCK / setup.players) * setup.players)

    def lead_in(own_bots: Sequence[Bot], hands: range) -> np.ndarray:
        if hands.start > 0 and time.monotonic() > deadline:
            return np.zeros((2, 0))
        own_bot, own_base, own_others = own_bots
        with_bot = rewards_of(setup, [own_bot, own_others], hands, seed)
        with_base = rewards_of(setup, [own_base, own_others], hands, seed)
        return _by_deal(setup, with_bot) - _by_deal(setup, with_base)

    workers = [functools.partial(lead_in, own_bots) for own_bots in bots_for_threads([bot, base, others], threads)]
    leads, began = [], time.monotonic()
    with progress_bar(bot.name) as show, contextlib.closing(map_on_threads(workers, blocks)) as results:
        for lead in results:
            leads.append(lead)
            show(completed=max(len(leads) / len(blocks), (time.monotonic() - began) / (deadline - began)))
    reward, share = np.hstack(leads)
    bound = max(2.0, abs(reward).max())
    return Score(bounded_mean(reward, -bound, bound), bounded_mean(share, -1, 1)), len(reward) * setup.players


def _by_deal(setup: Setup, rewards: np.ndarray) -> np.ndarray:
    """From the rewards [hand, place] of whole deals to the first place's mean reward and share, as [2, deal]."""
    shares = setup.game.share.of(rewards)
    return np.array([rewards[:, 0], shares[:, 0]], float).reshape(2, -1, setup.players).mean(axis=2)
