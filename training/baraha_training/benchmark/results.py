"""From records to every figure of the report. `Results` is what results.json holds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, TypeVar

import numpy as np

from baraha_training.benchmark.aggregates import (
    Estimate,
    clear_leads,
    interquartile_mean,
    mean_over_seeds,
    probability_of_improvement,
)
from baraha_training.benchmark.differences import differences_in
from baraha_training.benchmark.history import free_label
from baraha_training.benchmark.measures import Measure, measure_of
from baraha_training.benchmark.reading import RESULTS_VERSION
from baraha_training.benchmark.records import (
    RANDOM,
    FailureRow,
    Kind,
    MatchRow,
    Origin,
    Provenance,
    Record,
    RunRow,
    Series,
    TaskRecord,
    Terms,
    TrialRow,
)
from baraha_training.benchmark.scoring import champion_of, curve_key
from baraha_training.benchmark.suite import Suite

# Unless a reference is at least this much better than `random`, it gives no scale, and scores are not scaled.
_LEAST_SCALE = 0.02
R = TypeVar("R", bound=Record)


class CurvePoint(Estimate):
    spent: float  # of the budget, in its unit


class RankingRow(Estimate):
    name: str
    fixed: bool  # a fixed bot, and not an algorithm
    beats: list[str]  # the algorithms that it is ahead of beyond doubt
    beside: dict[str, float]  # the measure's other figures


class Improvement(Estimate):
    algorithm: str
    over: str
    tasks: list[str]  # that both have results on


class AlgorithmResults(Record):
    """One algorithm on one task. `values` and `scores` have an entry for each of `seeds`."""

    provenance: Provenance
    release: str
    seeds: list[int]
    values: list[float]
    scores: list[float]  # scaled so that `random` gets 0 and the best reference 1
    interquartile_mean: Estimate
    gain_over_random: Estimate
    against: dict[str, Estimate]
    cross_play: dict[str, Estimate]
    decisions: float  # learned from
    played: float | None
    cpu_seconds: float
    curve: list[CurvePoint]


class FixedResults(Record):
    against: dict[str, Estimate]


class TaskResults(Record):
    name: str
    game: str
    earlier: bool
    terms: Terms
    measure: str
    title: str
    better: str
    budget: dict[str, int | float]
    references: list[str]
    scored_as_one: str | None
    ranking: list[RankingRow]
    unequal: list[str]  # sentences on how the algorithms' treatment differed
    curve_of: str
    curve_against: str
    curve_lines: dict[str, float]  # the levels of `random` and the champion, in the curve's figure
    algorithms: dict[str, AlgorithmResults]
    baselines: dict[str, FixedResults]


class Results(Record):
    version: int = RESULTS_VERSION
    suite: dict[str, Any]
    notes: list[str]
    interquartile_mean: dict[str, Estimate]
    probability_of_improvement: list[Improvement]
    tasks: dict[str, TaskResults]
    runs: list[RunRow]
    failures: list[FailureRow]
    matches: list[MatchRow]
    tuning: list[TrialRow]

    @property
    def present_tasks(self) -> dict[str, TaskResults]:
        return {label: task for label, task in self.tasks.items() if not task.earlier}

    @property
    def has_overall_score(self) -> bool:
        """Only rewards against references are on scales so alike that a mean over tasks says something."""
        return all(task.measure == "references" for task in self.present_tasks.values())


def gather(suite: Suite, records: Sequence[TaskRecord], notes: Sequence[str]) -> Results:
    by_label: dict[str, TaskRecord] = {}
    for record in records:
        by_label[free_label(record.name, "earlier", by_label) if record.earlier else record.name] = record
    tasks = {label: _task_results(record) for label, record in by_label.items()}

    scores: dict[str, dict[str, np.ndarray]] = defaultdict(dict)  # by algorithm and task
    for label, task in tasks.items():
        for name, algorithm in task.algorithms.items():
            if algorithm.provenance.origin != Origin.EARLIER:
                scores[name][label] = np.array(algorithm.scores)
    count = sum(not task.earlier for task in tasks.values())

    runs, matches, trials, failures = [], [], [], []
    for label, record in by_label.items():
        matches += _relabelled(record.fixed, task=label)
        failures += _relabelled(record.failures, task=label)
        for name, series in record.series.items():
            runs += _relabelled(series.runs, task=label, algorithm=name)
            trials += _relabelled(series.trials, task=label, algorithm=name)
            matches += _relabelled(series.matches, task=label, bot=name)
            for opponent, rows in _cross_play(series, record).items():
                matches += _relabelled(rows, task=label, bot=name, opponent=opponent)
    return Results(
        suite=suite.model_dump(mode="json", exclude={"tasks": suite.tasks.keys() - tasks.keys()}),
        notes=list(notes),
        interquartile_mean={
            name: interquartile_mean(list(by_task.values()))
            for name, by_task in scores.items()
            if len(by_task) == count
        },
        probability_of_improvement=_improvements(scores),
        tasks=tasks,
        runs=runs,
        failures=failures,
        matches=matches,
        tuning=trials,
    )


def _relabelled(rows: Sequence[R], **labels: str) -> list[R]:
    return [row.model_copy(update=labels) for row in rows]


def _cross_play(series: Series, record: TaskRecord) -> dict[str, Sequence[MatchRow]]:
    """By the opponent's label, for those that it met."""
    met = {label: series.cross_play.get(other.provenance.key) for label, other in record.series.items()}
    return {label: rows for label, rows in met.items() if rows}


