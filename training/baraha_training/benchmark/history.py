"""Results from before this call: baselines, and what the folder already holds.

They stand beside new results only on a task with the same terms, and stand in for an algorithm only if they are of
the same experiment. The rest are labelled as earlier.
"""

import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from baraha.errors import warn
from baraha_training.benchmark.entrants import Entrant
from baraha_training.benchmark.fingerprints import fingerprint
from baraha_training.benchmark.reading import RESULTS_VERSION, DamagedResultsError, read_records
from baraha_training.benchmark.records import Origin, Series, TaskRecord, Terms
from baraha_training.benchmark.store import set_aside
from baraha_training.benchmark.tasks import Task

MAX_EARLIER = 3  # results of one algorithm on one task in a report. The folder keeps the older ones too.
_OF_THIS_FOLDER = (Origin.TRAINED, Origin.EARLIER)


@dataclass
class Baselines:
    """Results to report beside the new. `left_out` gathers a sentence for each task whose baselines do not fit."""

    records: Mapping[str, TaskRecord] = field(default_factory=dict)
    are_shipped: bool = False
    left_out: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, paths: Sequence[Path], are_shipped: bool) -> "Baselines":
        """The present tasks of one results.json, or of a shipped suite's files, which have one task each."""
        records = {}
        for record in (record for path in paths for record in read_records(path)[0]):
            if not record.earlier:
                series = {label: _as_baseline(one, are_shipped) for label, one in record.series.items()}
                records[record.name] = replace(record, series=series, failures=())
        return cls(records, are_shipped)

    def fitting(self, task: Task) -> TaskRecord | None:
        """The baselines for this task, if they had its terms."""
        record = self.records.get(task.name)
        if record and (reason := task.terms.difference(record.terms)):
            self.left_out.append(f"The baselines for {task.name} are left out: {reason}.")
            warn(f"the baselines for {task.name} are left out: {reason}")
            return None
        return record


def _as_baseline(series: Series, is_shipped: bool) -> Series:
    """Its runs' files are in another folder."""
    origin = series.provenance.origin
    if is_shipped or origin == Origin.TRAINED:
        origin = Origin.SHIPPED if is_shipped else Origin.BASELINE
    runs = [run.model_copy(update={"folder": None}) for run in series.runs]
    return replace(series, runs=runs).with_provenance(origin=origin, own=False)


def shipped_for(baselines: TaskRecord | None, name: str, entry: Mapping[str, Any]) -> Series | None:
    """The shipped result for one of a suite's own entries. It is matched by its settings, whatever code made it."""
    for series in baselines.series.values() if baselines else ():
        provenance = series.provenance
        if (provenance.origin, provenance.name, provenance.entry) == (Origin.SHIPPED, name, entry):
            return series
    return None


def same_experiment(record: TaskRecord | None, entrant: Entrant) -> Series | None:
    """A result with the entrant's fingerprint and tuning, all of its seeds, and no failed trial."""
    for series in record.series.values() if record else ():
        is_whole = set(series.seeds) >= set(entrant.task.seeds) and all(row.value is not None for row in series.trials)
        if is_whole and series.provenance.key == entrant.provenance.key:
            return series
    return None


@dataclass(frozen=True)
class Previous:
    """What the folder's results.json holds."""

    records: Sequence[TaskRecord] = ()
    version: int = RESULTS_VERSION

    @classmethod
    def read(cls, path: Path) -> "Previous":
        try:
            return cls(*read_records(path)) if path.exists() else cls()
        except DamagedResultsError:
            set_aside(path)
            return cls()

    def has(self, task: str) -> bool:
        return any(record.name == task and not record.earlier for record in self.records)

    def on(self, name: str, terms: Terms) -> TaskRecord | None:
        return next((record for record in self.records if (record.name, record.terms) == (name, terms)), None)

    def superseded_by(self, present: Sequence[TaskRecord]) -> list[TaskRecord]:
        """For each task that has other terms now, or is gone, the latest results that this folder made."""
        earlier: dict[str, TaskRecord] = {}
        for record in self.records:
            is_present = any((other.name, other.terms) == (record.name, record.terms) for other in present)
            made_here = _made_here(record)
            if made_here and not is_present and record.name not in earlier:
                labelled = _labelled([series.with_provenance(origin=Origin.EARLIER) for series in made_here], ())
                earlier[record.name] = replace(record, series=labelled, failures=(), earlier=True)
        return list(earlier.values())

    def is_all_within(self, records: Sequence[TaskRecord]) -> bool:
        """Whether these records have every score that the file has, so that nothing is lost if they replace it."""
        return self.version == RESULTS_VERSION and set(_scores(self.records)) <= set(_scores(records))


