"""Scoring a task's finished runs: by its measure, against each other, and beside the fixed bots."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from baraha.bots.loading import CHAMPION
from baraha_training.benchmark.entrants import Entrant
from baraha_training.benchmark.match import Match, judging, meeting
from baraha_training.benchmark.measures import Measure
from baraha_training.benchmark.records import RANDOM, Kind, MatchRow, RunRow, Series, Terms, TrialRow
from baraha_training.benchmark.suite import Suite
from baraha_training.benchmark.tasks import Task
from baraha_training.benchmark.workshop import Workshop


@dataclass(frozen=True)
class Finished:
    """An entrant's runs that did not fail, and the trials that tuned them."""

    entrant: Entrant
    runs: Sequence[RunRow]
    trials: Sequence[TrialRow]


def run_matches(suite: Suite, task: Task, finished: Sequence[Finished], workshop: Workshop) -> list[Match]:
    """For each seed, the matches that judge each run, and those of each run at a table of each."""
    matches = []
    for seed in task.seeds:
        bots = {
            entry.entrant.name: workshop.bot_of(run) for entry in finished for run in entry.runs if run.seed == seed
        }
        for name, bot in bots.items():
            matches += judging(Kind.RUN, task, seed, name, bot)
        for one, other in product(bots.items(), repeat=2):
            matches.append(meeting(Kind.CROSS_PLAY, task, seed, one, other, suite.cross_play_hands))
    return matches


def fixed_matches(suite: Suite, task: Task, known: Sequence[MatchRow], with_curve_line: bool) -> list[Match]:
    """The matches of `random` and the references in a run's place, other than those that baselines have `known`."""
    once = task.measure.same_for_every_seed
    matches = []
    for seed, name in product(task.seeds[:1] if once else task.seeds, dict.fromkeys([RANDOM, *task.terms.references])):
        if not any(row.kind == Kind.FIXED and row.bot == name and (once or row.seed == seed) for row in known):
            matches += judging(Kind.FIXED, task, seed, name, task.bots[name])
    champion, opponent = champion_of(task.terms), task.terms.curve_against
    if champion and with_curve_line and not any(row.kind == Kind.CURVE for row in known):
        is_judged_there = champion in task.terms.references and opponent in task.measure.matches()
        if not is_judged_there:
            pair = (champion, task.bots[champion]), (opponent, task.bots[opponent])
            matches.append(meeting(Kind.CURVE, task, task.seeds[0], *pair, suite.curve_hands))
    return matches


def curve_key(measure: Measure, runs: Sequence[RunRow]) -> str:
    """What the curves show: the measure if all have it, which in a large game or with a memory they do not."""
    points = [point for run in runs for point in run.progress.curve]
    return next((key for key in measure.curve_keys if points and all(key in point for point in points)), "reward")


def champion_of(terms: Terms) -> str | None:
    """The latest champion among a task's fixed bots."""
    numbers = {}
    for name in [*terms.references, terms.against or RANDOM]:
        title, _, number = name.partition("-")
        if name == CHAMPION or (title == CHAMPION and number.isdecimal()):
            numbers[name] = float(number or "inf")
    return max(numbers, key=numbers.__getitem__, default=None)


def as_series(task: Task, finished: Sequence[Finished], rows: Sequence[MatchRow]) -> list[Series]:
    """A series for each entrant that has a run with a whole score. `rows` are the task's."""
    keys = {entry.entrant.name: entry.entrant.provenance.key for entry in finished}
    series = []
    for entry in finished:
        own = [row for row in rows if row.bot == entry.entrant.name]
        judged = _by_seed([row for row in own if row.kind == Kind.RUN])
        runs = [run for run in entry.runs if len(judged[run.seed]) == len(task.measure.matches())]
        # Two opponents with one key are one experiment under two names, so either's matches serve.
        cross_play = {
            key: [row for row in own if row.kind == Kind.CROSS_PLAY and row.opponent == opponent]
            for opponent, key in keys.items()
        }
        if runs:
            matches = [row for run in runs for row in judged[run.seed]]
            series.append(Series(entry.entrant.provenance, runs, matches, cross_play, entry.trials))
    return series


def _by_seed(rows: Sequence[MatchRow]) -> Mapping[int, list[MatchRow]]:
    by_seed = defaultdict(list)
    for row in rows:
        by_seed[row.seed].append(row)
    return by_seed