def _improvements(scores: Mapping[str, Mapping[str, np.ndarray]]) -> list[Improvement]:
    """Each ordered pair, over the tasks that both have."""
    improvements = []
    for first, second in combinations(scores, 2):
        if shared := [task for task in scores[first] if task in scores[second]]:
            found = probability_of_improvement(*([scores[name][task] for task in shared] for name in (first, second)))
            mirrored = found.interval and (1 - found.interval[1], 1 - found.interval[0])
            improvements += [
                Improvement(algorithm=first, over=second, tasks=shared, value=found.value, interval=found.interval),
                Improvement(algorithm=second, over=first, tasks=shared, value=1 - found.value, interval=mirrored),
            ]
    return improvements


def _task_results(record: TaskRecord) -> TaskResults:
    measure, terms = measure_of(record.terms), record.terms
    fixed: dict[str, list[MatchRow]] = defaultdict(list)
    for row in record.fixed:
        if row.kind == Kind.FIXED:
            fixed[row.bot].append(row)
    scale = _Scale(measure, fixed)
    curve_of = curve_key(measure, [run for series in record.series.values() for run in series.runs])

    algorithms = {}
    for label, series in record.series.items():
        values = _by_seed(series.matches, measure.key)
        scores = scale.scores(values)
        played = [run.played for run in series.runs if run.played is not None]
        algorithms[label] = AlgorithmResults(
            provenance=series.provenance,
            release=series.release,
            seeds=list(values),
            values=list(values.values()),
            scores=scores.tolist(),
            interquartile_mean=interquartile_mean([scores]),
            gain_over_random=mean_over_seeds(scale.gains(values)),
            against=_by_opponent(series.matches, measure.key),
            cross_play={
                opponent: mean_over_seeds([row.figures["reward"] for row in rows])
                for opponent, rows in _cross_play(series, record).items()
            },
            decisions=float(np.mean([run.learned for run in series.runs])),
            played=float(np.mean(played)) if played else None,
            cpu_seconds=float(np.mean([run.progress.cpu_seconds for run in series.runs])),
            curve=_mean_curve(series.runs, terms, curve_of, measure),
        )
    return TaskResults(
        name=record.name,
        game=record.game,
        earlier=record.earlier,
        terms=terms,
        measure=terms.measure,
        title=measure.title,
        better="higher" if measure.higher_is_better else "lower",
        budget=terms.budget,
        references=terms.references,
        scored_as_one=scale.best_reference,
        ranking=rank({label: series.matches for label, series in record.series.items()}, fixed, measure),
        unequal=differences_in(record),
        curve_of=curve_of,
        curve_against=terms.curve_against,
        curve_lines=_curve_lines(record, curve_of, measure),
        algorithms=algorithms,
        baselines={bot: FixedResults(against=_by_opponent(rows, measure.key)) for bot, rows in fixed.items()},
    )


