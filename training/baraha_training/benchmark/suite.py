"""A suite: which algorithms learn which tasks, under what budget, and how they are scored."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from baraha.arena.duplicate import MAX_HANDS
from baraha.bots.loading import bot_names, make_bot, plain_spec
from baraha.bots.yardstick import yardsticks_of
from baraha.engine.checks import is_printable, plain_keys
from baraha.engine.importing import plain_name
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import find_game
from baraha.user_files import user_path
from baraha_training.settings_file import Checked, NameOrObject, Table, checked, read_toml

# Jobs bring in torch, which takes seconds, and a mistake in the file should not wait for that.
if TYPE_CHECKING:
    from baraha_training.benchmark.job import Job

FORMAT_VERSION = 1
MAX_SEEDS, MAX_ENTRIES = 100, 20
CHAMPION = "champion"
_SHIPPED = Path(__file__).with_name("suites")


def _printable(name: str) -> str:
    if not (name.strip() and is_printable(name) and len(name) <= 60):
        raise ValueError("a name has 1 to 60 printable characters")
    return name


def _seeds(given: Any) -> Any:
    """A count, which means the seeds from 0, or a list."""
    if isinstance(given, list):
        return given
    if (count := str(given).strip().removesuffix(".0")) not in map(str, range(1, MAX_SEEDS + 1)):
        raise ValueError(f"give a count from 1 to {MAX_SEEDS}, or a list of seeds")
    return list(range(int(count)))


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("each may be given only once")
    return values


Name = Annotated[str, AfterValidator(_printable)]
Seeds = Annotated[list[Annotated[int, Field(ge=0, lt=2**53)]], BeforeValidator(_seeds), AfterValidator(_distinct)]


class AlgorithmEntry(Checked):
    algo: str | None = None  # as `baraha train --algo` takes it; the entry's own name if left out
    settings: Table = Field(default_factory=dict)
    tasks: dict[str, Table] = Field(default_factory=dict)  # settings for single tasks, in place of all others


class TaskEntry(Checked):
    game: NameOrObject
    players: int | None = None
    options: Table = Field(default_factory=dict)
    settings: Table = Field(default_factory=dict)  # for every algorithm, in place of its own
    references: Annotated[list[str], AfterValidator(_distinct), Field(min_length=1)] | None = None
    curve_against: str | None = None

    def setup(self) -> Setup:
        return Setup(find_game(self.game), self.players, self.options)

    def reference_bots(self) -> list[str]:
        """What each run is scored against: unless named, the yardsticks that can play here, and the champion."""
        setup = self.setup()
        if self.references:
            return list(dict.fromkeys(plain_spec(spec, setup.game) for spec in self.references))
        yardsticks = yardsticks_of(setup.game).items()
        able = [name for name, bot in yardsticks if not (bot.objection and bot.objection(setup.options))]
        return able + [CHAMPION] * (CHAMPION in bot_names(setup.game))


class Suite(Checked):
    version: int = Field(FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    title: Name = "Benchmark"
    seeds: Seeds = Field([0, 1, 2, 3, 4], min_length=1, max_length=MAX_SEEDS)
    # The budget of each run is one of these two.
    steps: PositiveInt | None = None
    cpu_seconds: PositiveFloat | None = None
    hands: int = Field(10_000, ge=100, le=MAX_HANDS)  # for each run against each reference
    cross_play_hands: int = Field(2000, ge=100, le=MAX_HANDS)  # for each seed of each pair of algorithms, each way
    curve_points: int = Field(6, ge=1, le=1000)
    curve_hands: int = Field(4000, ge=100, le=1_000_000)
    algorithms: dict[Name, AlgorithmEntry] = Field(min_length=1, max_length=MAX_ENTRIES)
    tasks: dict[Name, TaskEntry] = Field(min_length=1, max_length=MAX_ENTRIES)

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if (self.steps is None) == (self.cpu_seconds is None):
            raise ValueError("give one budget for the runs: steps or cpu_seconds")
        return self

    @model_validator(mode="after")
    def _known_tasks(self) -> Self:
        for name, entry in self.algorithms.items():
            if unknown := set(entry.tasks) - set(self.tasks):
                raise ValueError(f"algorithm {name!r} has settings for {min(unknown)!r}, which is none of the tasks")
        return self

    @property
    def budget(self) -> dict[str, float]:
        return self.model_dump(include={"steps", "cpu_seconds"}, exclude_none=True)

    def jobs(self) -> list["Job"]:
        """Seed by seed, so that a benchmark that is stopped has treated all alike."""
        return [self.job(each, task, seed) for seed in self.seeds for task in self.tasks for each in self.algorithms]

    def job(self, algorithm: str, task: str, seed: int) -> "Job":
        from baraha_training.benchmark.job import Job

        entry, table = self.algorithms[algorithm], self.tasks[task]
        setup = table.setup()
        recipe = {
            "algo": plain_name(entry.algo or algorithm),
            "settings": entry.settings | table.settings | entry.tasks.get(task, {}),
            "game": table.game,
            "players": setup.players,
            "options": table.options,
            "seed": seed,
            "curve_points": self.curve_points,
            "curve_hands": self.curve_hands,
            **self.budget,
        }
        if table.curve_against:
            recipe["curve_against"] = plain_spec(table.curve_against, setup.game)
        return Job(algorithm, task, seed, recipe)


def read_suite(source: str) -> Suite:
    """A shipped suite or a TOML file, with every entry tried out, so that no mistake waits for its run."""
    shipped = {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}
    path = shipped.get(source.strip().lower()) or user_path(source)
    if not path.suffix and len(path.parts) < 2 and not os.path.isfile(path):  # noqa: PTH113 (Path's may raise)
        raise BarahaError(f"unknown suite {source!r}; choose from {', '.join(shipped)}, or give a TOML file")
    values = plain_keys(read_toml(path))
    for key, kind, model in (("algorithms", "algorithm", AlgorithmEntry), ("tasks", "task", TaskEntry)):
        if isinstance(entries := values.get(key), dict):
            values[key] = {
                name: checked(model, entry, f"{source}: {kind} {name!r}") if isinstance(entry, dict) else entry
                for name, entry in entries.items()
            }
    suite = checked(Suite, values, source)
    for task, table in suite.tasks.items():
        with _blaming(f"{source}: task {task!r}"):
            for bot in [*table.reference_bots(), table.curve_against or "random"]:
                make_bot(bot, table.setup(), 0)
    _try_algorithms(suite, source)
    return suite


def _try_algorithms(suite: Suite, source: str) -> None:
    from baraha_training.benchmark.job import recipe_of
    from baraha_training.learning import Learning

    for task, algorithm in product(suite.tasks, suite.algorithms):
        with _blaming(f"{source}: algorithm {algorithm!r} on task {task!r}"):
            Learning(recipe_of(suite.job(algorithm, task, suite.seeds[0]).recipe), "cpu")


@contextmanager
def _blaming(entry: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError:  # The command line says which extra to install.
        raise
    except BarahaError as error:
        raise BarahaError(f"{entry}: {error}") from error
    except Exception as error:  # An algorithm is anybody's code.
        raise BarahaError(f"{entry}: {type(error).__name__}: {error}") from error
