"""A suite: which algorithms learn which tasks, under what budget, and how they are scored.

This is the door. Keys of settings and options are folded to one spelling here, and objects get names.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PrivateAttr, model_validator

from baraha.arena.duplicate import MAX_HANDS
from baraha.arguments import plain_key, plain_keys, read_number, true_or_false
from baraha.bots.baselines import baselines_of, objection_of
from baraha.bots.loading import CHAMPION, bot_names, plain_spec
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, WrongTypeError, printable, quoted
from baraha.files import check_format_version, user_path
from baraha_training.benchmark.migrations import migrated_suite
from baraha_training.run.recipe import Names
from baraha_training.settings import MOST_STEPS, Checked, NameOrObject, Table, checked, read_toml

FORMAT_VERSION = 1
MAX_SEEDS, MAX_ENTRIES = 100, 20
SHIPPED = Path(__file__).with_name("suites")
SuiteSource = str | os.PathLike[str] | Mapping[str, Any]


def _printable(name: str) -> str:
    if not (name.strip() and printable(name) == name and len(name) <= 60):
        raise ValueError("a name has 1 to 60 printable characters")
    return name


def _listed_seeds(given: Any) -> Any:
    """A count means the seeds from 0."""
    if isinstance(given, list | tuple | range | np.ndarray):
        return np.asarray(given[: MAX_SEEDS + 1], object).tolist()
    count = read_number(str(given))
    if not isinstance(count, int) or not 1 <= count <= MAX_SEEDS:
        raise ValueError(f"give a count from 1 to {MAX_SEEDS}, or a list of seeds")
    return list(range(count))


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("each may be given only once")
    return values


Name = Annotated[str, AfterValidator(_printable)]
Seeds = Annotated[
    list[Annotated[int, Field(ge=0, lt=2**53)]],
    Field(min_length=1, max_length=MAX_SEEDS),
    BeforeValidator(_listed_seeds),
    AfterValidator(_distinct),
]
FoldedTable = Annotated[Table, AfterValidator(lambda table: plain_keys(table))]
FoldedKeys = Annotated[list[Annotated[str, AfterValidator(plain_key)]], AfterValidator(_distinct)]


class AlgorithmEntry(Checked):
    #: A built-in algorithm's name, `module:attribute`, or from Python a class. The default is the entry's own name.
    algo: NameOrObject | None = None
    #: Another entry, whose network and optimiser this one takes.
    like: str | None = None
    #: The algorithm's settings.
    settings: FoldedTable = Field(default_factory=dict)
    #: Settings for single tasks, by the task's name. They override all others.
    tasks: dict[str, FoldedTable] = Field(default_factory=dict)
    #: Up to two settings to tune. The default is the first two that the algorithm has of `learning_rate`, `entropy`,
    #: `temperature`, `regularisation` and `epsilon`.
    tune: Annotated[FoldedKeys, Field(max_length=2)] | None = None


class Tuning(Checked):
    #: The seeds of the trials. They must differ from the seeds that are reported.
    seeds: Seeds = Field(default_factory=lambda: [1000])
    #: The fraction of a task's budget that each trial gets.
    share: float = Field(0.25, gt=0, le=1)
    #: Each tuned setting is tried divided and multiplied by this.
    factor: float = Field(3.0, gt=1, le=100)


class TaskEntry(Checked):
    #: The game, as in a recipe.
    game: NameOrObject
    #: The table size. The default is 4, or the small game's own size.
    players: int | None = None
    #: The game's options.
    options: FoldedTable = Field(default_factory=dict)
    #: Settings for every algorithm on this task. They override the algorithm's own.
    settings: FoldedTable = Field(default_factory=dict)
    #: The bots that each run is scored against. The default is the fixed bots and `champion`. Paths are relative to the
    #: current folder.
    references: Annotated[list[str], AfterValidator(_distinct), Field(min_length=1)] | None = None
    #: The bot against which the learning curve is scored. The default is `greedy`, or `against` for `head_to_head`.
    curve_against: str | None = None
    #: How runs are ranked: `references`, `head_to_head`, `exploitability` or `shortfall`. `response` also means
    #: `shortfall`.
    measure: Literal["references", "exploitability", "head_to_head", "response", "shortfall"] = "references"
    #: The opponent for `head_to_head`.
    against: str = CHAMPION
    #: The budget of `exploit`, where `shortfall` has no exact answer.
    response_steps: int = Field(4_000_000, ge=1, le=MOST_STEPS)
    #: A budget for this task, in place of the suite's.
    steps: int | None = Field(None, ge=1, le=MOST_STEPS)
    #: Seeds for this task, in place of the suite's.
    seeds: Seeds | None = None

    def reference_bots(self, setup: Setup) -> list[str]:
        """The fixed bots beside the runs: unless named, the game's own that can play here, and the champion."""
        if self.references:
            return list(dict.fromkeys(plain_spec(spec, setup.game) for spec in self.references))
        able = [name for name in baselines_of(setup.game) if not objection_of(name, setup)]
        return [*able, CHAMPION] if CHAMPION in bot_names(setup.game) else able