def rank(
    learned: Mapping[str, Sequence[MatchRow]], fixed: Mapping[str, Sequence[MatchRow]], measure: Measure
) -> list[RankingRow]:
    """The algorithms and the fixed bots, best first, from the matches that judged each."""
    merits = {name: measure.merit(list(_by_seed(rows, measure.key).values())) for name, rows in learned.items()}
    leads = clear_leads(merits)
    ranking = []
    for group in (learned, fixed):
        for name, rows in group.items():
            mean = measure.mean(list(_by_seed(rows, measure.key).values()))
            beside = {key: float(np.mean([row.figures[key] for row in rows])) for key in measure.beside}
            beats = leads[name] if group is learned else []
            ranking.append(RankingRow(name=name, fixed=group is fixed, beats=beats, beside=beside, **dict(mean)))
    return sorted(ranking, key=lambda row: -measure.merit([row.value])[0])


class _Scale:
    """Scores on which `random` gets 0 and the best reference 1, in the measure's own scale.

    score = (merit(value) - merit(random)) / (merit(best) - merit(random))
    """

    def __init__(self, measure: Measure, fixed: Mapping[str, Sequence[MatchRow]]) -> None:
        self._measure = measure
        values = {bot: _by_seed(rows, measure.key) for bot, rows in fixed.items()}
        self._random = values.get(RANDOM) or {0: 0.0}  # It is missing only if its matches failed.
        levels = {bot: float(measure.merit(list(by_seed.values())).mean()) for bot, by_seed in values.items()}
        best = max(levels, key=levels.__getitem__, default=RANDOM)
        span = levels.get(best, 0.0) - levels.get(RANDOM, np.inf)
        self.best_reference = best if span >= _LEAST_SCALE else None
        self._span = span if span >= _LEAST_SCALE else 1.0

    def scores(self, values: Mapping[int, float]) -> np.ndarray:
        return (self._measure.merit(list(values.values())) - self._measure.merit(self._randoms(values))) / self._span

    def gains(self, values: Mapping[int, float]) -> list[float]:
        """How much better than `random` each value is, in the measure's units."""
        sign = 1 if self._measure.higher_is_better else -1
        return (sign * np.subtract(list(values.values()), self._randoms(values))).tolist()

    def _randoms(self, values: Mapping[int, float]) -> list[float]:
        """Where `random` played a seed's deals too, its value on those takes some of their luck out."""
        mean = float(np.mean(list(self._random.values())))
        return [self._random.get(seed, mean) for seed in values]


def _by_seed(rows: Sequence[MatchRow], key: str) -> dict[int, float]:
    """The mean of a figure over the opponents."""
    figures = defaultdict(list)
    for row in rows:
        figures[row.seed].append(row.figures[key])
    return {seed: float(np.mean(values)) for seed, values in figures.items()}


def _by_opponent(rows: Sequence[MatchRow], key: str) -> dict[str, Estimate]:
    """The mean of a figure over the seeds."""
    figures = defaultdict(list)
    for row in rows:
        figures[row.opponent].append(row.figures[key])
    return {opponent: mean_over_seeds(values) for opponent, values in figures.items()}


def _mean_curve(runs: Sequence[RunRow], terms: Terms, key: str, measure: Measure) -> list[CurvePoint]:
    """Runs are scored as an update ends, so each is first brought to the same even steps of the budget.

    If an algorithm reported more decisions than were played, its curve ends where they did.
    """
    [(unit, budget)] = terms.budget.items()
    intervals = runs[0].recipe.get("curve_points") or 1
    grid = np.linspace(0, budget, intervals + 1)
    columns = []
    for run in runs:
        spent = [point["decisions" if unit == "steps" else unit] for point in run.progress.curve]
        columns.append(np.interp(grid, spent, [point[key] for point in run.progress.curve]))
    if unit == "steps":
        grid *= np.mean([run.learned / max(1, run.progress.decisions) for run in runs])
    mean = mean_over_seeds if key == "reward" else measure.mean
    by_point = np.transpose(columns).tolist()
    return [CurvePoint(spent=spent, **dict(mean(values))) for spent, values in zip(grid, by_point, strict=True)]


def _curve_lines(record: TaskRecord, key: str, measure: Measure) -> dict[str, float]:
    lines = {}
    for bot in filter(None, [RANDOM, champion_of(record.terms)]):
        rows = [row for row in record.fixed if row.bot == bot]
        if key == "reward":
            values = [row.figures[key] for row in rows if row.opponent == record.terms.curve_against]
        else:
            values = [row.figures[measure.key] for row in rows if row.kind == Kind.FIXED]
        if values:
            lines[bot] = float(np.mean(values))
    return lines
