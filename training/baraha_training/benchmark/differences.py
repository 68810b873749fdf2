"""How the algorithms on a task were treated differently, so that no comparison seems fairer than it is."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

import numpy as np

import baraha
from baraha.display import counted
from baraha_training.benchmark.records import Origin, Series, TaskRecord

_SHOWN_SETTINGS = ("network", "width", "optimizer")


def differences_in(record: TaskRecord) -> list[str]:
    series = record.series
    sentences = [
        *_if_unequal("Seeds", series, lambda one: counted(len(one.runs), "seed")),
        *_if_unequal("Tuning", series, _tuning),
    ]
    for name in _SHOWN_SETTINGS:
        having = {label: one for label, one in series.items() if name in one.runs[0].recipe["settings"]}
        sentences += _if_unequal(name.capitalize(), having, functools.partial(_setting, name))
    return [*sentences, *_of_other_releases(record), *_overstated(series), *_not_exact(series)]


def _if_unequal(what: str, series: Mapping[str, Series], describe: Callable[[Series], object]) -> list[str]:
    groups = defaultdict(list)
    for label, one in series.items():
        groups[str(describe(one))].append(label)
    parts = [f"{value} for {', '.join(labels)}" for value, labels in groups.items()]
    return [f"{what}: {'; '.join(parts)}."] if len(groups) > 1 else []


def _setting(name: str, series: Series) -> object:
    return series.runs[0].recipe["settings"][name]


def _tuning(series: Series) -> str:
    tuning = series.provenance.tuning
    if not (tuning and series.trials):
        return "none"
    done = sum(trial.value is not None for trial in series.trials)
    return f"{counted(done, 'trial')} of {tuning.get('share', 0):.0%} of the budget, judged by {tuning.get('by')},"


def _of_other_releases(record: TaskRecord) -> Iterator[str]:
    by_release = defaultdict(list)
    for label, one in record.series.items():
        if one.release != baraha.__version__ or one.provenance.origin == Origin.SHIPPED:
            by_release[one.release].append(label)
    for release, labels in by_release.items():
        if len(labels) == len(record.series):
            return
        searched = any(not row.figures.get("exact") for label in labels for row in record.series[label].matches)
        also = ", and exploited by its responders" if record.terms.measure == "shortfall" and searched else ""
        which = "Baraha" if release == baraha.__version__ else "an earlier release, Baraha"
        yield f"{', '.join(labels)}: trained by {which} {release}, with its code and defaults{also}."


def _overstated(series: Mapping[str, Series]) -> Iterator[str]:
    for label, one in series.items():
        reported, counted_ones = np.mean([[run.progress.decisions, run.learned] for run in one.runs], axis=0)
        # A seat's first decisions may be dealt with before the first update, so a small excess is no fault.
        if reported > 1.05 * counted_ones:
            yield (
                f"{label} reported {reported:,.0f} decisions a run, and the engine counted {counted_ones:,.0f}. "
                "Its budget was charged with what it reported."
            )


def _not_exact(series: Mapping[str, Series]) -> Iterator[str]:
    exact = {label: all(row.figures.get("exact") for row in one.matches) for label, one in series.items()}
    if any(exact.values()) and (searched := [label for label in exact if not exact[label]]):
        yield f"{', '.join(searched)}: no exact answer, so the value is a lower bound, where the others' are exact."
