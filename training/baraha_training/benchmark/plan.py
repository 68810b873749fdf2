"""Which algorithms are to run on which tasks, and running them: tuning, training, and then scoring."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from baraha.display import counted
from baraha.errors import BarahaError
from baraha_training.benchmark import history, scoring
from baraha_training.benchmark.entrants import Entrant, enter, stored_entry
from baraha_training.benchmark.history import Baselines, Previous
from baraha_training.benchmark.match import Match
from baraha_training.benchmark.records import Kind, MatchRow, Origin, Series, TaskRecord
from baraha_training.benchmark.scoring import Finished
from baraha_training.benchmark.suite import Suite
from baraha_training.benchmark.tasks import Task, prepare_task
from baraha_training.benchmark.tuning import tune
from baraha_training.benchmark.workshop import Workshop


@dataclass
class Part:
    """One task of a plan. As the plan is carried out, each entrant ends up in `borrowed` or in `finished`."""

    task: Task
    entrants: list[Entrant]
    baselines: TaskRecord | None
    borrowed: list[Series] = field(default_factory=list)
    finished: list[Finished] = field(default_factory=list)

    @property
    def known_fixed(self) -> Sequence[MatchRow]:
        """The fixed bots' matches that the baselines have."""
        return self.baselines.fixed if self.baselines else ()


@dataclass
class Plan:
    """`own` says that the caller named the algorithms, so that no shipped result stands in for one."""

    suite: Suite
    own: bool
    parts: list[Part] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, task: Task, baselines: Baselines, by_name: bool) -> None:
        """Try out each algorithm that is to run on a task. `by_name` says that the caller named the task."""
        fitting = baselines.fitting(task)
        lacks_shipped = fitting is None and baselines.are_shipped
        if lacks_shipped and self.own:
            self.notes.append(f"The task {task.name} has no shipped baselines, so only fixed bots stand beside yours.")
        elif lacks_shipped and not by_name:
            # Asking for a shipped suite's report is not asking for an hour of training.
            self.notes.append(f"The task {task.name} has no shipped baselines. Name it (--task) to train them here.")
            return
        entrants = [
            enter(self.suite, name, task, self.own)
            for name, entry in self.suite.algorithms.items()
            if self.own or not history.shipped_for(fitting, name, stored_entry(name, entry))
        ]
        self.parts.append(Part(task, entrants, fitting))

    def other_tasks(self, previous: Previous) -> list[TaskRecord]:
        """The folder's results on the suite's tasks that are not in the plan, where their terms are unchanged."""
        planned = {part.task.name for part in self.parts}
        records = []
        for name in self.suite.tasks:
            if name not in planned and previous.has(name):
                with contextlib.suppress(BarahaError):  # A mistake in a task that was not asked for stops nothing.
                    task = prepare_task(self.suite, name)
                    if record := previous.on(name, task.terms):
                        records.append(history.carried_over(record, self._entrants_of(record, task)))
        return records

    def carry_out(self, previous: Previous, workshop: Workshop, device: str) -> list[TaskRecord]:
        """Each task's record, with its baselines and its earlier results."""
        to_train = [entrant for part in self.parts for entrant in _borrow_what_is_known(part, previous)]
        finished = self._train(to_train, workshop, device)
        for part in self.parts:
            part.finished = [done for done in finished if done.entrant.task is part.task]
        if finished:
            workshop.tell(f"Scoring {counted(sum(len(done.runs) for done in finished), 'run')}.")
        scores = workshop.score([match for part in self.parts for match in self._matches(part, workshop)])

        records = []
        for part in self.parts:
            task = part.task
            rows = [row for row in scores.values() if row.task == task.name]
            new = [*scoring.as_series(task, part.finished, rows), *part.borrowed]
            series = history.joined(new, part.entrants, part.baselines, previous.on(task.name, task.terms))
            fixed = [*part.known_fixed, *(row for row in rows if row.kind in (Kind.FIXED, Kind.CURVE))]
            failures = [failure for failure in workshop.failures if failure.task == task.name]
            records.append(TaskRecord(task.name, self.suite.tasks[task.name].game, task.terms, series, fixed, failures))
        return records

    def _entrants_of(self, record: TaskRecord, task: Task) -> list[Entrant]:
        """The algorithms that the folder has results of, as they are now."""
        entrants = []
        for name in history.names_made_here(record) & self.suite.algorithms.keys():
            with contextlib.suppress(BarahaError):
                entrants.append(enter(self.suite, name, task, self.own))
        return entrants

    def _train(self, entrants: Sequence[Entrant], workshop: Workshop, device: str) -> list[Finished]:
        trials = tune(entrants, self.suite.tuning, workshop, device) if self.suite.tuning else {}
        jobs = {}
        for entrant in entrants:
            tuned = next((trial.settings for trial in trials.get(entrant, ()) if trial.chosen), {})
            jobs[entrant] = [entrant.job(seed, device, tuned) for seed in entrant.task.seeds]
        # Seed by seed, so that a benchmark that is stopped has treated all alike.
        turns = range(max(map(len, jobs.values()), default=0))
        runs = workshop.train([own[turn] for turn in turns for own in jobs.values() if turn < len(own)])
        return [
            Finished(entrant, [runs[job] for job in own if job in runs], trials.get(entrant, []))
            for entrant, own in jobs.items()
        ]

    def _matches(self, part: Part, workshop: Workshop) -> list[Match]:
        runs = [run for done in part.finished for run in done.runs]
        runs += [run for series in part.baselines.series.values() for run in series.runs] if part.baselines else []
        curve_shows_reward = scoring.curve_key(part.task.measure, runs) == "reward"
        return [
            *scoring.run_matches(self.suite, part.task, part.finished, workshop),
            *scoring.fixed_matches(self.suite, part.task, part.known_fixed, with_curve_line=curve_shows_reward),
        ]


def _borrow_what_is_known(part: Part, previous: Previous) -> list[Entrant]:
    """Take the baselines that are of an entrant's very experiment, and return the entrants that are left to train."""
    left = []
    for entrant in part.entrants:
        baseline = history.same_experiment(part.baselines, entrant)
        before = history.same_experiment(previous.on(part.task.name, part.task.terms), entrant)
        # The folder's own runs are better than a baseline, since they have their bots.
        if baseline is None or (before and before.runs[0].folder):
            left.append(entrant)
        else:
            part.borrowed.append(baseline.with_provenance(**dict(entrant.provenance) | {"origin": Origin.BASELINE}))
    return left