def joined(
    new: Sequence[Series], entrants: Sequence[Entrant], baselines: TaskRecord | None, previous: TaskRecord | None
) -> dict[str, Series]:
    """All that a report shows for a task that was run, by label. `new` has the results for the entrants."""
    asked = [(entrant.name, entrant.provenance.entry) for entrant in entrants]
    taken = {entrant.provenance.key for entrant in entrants}
    beside = []
    # The folder's own come first, so that the latest are those that are shown.
    from_baselines = list(baselines.series.values()) if baselines else []
    baseline_keys = {series.provenance.key for series in from_baselines}
    for series in _made_here(previous):
        if series.provenance.key not in taken | baseline_keys:
            beside.append(series.with_provenance(origin=Origin.EARLIER))
    for series in from_baselines:
        provenance = series.provenance
        if provenance.key not in taken:
            # The same entry with another fingerprint is the same algorithm, before its code or its bots changed.
            is_outdated = provenance.origin == Origin.BASELINE and (provenance.name, provenance.entry) in asked
            beside.append(series.with_provenance(origin=Origin.EARLIER) if is_outdated else series)
    return _labelled([*new, *beside], [entrant.name for entrant in entrants], new)


def carried_over(record: TaskRecord, entrants: Sequence[Entrant]) -> TaskRecord:
    """A task that was not run this time. Its results stay present only if the entrants would give them again."""
    unclaimed = {(entrant.name, entrant.provenance.fingerprint) for entrant in entrants}
    series = []
    for one in record.series.values():
        if one.provenance.origin in _OF_THIS_FOLDER:
            claim = one.provenance.name, one.provenance.fingerprint
            one = one.with_provenance(origin=Origin.TRAINED if claim in unclaimed else Origin.EARLIER)
            unclaimed.discard(claim)
        series.append(one)
    present = [one for one in series if one.provenance.origin == Origin.TRAINED]
    return replace(record, series=_labelled(series, [one.provenance.name for one in present], present), earlier=False)


def names_made_here(record: TaskRecord) -> set[str]:
    return {series.provenance.name for series in _made_here(record)}


def free_label(name: str, suffix: str, taken: Collection[str]) -> str:
    """The first of "name (suffix)", "name (suffix 2)" and so on that is not taken."""
    labels = (f"{name} ({suffix} {number})" if number > 1 else f"{name} ({suffix})" for number in itertools.count(1))
    return next(label for label in labels if label not in taken)


def _made_here(record: TaskRecord | None) -> list[Series]:
    return [one for one in record.series.values() if one.provenance.origin in _OF_THIS_FOLDER] if record else []


def _labelled(series: Sequence[Series], reserved: Collection[str], present: Sequence[Series] = ()) -> dict[str, Series]:
    """Baselines, then the `present` results, then the earlier ones. Only present ones get the `reserved` names."""
    own = {one.provenance.name: one for one in present}
    others = [one for one in series if not any(one is other for other in present)]
    labelled: dict[str, Series] = {}
    for one in others:
        if one.provenance.origin != Origin.EARLIER:
            name, taken = one.provenance.name, {*reserved, *labelled}
            labelled[free_label(name, "baseline", taken) if name in taken else name] = one
    labelled |= own
    shown: Counter[str] = Counter()
    for one in others:
        name = one.provenance.name
        if one.provenance.origin == Origin.EARLIER and shown[name] < MAX_EARLIER:
            shown[name] += 1
            labelled[free_label(name, "earlier", {*reserved, *labelled})] = one
    return labelled


def _scores(records: Sequence[TaskRecord]) -> Iterator[str]:
    for record in records:
        for series in _made_here(record):
            for row in series.matches:
                yield fingerprint(record.terms.model_dump(), series.provenance.key, row.seed, row.figures)
