"""A suite: which algorithms learn which tasks, under what budget, and how they are scored."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PrivateAttr, model_validator

from baraha.arena.duplicate import MAX_HANDS
from baraha.arguments import overridden, plain_key, plain_keys
from baraha.bots.baselines import baselines_of, objection_of
from baraha.bots.loading import bot_names, make_bot, plain_spec
from baraha.engine.importing import plain_name
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, printable
from baraha.exact.answers import refuse_if_too_large
from baraha.exact.policies import policy_of
from baraha.files import user_path
from baraha.games import make_setup
from baraha_training.benchmark.job import Job
from baraha_training.benchmark.measures import EXPLOITABILITY, HEAD_TO_HEAD, REFERENCES
from baraha_training.run.recipe import Names
from baraha_training.settings import MOST_STEPS, Checked, NameOrObject, Table, checked, read_toml

FORMAT_VERSION = 1
MAX_SEEDS, MAX_ENTRIES = 100, 20
CHAMPION = "champion"
# Unless told otherwise, tuning takes the first two of these that an algorithm has: its step, and how much it explores.
_TUNED = ("learning_rate", "entropy", "temperature", "regularisation", "epsilon")
_SHIPPED = Path(__file__).with_name("suites")


def _printable(name: str) -> str:
    if not (name.strip() and printable(name) == name and len(name) <= 60):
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
    tune: Annotated[list[str], AfterValidator(_distinct), Field(max_length=2)] | None = None  # if the suite tunes


class Tuning(Checked):
    seeds: Seeds = Field([1000], min_length=1, max_length=MAX_SEEDS)
    share: float = Field(0.25, gt=0, le=1)  # of a task's budget, for each trial
    factor: float = Field(3.0, gt=1, le=100)


class TaskEntry(Checked):
    game: NameOrObject
    players: int | None = None
    options: Table = Field(default_factory=dict)
    settings: Table = Field(default_factory=dict)  # for every algorithm, in place of its own
    references: Annotated[list[str], AfterValidator(_distinct), Field(min_length=1)] | None = None
    curve_against: str | None = None
    measure: Literal["references", "exploitability", "head_to_head", "response"] = "references"
    against: str = CHAMPION  # for head_to_head
    response_steps: int = Field(4_000_000, ge=1, le=MOST_STEPS)
    # In place of the suite's own.
    steps: int | None = Field(None, ge=1, le=MOST_STEPS)
    seeds: Annotated[Seeds, Field(min_length=1, max_length=MAX_SEEDS)] | None = None
    _objects: dict[str, Any] = PrivateAttr(default_factory=dict)

    def setup(self) -> Setup:
        return make_setup(self._objects.get(self.game, self.game), self.players, self.options)

    def opponents(self) -> list[str]:
        """What each run is scored against. A measure that seats no opponent stands in for one."""
        if self.measure == HEAD_TO_HEAD:
            return [plain_spec(self.against, self.setup().game)]
        return self.reference_bots() if self.measure == REFERENCES else [self.measure]

    def curve_opponent(self) -> str | None:
        spec = self.curve_against or (self.against if self.measure == HEAD_TO_HEAD else None)
        return spec and plain_spec(spec, self.setup().game)

    def reference_bots(self) -> list[str]:
        """The fixed bots beside the runs: unless named, the baselines that can play here, and the champion."""
        setup = self.setup()
        if self.references:
            return list(dict.fromkeys(plain_spec(spec, setup.game) for spec in self.references))
        able = [name for name in baselines_of(setup.game) if not objection_of(name, setup)]
        return able + [CHAMPION] * (CHAMPION in bot_names(setup.game))


class Suite(Checked):
    version: int = Field(FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    title: Name = "Benchmark"
    seeds: Seeds = Field([0, 1, 2, 3, 4], min_length=1, max_length=MAX_SEEDS)
    # The budget of each run is one of these two.
    steps: int | None = Field(None, ge=1, le=MOST_STEPS)
    cpu_seconds: PositiveFloat | None = None
    hands: int = Field(10_000, ge=100, le=MAX_HANDS)  # for each run against each reference
    cross_play_hands: int = Field(2000, ge=100, le=MAX_HANDS)  # for each seed of each pair of algorithms, each way
    curve_points: int = Field(6, ge=1, le=1000)
    curve_hands: int = Field(4000, ge=100, le=1_000_000)
    tuning: Tuning | None = None
    algorithms: dict[Name, AlgorithmEntry] = Field(min_length=1, max_length=MAX_ENTRIES)
    tasks: dict[Name, TaskEntry] = Field(min_length=1, max_length=MAX_ENTRIES)
    _tunable: dict[tuple[str, str], dict[str, float]] = PrivateAttr(default_factory=dict)

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        by_task = all(table.steps for table in self.tasks.values())
        if (self.steps and self.cpu_seconds) or not (self.steps or self.cpu_seconds or by_task):
            raise ValueError("give one budget for the runs: steps or cpu_seconds")
        return self

    @model_validator(mode="after")
    def _known_tasks(self) -> Self:
        for name, entry in self.algorithms.items():
            if unknown := set(entry.tasks) - set(self.tasks):
                raise ValueError(f"algorithm {name!r} has settings for {min(unknown)!r}, which is none of the tasks")
        return self

    @model_validator(mode="after")
    def _tuned_apart(self) -> Self:
        reported = {seed for task in self.tasks for seed in self.seeds_of(task)}
        if self.tuning and (shared := reported.intersection(self.tuning.seeds)):
            raise ValueError(f"seed {min(shared)} is both tuned on and reported, which would flatter the result")
        return self

    @property
    def tunable(self) -> dict[tuple[str, str], dict[str, float]]:
        """By algorithm and task, the settings that tuning scales, with the values that it starts from."""
        return self._tunable

    def budget(self, task: str) -> dict[str, float]:
        steps = self.tasks[task].steps
        return {"steps": steps} if steps else self.model_dump(include={"steps", "cpu_seconds"}, exclude_none=True)

    def seeds_of(self, task: str) -> list[int]:
        return self.tasks[task].seeds or self.seeds

    def jobs(self) -> list[Job]:
        """Seed by seed, so that a benchmark that is stopped has treated all alike."""
        turns = [(turn, task, seed) for task in self.tasks for turn, seed in enumerate(self.seeds_of(task))]
        turns.sort(key=lambda each: each[0])
        return [self.job(each, task, seed) for _, task, seed in turns for each in self.algorithms]

    def job(self, algorithm: str, task: str, seed: int) -> Job:
        entry, table = self.algorithms[algorithm], self.tasks[task]
        setup = table.setup()
        recipe = {
            "algo": plain_name(entry.algo or algorithm),
            "settings": overridden(overridden(entry.settings, table.settings), entry.tasks.get(task, {})),
            "game": table.game,
            "players": setup.players,
            "options": table.options,
            "seed": seed,
            "curve_points": self.curve_points,
            "curve_hands": self.curve_hands,
            **self.budget(task),
        }
        if against := table.curve_opponent():
            recipe["curve_against"] = against
        return Job(algorithm, task, seed, recipe, table._objects)


def read_suite(
    source: str | os.PathLike[str] | Mapping[str, Any],
    algorithms: Mapping[str, Any] | None = None,
    tasks: Sequence[str] | None = None,
) -> Suite:
    """A shipped suite, a TOML file or a dict, with every entry tried out, so that no mistake waits for its run.

    `algorithms` take the place of its own, and `tasks` names the ones to keep.
    """
    what = "the suite" if isinstance(source, Mapping) else os.fspath(source)
    values = plain_keys(source if isinstance(source, Mapping) else read_toml(_suite_path(what)))
    if algorithms is not None:
        values["algorithms"] = algorithms
    names = Names()
    for key, kind, model in (("algorithms", "algorithm", AlgorithmEntry), ("tasks", "task", TaskEntry)):
        if isinstance(entries := values.get(key), Mapping):
            if key == "algorithms":
                entries = {name: {"algo": each} if isinstance(each, type) else each for name, each in entries.items()}
            values[key] = {
                name: checked(model, names.in_keys(dict(entry)), f"{what}: {kind} {name!r}")
                if isinstance(entry, Mapping)
                else entry
                for name, entry in entries.items()
            }
    suite = checked(Suite, values, what)
    if tasks:
        by_spelling = {plain_key(name): name for name in suite.tasks}
        if unknown := [name for name in tasks if name not in suite.tasks and plain_key(name) not in by_spelling]:
            raise BarahaError(f"{what} has no task {unknown[0]!r}; its tasks are {', '.join(map(repr, suite.tasks))}")
        kept = {name if name in suite.tasks else by_spelling[plain_key(name)] for name in tasks}
        suite = suite.model_copy(update={"tasks": {name: each for name, each in suite.tasks.items() if name in kept}})
    for task, table in suite.tasks.items():
        table._objects = names.objects
        with _blaming(f"{what}: task {task!r}"), warnings.catch_warnings(action="ignore"):  # Scoring gives them.
            named = [table.curve_against or "random", table.against if table.measure == HEAD_TO_HEAD else "random"]
            for bot in [*table.reference_bots(), *named]:
                make_bot(names.objects.get(bot, bot), table.setup(), 0)
            if table.measure == EXPLOITABILITY:
                refuse_if_too_large(table.setup())
                for bot in table.reference_bots():
                    policy_of(make_bot(bot, table.setup(), 0))

    from baraha_training.run.learner import Learner  # It brings in torch, which a mistake above need not wait for.

    for task, algorithm in product(suite.tasks, suite.algorithms):
        with _blaming(f"{what}: algorithm {algorithm!r} on task {task!r}"):
            learner = Learner(suite.job(algorithm, task, suite.seeds[0]).to_recipe(), "cpu")
            if suite.tuning:
                suite.tunable[algorithm, task] = _tunable(suite.algorithms[algorithm], learner.recipe.settings)
    return suite


def shipped_baselines(source: object) -> Path | None:
    """The results that come with a shipped suite."""
    return {path.stem: path for path in _SHIPPED.glob("*.json")}.get(str(source).strip().lower())


def _tunable(entry: AlgorithmEntry, settings: Mapping[str, Any]) -> dict[str, float]:
    scalable = {name: value for name, value in settings.items() if isinstance(value, float) and value}
    if entry.tune is None:
        return {name: scalable[name] for name in [name for name in _TUNED if name in scalable][:2]}
    names = plain_keys(dict.fromkeys(entry.tune), scalable)
    if unknown := [name for name in names if name not in scalable]:
        raise BarahaError(f"tune names {unknown[0]!r}, and the settings that can be scaled are {', '.join(scalable)}")
    return {name: scalable[name] for name in names}


def _suite_path(name: str) -> Path:
    shipped = {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}
    path = shipped.get(name.strip().lower()) or user_path(name)
    if not path.suffix and len(path.parts) < 2 and not os.path.isfile(path):  # noqa: PTH113 (Path's may raise)
        raise BarahaError(f"unknown suite {name!r}; choose from {', '.join(shipped)}, or give a TOML file")
    return path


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
