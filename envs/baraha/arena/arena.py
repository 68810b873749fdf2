"""One arena: who sits at which table, and what is done with each hand as it ends."""

import itertools
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from baraha.arena.duplicate import lineup_of, play_hands
from baraha.arena.journal import Journal
from baraha.arena.outcomes import moves_of, outcomes_of
from baraha.arena.replays import save_hand
from baraha.bots.bot import Bot
from baraha.display import short_names
from baraha.engine.setup import Setup

Moves = list[list[int]]  # for each move of a hand, the actions of the seats that made it


class Block(NamedTuple):
    """Hands of one table that are played together."""

    table: int
    hands: np.ndarray  # int64, their numbers


class Played(NamedTuple):
    block: Block
    outcomes: np.ndarray  # a record of `outcome_dtype` for each hand
    moves: list[Moves]  # empty unless the arena keeps moves


@dataclass(frozen=True)
class Arena:
    """All but the bots themselves, so that it can be sent to another process.

    Attributes:
        crossed: There is a table for each ordered pair of bots. Otherwise all bots sit at one.
        forfeit: An answer that is no legal action forfeits the hand, where it would otherwise raise.
        keeps_moves: `play` gives each hand's moves, as play-outs need.
        replays: The folder in which each hand is saved.
        journal: Where finished hands are kept, so that they need not be played again.
    """

    setup: Setup
    names: Sequence[str]
    seed: int
    crossed: bool = False
    forfeit: bool = False
    keeps_moves: bool = False
    replays: Path | None = None
    journal: Journal | None = None

    @property
    def tables(self) -> list[Sequence[int]]:
        """The bots at each table. The last of them fills the places left over."""
        bots = range(len(self.names))
        return list(itertools.product(bots, bots)) if self.crossed else [bots]

    def bot_of_place(self, table: int) -> np.ndarray:
        """The number of the bot in each place of a table, as int64 [place]."""
        seated = self.tables[table]
        return np.array(seated)[lineup_of(len(seated), self.setup.players)]

    def replay_path(self, table: int, hand: int) -> Path:
        assert self.replays is not None
        cell = "bot-{}-among-{}-".format(*self.tables[table]) if self.crossed else ""
        deal, rotation = divmod(hand, self.setup.players)
        return self.replays / f"{cell}deal-{deal:05}-rotation-{rotation}.json"

    def play(self, bots: Sequence[Bot], block: Block, stop: threading.Event) -> Played:
        """Play a block, and keep its hands. It runs on whichever thread or process has been given the block."""
        seated = self.tables[block.table]
        needs_moves = self.keeps_moves or self.journal is not None
        seating = play_hands(
            self.setup,
            [bots[number] for number in seated],
            block.hands,
            self.seed,
            forfeit=self.forfeit,
            recorded=needs_moves or self.replays is not None,
            stop=stop,
        )
        outcomes = outcomes_of(seating, block.hands)
        moves = [moves_of(seating.tables, row) for row in range(len(block.hands))] if needs_moves else []

        if self.replays is not None:
            names = short_names(self.names)
            for row, hand in enumerate(block.hands.tolist()):
                names_by_seat = [names[seated[index]] for index in seating.holders[row]]
                deal = hand // self.setup.players
                save_hand(self.replay_path(block.table, hand), seating, row, names_by_seat, self.seed, deal)
        if self.journal is not None:  # After the replays, so that a hand which counts as kept has its replay.
            self.journal.add_hands(block.table, block.hands, outcomes, moves)
        return Played(block, outcomes, moves if self.keeps_moves else [])
