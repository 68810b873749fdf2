"""Duplicate play: each deal is played once for every rotation of the bots round the table."""

from collections.abc import Callable, Sequence

import numpy as np

from baraha.bots.bot import Bot
from baraha.bots.player import Player, PlayerFaultError, play_out
from baraha.engine.chance import table_keys
from baraha.engine.setup import Setup
from baraha.engine.tables import Tables
from baraha.errors import BarahaError

MAX_HANDS = 10_000_000
_SEATS_AT_A_TIME = 16_384


def seating(bots: int, players: int) -> np.ndarray:
    """Which bot holds each place: one place each, and the last bot fills those left over."""
    if not 1 <= bots <= players:
        raise BarahaError(f"a table of {players} takes 1 to {players} bots, not {bots}; name fewer or add players")
    return np.minimum(np.arange(players), bots - 1)


def play_duplicate(
    setup: Setup, bots: Sequence[Bot], deals: int, seed: int, on_hands: Callable[[int], object] | None = None
) -> np.ndarray:
    """Rewards [deal, rotation, place]. In rotation r, place p sits in seat p + r.

    Every deal is played to its end, since scoring the first hands to finish would favour short ones.
    """
    players = setup.players
    places = seating(len(bots), players)
    seat_of = (np.arange(players) + np.arange(players)[:, None]) % players  # [rotation, place]
    held = [(1 << seat_of[:, places == index]).sum(axis=1) for index in range(len(bots))]
    rewards = np.empty((deals, players, players), np.float32)
    at_a_time = _SEATS_AT_A_TIME // players**2
    for first in range(0, deals, at_a_time):
        numbers = np.arange(first, min(first + at_a_time, deals))
        tables = Tables([setup], [len(numbers) * players])
        tables.deal(table_keys(seed, numbers).repeat(players))
        seated = [Player(bot, np.tile(seats, len(numbers))) for bot, seats in zip(bots, held, strict=True)]
        try:
            play_out(tables, seated)
        except PlayerFaultError as error:
            fault = _narrowed(error, tables, seated)
            deal, rotation = divmod(fault.rows[0], players)
            among = f"a batch of {len(set(fault.rows)):,} hands from " * (len(set(fault.rows)) > 1)
            hand = f"seed {seed}, {among}deal {first + deal}, rotation {rotation}"
            raise BarahaError(f"{fault} ({hand})") from fault.__cause__
        by_seat = tables.rewards().reshape(len(numbers), players, players)
        rewards[numbers] = np.take_along_axis(by_seat, seat_of[None], axis=2)
        if on_hands:
            on_hands(len(tables))
    return rewards


def _narrowed(error: PlayerFaultError, tables: Tables, seated: Sequence[Player]) -> PlayerFaultError:
    """When a bot fails on a whole batch, ask again table by table, to find one that it fails on."""
    rows = sorted(set(error.rows))
    try:
        for row in rows if len(rows) > 1 else ():
            for player in seated:
                Player(player.bot, player.held * (np.arange(len(tables)) == row)).move(tables)
    except PlayerFaultError as fault:
        return fault
    return error
