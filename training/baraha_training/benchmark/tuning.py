"""The small search that every algorithm gets on every task, so that none is compared at an advantage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from baraha_training.benchmark.entrants import Entrant
from baraha_training.benchmark.job import Job
from baraha_training.benchmark.match import Match, judging
from baraha_training.benchmark.records import Kind, MatchRow, TrialRow
from baraha_training.benchmark.suite import Tuning
from baraha_training.benchmark.workshop import Workshop


@dataclass(frozen=True)
class Trial:
    entrant: Entrant
    settings: dict[str, float]  # those that differ from the entry's
    jobs: list[Job]  # one for each seed


def tune(entrants: Sequence[Entrant], tuning: Tuning, workshop: Workshop, device: str) -> dict[Entrant, list[TrialRow]]:
    """A row for each trial, of which the best is chosen. If all of them fail, the settings stay as given."""
    trials = [trial for entrant in entrants for trial in list_trials(entrant, tuning, device)]
    if trials:
        workshop.tell(f"Tuning, in {len(trials)} trials.")
    runs = workshop.train([job for trial in trials for job in trial.jobs], "tuning")
    matches = {
        job: judging(Kind.RUN, trial.entrant.task, job.seed, job.algorithm, workshop.bot_of(runs[job]))
        for trial in trials
        for job in trial.jobs
        if job in runs
    }
    scores = workshop.score([match for of_job in matches.values() for match in of_job], "tuning")

    rows = {}
    for entrant in entrants:
        own = [trial for trial in trials if trial.entrant is entrant]
        values = [_value(trial, matches, scores) for trial in own]
        merits = [-np.inf if value is None else entrant.task.measure.merit([value])[0] for value in values]
        best = own[int(np.argmax(merits))]
        rows[entrant] = [
            TrialRow(
                algorithm=entrant.name,
                task=entrant.task.name,
                settings=trial.settings,
                value=value,
                chosen=trial is best,
            )
            for trial, value in zip(own, values, strict=True)
        ]
    return rows


def list_trials(entrant: Entrant, tuning: Tuning, device: str) -> list[Trial]:
    """The settings as they are, and then each tuned one scaled down and up."""
    [(unit, amount)] = entrant.task.terms.budget.items()
    shorter = {unit: max(1, round(amount * tuning.share)) if unit == "steps" else amount * tuning.share}
    changes: list[dict[str, float]] = [{}]
    for name, value in entrant.tunable.items():
        changes += [{name: float(f"{value * scale:.3g}")} for scale in (1 / tuning.factor, tuning.factor)]
    return [
        Trial(entrant, tuned, [entrant.job(seed, device, tuned, curve_points=0, **shorter) for seed in tuning.seeds])
        for tuned in changes
    ]


def _value(trial: Trial, matches: Mapping[Job, list[Match]], scores: Mapping[Match, MatchRow]) -> float | None:
    """The mean over its seeds, or None if any of its runs or matches failed."""
    measure, by_seed = trial.entrant.task.measure, []
    for job in trial.jobs:
        if job not in matches or not all(match in scores for match in matches[job]):
            return None
        by_seed.append(float(np.mean([scores[match].figures[measure.key] for match in matches[job]])))
    return measure.mean(by_seed).value