class Suite(Checked):
    #: The version of this format.
    version: Annotated[int, AfterValidator(lambda version: check_format_version(version, FORMAT_VERSION))] = 1
    #: The report's heading.
    title: Name = "Benchmark"
    #: A list of seeds, or how many to use.
    seeds: Seeds = Field(default_factory=lambda: [0, 1, 2, 3, 4])
    #: Each run's budget, in decisions to learn from.
    steps: int | None = Field(None, ge=1, le=MOST_STEPS)
    #: Each run's budget in CPU time, in place of `steps`.
    cpu_seconds: PositiveFloat | None = None
    #: Hands for each run against each reference bot.
    hands: int = Field(10_000, ge=100, le=MAX_HANDS)
    #: Hands for each run against each other algorithm's run with the same seed.
    cross_play_hands: int = Field(2000, ge=100, le=MAX_HANDS)
    #: How many points each learning curve has after the first.
    curve_points: int = Field(6, ge=1, le=1000)
    #: Hands for each point of a curve.
    curve_hands: int = Field(4000, ge=100, le=1_000_000)
    #: A table that turns tuning on.
    tuning: Tuning | None = None
    #: A table for each algorithm, under a name of your choice.
    algorithms: dict[Name, AlgorithmEntry] = Field(min_length=1, max_length=MAX_ENTRIES)
    #: A table for each task, under a name of your choice.
    tasks: dict[Name, TaskEntry] = Field(min_length=1, max_length=MAX_ENTRIES)

    _label: str = PrivateAttr("the suite")
    _objects: dict[str, Any] = PrivateAttr(default_factory=dict)
    _written: dict[str, AlgorithmEntry] = PrivateAttr(default_factory=dict)

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        by_task = all(task.steps for task in self.tasks.values())
        if (self.steps and self.cpu_seconds) or not (self.steps or self.cpu_seconds or by_task):
            raise ValueError("give one budget for the runs: steps or cpu_seconds")
        return self

    @model_validator(mode="after")
    def _known_tasks(self) -> Self:
        for name, entry in self.algorithms.items():
            if unknown := set(entry.tasks) - set(self.tasks):
                raise ValueError(f"algorithm {name!r} has settings for {min(unknown)!r}, which is not one of the tasks")
        return self

    @model_validator(mode="after")
    def _tuned_apart(self) -> Self:
        reported = {seed for task in self.tasks for seed in self.seeds_of(task)}
        if self.tuning and (shared := reported.intersection(self.tuning.seeds)):
            raise ValueError(f"seed {min(shared)} is both tuned on and reported, which would flatter the result")
        return self

    @property
    def label(self) -> str:
        """What an error calls it."""
        return self._label

    @property
    def objects(self) -> dict[str, Any]:
        """The games, classes and bots that were given from Python, by the names that stand for them."""
        return self._objects

    @property
    def written_algorithms(self) -> dict[str, AlgorithmEntry]:
        """The suite's own entries, even where the caller's have taken their place."""
        return self._written

    def read_from(self, label: str, objects: dict[str, Any], written: dict[str, AlgorithmEntry]) -> Self:
        self._label, self._objects, self._written = label, objects, written
        return self

    def budget(self, task: str) -> dict[str, float]:
        """{"steps": N} or {"cpu_seconds": S}."""
        steps = self.tasks[task].steps
        return {"steps": steps} if steps else self.model_dump(include={"steps", "cpu_seconds"}, exclude_none=True)

    def seeds_of(self, task: str) -> list[int]:
        return self.tasks[task].seeds or self.seeds

    def select_tasks(self, names: str | Iterable[str] | None) -> list[str]:
        """The tasks with these names in any spelling, or all of them, in the suite's order."""
        if names is None:
            return list(self.tasks)
        if isinstance(names, Mapping) or not isinstance(names, Iterable):
            raise WrongTypeError(f"tasks is a list of the suite's tasks' names, not {quoted(names)}")
        chosen = {self.find(name, self.tasks, "task") for name in ([names] if isinstance(names, str) else names)}
        if not chosen:
            raise BarahaError("tasks is empty; name some, or leave it out to run them all")
        return [name for name in self.tasks if name in chosen]

    def find(self, name: object, entries: Mapping[str, object], kind: str) -> str:
        """The entry's own spelling of a name."""
        for known in sorted(entries, key=lambda known: known != name):
            if plain_key(known) == plain_key(str(name)):
                return known
        raise BarahaError(f"{self.label} has no {kind} {name!r}; its {kind}s are {', '.join(map(repr, entries))}")


