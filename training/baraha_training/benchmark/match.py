"""Scoring one bot in one match. Its figures are stored under the identity of every bot in it."""

import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path

import baraha
from baraha.engine.chance import derive_seed
from baraha_training.benchmark.fingerprints import Source, fingerprint
from baraha_training.benchmark.measures import HeadToHead, Measure
from baraha_training.benchmark.packed_bots import PackedBot
from baraha_training.benchmark.records import Kind, MatchRow
from baraha_training.benchmark.tasks import Table, Task


@dataclass(frozen=True, eq=False)
class Match:
    """A bot to be judged by a measure. The first five fields label its row, and do not change its figures."""

    kind: Kind
    task: str
    seed: int
    bot_name: str
    opponent_name: str

    table: Table
    measure: Measure
    bot: PackedBot
    others: tuple[PackedBot, ...]
    hands: int
    measure_source: Source
    device: str = "cpu"

    def __str__(self) -> str:
        return f"{self.bot_name} against {self.opponent_name} on {self.task}, seed {self.seed}"

    @functools.cached_property
    def fingerprint(self) -> str:
        setup = self.table.setup()
        table = setup.game.id, setup.players, setup.stored_options, self.table.source.fingerprint
        judge = self.measure.key, self.measure.effort(), self.measure_source.fingerprint, baraha.__version__
        return fingerprint(table, judge, [bot.identity for bot in (self.bot, *self.others)], self.hands, self.seed)

    @property
    def source(self) -> Source:
        sources = [self.measure_source, self.bot.source, *(bot.source for bot in self.others)]
        return functools.reduce(Source.__or__, sources, self.table.source)

    def perform(self) -> dict[str, float]:
        """Every bot of one seed gets the same deals. Each seed has its own, which are not those of training."""
        with tempfile.TemporaryDirectory(prefix="baraha-") as folder:
            bot, *others = (packed.unpacked(Path(folder)) for packed in (self.bot, *self.others))
            return self.measure.play(self.table.setup(), bot, others, self.hands, derive_seed(self.seed, "benchmark"))

    def row(self, figures: dict[str, float]) -> MatchRow:
        labels = {"kind": self.kind, "task": self.task, "seed": self.seed, "bot": self.bot_name}
        return MatchRow.model_validate(labels | {"opponent": self.opponent_name} | figures)


def judging(kind: Kind, task: Task, seed: int, name: str, bot: PackedBot) -> list[Match]:
    """The matches that give a bot its value by the task's measure."""
    matches = []
    for opponent, needed in task.measure.matches().items():
        others = tuple(task.bots[other] for other in needed)
        labels = kind, task.name, seed, name, opponent
        matches.append(Match(*labels, task.table, task.measure, bot, others, task.terms.hands, task.measure_source))
    return matches


def meeting(
    kind: Kind, task: Task, seed: int, one: tuple[str, PackedBot], other: tuple[str, PackedBot], hands: int
) -> Match:
    """One seat of a bot at a table of another, each given with its name."""
    (name, bot), (opponent_name, opponent) = one, other
    measure = HeadToHead((opponent_name,))
    return Match(kind, task.name, seed, name, opponent_name, task.table, measure, bot, (opponent,), hands, Source())
