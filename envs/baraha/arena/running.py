"""Running an arena: playing the hands that are not yet kept, adding them up, and then any play-outs."""

import contextlib
import functools
import operator
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from baraha.arena import playouts as luck
from baraha.arena.arena import Arena, Block, Moves, Played
from baraha.arena.duplicate import block_size, full_block, split
from baraha.arena.journal import Kept
from baraha.arena.outcomes import outcome_dtype
from baraha.arena.progress import Progress
from baraha.arena.results import ArenaResult, MoveCost, Playouts
from baraha.arena.sharing import Entrants, share_out
from baraha.arena.tally import Tally, differences, standings, table_figures, tally_of
from baraha.display import progress_bar
from baraha.threads import map_on_threads


@dataclass
class ArenaRun:
    """One run of an arena, with `hands` at each table. `kept` is what an earlier run of it left."""

    arena: Arena
    entrants: Entrants
    hands: int
    playouts: int
    workers: int
    threads: int
    kept: Kept

    def __post_init__(self) -> None:
        # Hands are always added up in the same parts, so that no rounding depends on how they were played.
        self._parts = split(range(self.hands), full_block(self.arena.setup))
        self._moves: dict[int, Moves] = {hand: moves for (_, hand), moves in self.kept.moves.items()}
        self._outcomes: list[np.ndarray] = []  # kept only for play-outs
        self._cores = min(self.threads, os.cpu_count() or 1)  # More threads help only while they wait on a service.

    def result(self) -> ArenaResult:
        arena, tally = self.arena, self._play()
        bots = standings(arena, tally, [bot.identity for bot in self.entrants.bots])
        playouts = None
        if self.playouts:
            costs = self._cost_moves()
            others, outcomes = self.entrants.bots[1:], np.concatenate(self._outcomes)
            adjusted = luck.adjusted_figures(arena, others, costs, outcomes, self.playouts, self._cores)
            bots[0] = bots[0].with_adjusted(adjusted)
            playouts = Playouts(self.playouts, [move for hand in range(self.hands) for move in costs[hand]])

        figures, count = table_figures(arena, tally), len(bots)
        cells = [figures[first : first + count] for first in range(0, len(figures), count)] if arena.crossed else None
        of_table = {} if arena.crossed else figures[0].table
        return ArenaResult(
            arena.setup, self.hands, arena.seed, bots, differences(arena, tally), cells, of_table, playouts
        )

    def _play(self) -> Tally:
        total, bots = self.hands * len(self.arena.tables), self.entrants.bots
        with progress_bar(f"{total:,} hands", total) as bar:
            progress = Progress(bar, total, writes_lines=any(bot.keeps_transcripts for bot in bots))
            if self.kept.outcomes:
                progress.add(np.stack(list(self.kept.outcomes.values())))
            blocks = (block for part in self._parts for block in self._blocks_to_play(part))
            played = share_out(
                self.arena.play,
                self.entrants,
                blocks,
                self.workers,
                self.threads,
                lambda done: progress.add(done.outcomes),
            )
            with contextlib.closing(played):
                outcomes = (self._outcomes_of(part, played) for part in self._parts)
                adders = [functools.partial(tally_of, self.arena)] * min(self._cores, len(self._parts))
                return functools.reduce(operator.add, map_on_threads(adders, outcomes, max_pending=2 * len(adders)))

    def _blocks_to_play(self, part: range) -> Iterator[Block]:
        bots = self.entrants.bots
        if self.arena.journal is not None and any(bot.acts_singly for bot in bots):
            size = 1  # Its calls may be paid for, so a stop must lose no more than one hand on each thread.
        else:
            size = block_size(self.hands, self.arena.setup, bots, self.workers * self.threads)
        for table in range(len(self.arena.tables)):
            for hands in split(part, size):
                numbers = np.arange(hands.start, hands.stop)
                if self.kept.outcomes:
                    numbers = numbers[[(table, hand) not in self.kept.outcomes for hand in hands]]
                if len(numbers):
                    yield Block(table, numbers)

    def _outcomes_of(self, part: range, played: Iterator[Played]) -> np.ndarray:
        """The records [table, hand] of a part: those that were kept, and then the next blocks to have been played."""
        outcomes = np.zeros((len(self.arena.tables), len(part)), outcome_dtype(self.arena.setup.players))
        missing = outcomes.size
        for table, index in np.ndindex(outcomes.shape) if self.kept.outcomes else ():
            if (table, part[index]) in self.kept.outcomes:
                outcomes[table, index] = self.kept.outcomes[table, part[index]]
                missing -= 1
        while missing:
            block, records, moves = next(played)
            outcomes[block.table, block.hands - part.start] = records
            self._moves.update(zip(block.hands.tolist() if moves else [], moves, strict=True))
            missing -= len(records)
        if self.playouts:
            self._outcomes.append(outcomes[0])
        return outcomes

    def _cost_moves(self) -> dict[int, list[MoveCost]]:
        costs = {
            hand: [MoveCost(**move) for move in moves]
            for (playouts, hand), moves in self.kept.costs.items()
            if playouts == self.playouts
        }
        missing = [hand for hand in range(self.hands) if hand not in costs]
        size = luck.hands_at_a_time(self.playouts)
        groups = (missing[first : first + size] for first in range(0, len(missing), size))
        jobs = (luck.RecordedHands(np.array(hands), [self._moves[hand] for hand in hands]) for hands in groups)
        others = replace(self.entrants, specs=self.entrants.specs[1:], bots=self.entrants.bots[1:])
        work = functools.partial(luck.cost_moves, self.arena, self.playouts)
        with progress_bar(f"Playing out the moves of {len(missing):,} hands", len(missing)) as bar:
            found = share_out(work, others, jobs, self.workers, self._cores, lambda done: bar(advance=len(done)))
            with contextlib.closing(found):
                for by_hand in found:
                    costs |= by_hand
        return costs
