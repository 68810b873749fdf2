"""What was measured, before any statistics: the rows of `results.json`, and their grouping by task and algorithm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from baraha_training.benchmark.fingerprints import fingerprint

RANDOM = "random"
MeasureName = Literal["references", "head_to_head", "exploitability", "shortfall"]


def measure_name(asked: str, simultaneous: bool) -> Any:
    """The measure that a suite's `measure` ranks by.

    A responder's gain is always shown as part of the shortfall. Where all seats act at once, so is the exact gain:
    they can all lose there, and a bot that makes them is hard to exploit.
    """
    return "shortfall" if asked == "response" or (asked == "exploitability" and simultaneous) else asked


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Terms(Record):
    """All that decides a task's scores, other than the algorithm and the seed. Only equal terms are compared."""

    game: str  # its id, which has the version of its rules
    game_source: str = ""  # the fingerprint of a user's own game
    players: int
    options: dict[str, Any]
    budget: dict[str, int | float] = Field(min_length=1, max_length=1)  # steps or cpu_seconds
    settings: dict[str, Any]  # that the task gives every algorithm
    measure: MeasureName
    response_steps: int | None = None  # for shortfall
    hands: int
    references: list[str]
    against: str | None = None  # for head_to_head
    curve_against: str
    bots: dict[str, str]  # the identity of every bot that is named above

    def difference(self, other: "Terms") -> str | None:
        """The first way in which results on `other` terms cannot be compared with these, in words."""
        for name, value in self:
            if name not in ("game_source", "bots") and value != getattr(other, name):
                return f"they had {name} = {getattr(other, name)}, and the task has {value}"
        if self.game_source != other.game_source:
            return "the game's code has changed since"
        for bot, identity in self.bots.items():
            if other.bots.get(bot) != identity:
                return f"the bot {bot} is not known to be the one that they met"
        return None


class Progress(Record):
    model_config = ConfigDict(extra="allow")

    decisions: int  # that the algorithm says it learned from
    cpu_seconds: float
    curve: list[dict[str, int | float]]


class RunRow(Record):
    """One finished run. A run of another folder has no `folder`, and one of an early release no `played`."""

    algorithm: str
    task: str
    seed: int
    folder: str | None
    recipe: dict[str, Any]
    versions: dict[str, str]
    progress: Progress
    played: int | None = None  # the decisions that the engine counted

    @property
    def learned(self) -> int:
        """The decisions that it learned from, which are never more than were played."""
        return self.progress.decisions if self.played is None else min(self.progress.decisions, self.played)


class Kind(StrEnum):
    """What a match is for."""

    RUN = "run"  # a run's bot, judged by the task's measure
    FIXED = "baseline"  # a fixed bot in a run's place
    CROSS_PLAY = "cross_play"  # a run at a table of the run with the same seed
    CURVE = "curve"  # the champion against the learning curve's opponent, for its line there


class MatchRow(Record):
    """One bot's figures, such as `reward`, which are its other fields. A measure may stand in the opponent's place."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, bool | int | float]

    kind: Kind
    task: str
    seed: int
    bot: str
    opponent: str

    @property
    def figures(self) -> dict[str, float]:
        return self.model_extra or {}


class TrialRow(Record):
    """One trial of tuning. It has no value if it failed."""

    algorithm: str
    task: str
    settings: dict[str, float]  # those that differ from the entry's
    value: float | None
    chosen: bool


class FailureRow(Record):
    algorithm: str
    task: str
    seed: int
    stage: Literal["tuning", "training", "scoring"] = "training"
    folder: str  # that holds its failure.txt
    error: str


class Origin(StrEnum):
    TRAINED = "trained"  # in this folder, by the code and settings that are asked for now
    SHIPPED = "shipped"  # with a release, as a suite's baselines
    BASELINE = "baseline"  # from another results.json
    EARLIER = "earlier"  # by code, settings or bots that are not the present ones


class Provenance(Record):
    """Where an algorithm's results on a task come from."""

    name: str  # its entry's, without any "(earlier)"
    origin: Origin
    own: bool = False  # whether it is the user's, which the report marks
    entry: dict[str, Any]  # as the suite gave it
    fingerprint: str  # of its code, its full settings before tuning, and the bots that it trains with
    tuning: dict[str, Any] | None = None  # how it was tuned

    @property
    def key(self) -> str:
        """The same for two results just if they are of the same experiment."""
        return fingerprint(self.fingerprint, self.tuning)


@dataclass(frozen=True)
class Series:
    """One algorithm's results on one task, over seeds. Its rows are labelled when the results are written."""

    provenance: Provenance
    runs: Sequence[RunRow]
    matches: Sequence[MatchRow]
    cross_play: Mapping[str, Sequence[MatchRow]]  # by the key of the opponent's provenance
    trials: Sequence[TrialRow] = ()

    @property
    def seeds(self) -> list[int]:
        return [run.seed for run in self.runs]

    @property
    def release(self) -> str:
        """The version of Baraha that trained it."""
        return self.runs[0].versions.get("baraha", "")

    def with_provenance(self, **changes: Any) -> "Series":
        return Series(self.provenance.model_copy(update=changes), self.runs, self.matches, self.cross_play, self.trials)


@dataclass(frozen=True)
class TaskRecord:
    """All results on one task.

    Attributes:
        name: The suite's, without any "(earlier)".
        game: As the suite names it.
        series: By the label that the report shows.
        fixed: The matches of `random` and the references.
        earlier: Whether the suite has since changed the task's terms, or dropped it.
    """

    name: str
    game: str
    terms: Terms
    series: Mapping[str, Series] = field(default_factory=dict)
    fixed: Sequence[MatchRow] = ()
    failures: Sequence[FailureRow] = ()
    earlier: bool = False