def read_suite(
    source: SuiteSource,
    algorithms: Any = None,
    *,
    settings: Mapping[str, Any] | None = None,
    like: str | None = None,
    seeds: Any = None,
    tuning: bool | None = None,
) -> Suite:
    """A shipped suite, a TOML file or a dict, changed by those arguments of `run_benchmark` that are not None."""
    if isinstance(source, Mapping):
        label, values = "the suite", plain_keys(source)
    else:
        path = _suite_path(source)
        label, values = os.fspath(source), migrated_suite(plain_keys(read_toml(path)))
    names = Names()
    for key, model in (("tasks", TaskEntry), ("algorithms", AlgorithmEntry)):
        if isinstance(values.get(key), Mapping):
            values[key] = {name: _entry(model, name, entry, names, label) for name, entry in values[key].items()}
    written = values.get("algorithms", {})
    if algorithms is not None:
        given = _by_name(algorithms)
        values["algorithms"] = {name: _entry(AlgorithmEntry, name, given[name], names, label) for name in given}
    elif settings or like is not None:
        raise BarahaError("settings (--set) and like (--like) are for the algorithms that you name (--algo)")
    if tuning is not None:
        values["tuning"] = (values.get("tuning") or {}) if true_or_false("tuning", tuning) else None
    suite = checked(Suite, values, label)

    changes = _entry(AlgorithmEntry, "", {"settings": {} if settings is None else settings, "like": like}, names, label)
    values["algorithms"] = {name: _changed(entry, changes, suite) for name, entry in suite.algorithms.items()}
    if seeds is not None:
        values["seeds"] = seeds
        values["tasks"] = {name: task.model_copy(update={"seeds": None}) for name, task in suite.tasks.items()}
    return checked(Suite, values, label).read_from(label, names.objects, written)


def shipped_baselines(source: SuiteSource) -> list[Path]:
    """The results that come with a shipped suite: SUITE/TASK.json for each task."""
    if isinstance(source, Mapping) or (path := _suite_path(source)).parent != SHIPPED:
        return []
    return sorted(SHIPPED.glob(f"{path.stem}/*.json"))


@contextmanager
def blaming(entry: str) -> Iterator[None]:
    """Report any error as a mistake in this entry of a suite."""
    try:
        yield
    except ModuleNotFoundError:  # The command line says which extra to install.
        raise
    except BarahaError as error:
        raise BarahaError(f"{entry}: {error}") from error
    except Exception as error:  # An algorithm is anybody's code.
        raise BarahaError(f"{entry}: {type(error).__name__}: {error}") from error


def _suite_path(source: str | os.PathLike[str]) -> Path:
    path = user_path(source)
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    name = os.fspath(source).strip().lower()
    if name in shipped:
        return shipped[name]
    if not path.suffix and len(path.parts) < 2 and not os.path.isfile(path):  # noqa: PTH113 (Path's may raise)
        raise BarahaError(f"unknown suite {os.fspath(source)!r}; choose from {', '.join(shipped)}, or give a TOML file")
    return path


def _by_name(algorithms: Any) -> Mapping[str, Any]:
    """The argument `algorithms` as entries. A list's are named for their classes, as long as that tells them apart."""
    if isinstance(algorithms, Mapping):
        return algorithms
    listed = [algorithms] if isinstance(algorithms, str | type) else algorithms
    if not isinstance(listed, list | tuple) or not all(isinstance(algo, str | type) for algo in listed):
        raise WrongTypeError(
            f"algorithms is a list of names or classes, or a dict of entries, not {quoted(algorithms)}"
        )
    listed = list(dict.fromkeys(listed))
    full = [algo if isinstance(algo, str) else f"{algo.__module__}:{algo.__name__}" for algo in listed]
    for names in ([name.rpartition(":")[2] for name in full], full):
        if len(set(names)) == len(listed):
            return dict(zip(names, listed, strict=True))
    raise BarahaError("two of the algorithms have one name; give them as a dict, with a name for each")


def _entry(model: type[AlgorithmEntry | TaskEntry], name: str, entry: Any, names: Names, label: str) -> Any:
    """One algorithm or task, checked, with a name in place of each object in it."""
    if model is AlgorithmEntry and isinstance(entry, str | type):
        entry = {"algo": entry}
    if not isinstance(entry, Mapping):
        return entry  # The suite's own check says what is wrong with it.
    kind = "algorithm" if model is AlgorithmEntry else "task"
    with blaming(f"{label}: {kind} {name!r}"):
        keys = names.in_keys(plain_keys(entry))
        if "against" in keys:
            keys["against"] = names.bot(keys["against"])
        if isinstance(keys.get("references"), list | tuple):
            keys["references"] = [names.bot(spec) for spec in keys["references"]]
        if isinstance(keys.get("tasks"), Mapping):
            keys["tasks"] = {task: names.in_keys({"settings": own})["settings"] for task, own in keys["tasks"].items()}
    return checked(model, keys, f"{label}: {kind} {name!r}" if name else "the algorithms")


def _changed(entry: AlgorithmEntry, changes: AlgorithmEntry, suite: Suite) -> AlgorithmEntry:
    """The entry with the caller's `like` and `settings`, which win over those of a task too."""
    by_task = dict(entry.tasks)
    for name, task in suite.tasks.items():
        if changes.settings.keys() & (task.settings | by_task.get(name, {})).keys():
            by_task[name] = by_task.get(name, {}) | changes.settings
    settings = entry.settings | changes.settings
    return entry.model_copy(update={"like": changes.like or entry.like, "settings": settings, "tasks": by_task})
