"""Getting runs trained and bots scored: whatever the store lacks goes to the pool, and is saved as it ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from baraha.display import progress_bar
from baraha_training.benchmark.job import Job
from baraha_training.benchmark.match import Match
from baraha_training.benchmark.packed_bots import PackedBot
from baraha_training.benchmark.records import FailureRow, MatchRow, RunRow
from baraha_training.benchmark.store import Store
from baraha_training.benchmark.work import Failed, Pool


@dataclass
class Workshop:
    """What fails is left out of what `train` and `score` return, and is added to `failures`."""

    store: Store
    pool: Pool
    tell: Callable[[str], None]
    failures: list[FailureRow] = field(default_factory=list)

    def train(self, jobs: Sequence[Job], stage: str = "training") -> dict[Job, RunRow]:
        runs = {job: run for job in jobs if (run := self.store.run(job))}
        if runs:
            self.tell(f"Keeping {len(runs)} finished runs of {len(jobs)}.")
        # Two entries that differ only in name share their runs.
        missing = list({self.store.place_of(job): job for job in jobs if job not in runs}.values())
        failed = {}
        with progress_bar("Runs", len(missing)) as show:
            for count, (job, outcome) in enumerate(self.pool.run(missing), start=1):
                if isinstance(outcome, Failed):
                    self.store.save_failure(job, outcome)
                    failed[job.fingerprint] = outcome
                else:
                    self.store.save_run(job, outcome)
                ending = f"FAILED: {outcome.error}" if isinstance(outcome, Failed) else "done"
                self.tell(f"[{count}/{len(missing)}] {job}: {ending}")
                show(advance=1)
        for job in jobs:
            if job.fingerprint in failed:
                self._list_failure(job, job.algorithm, stage, failed[job.fingerprint])
        return {job: run for job in jobs if (run := runs.get(job) or self.store.run(job))}

    def score(self, matches: Sequence[Match], stage: str = "scoring") -> dict[Match, MatchRow]:
        figures = {match.fingerprint: self.store.score(match) for match in matches}
        missing = {match.fingerprint: match for match in matches if figures[match.fingerprint] is None}
        failed = {}
        with progress_bar("Matches", len(missing)) as show:
            for match, outcome in self.pool.run(missing.values()):
                if isinstance(outcome, Failed):
                    self.store.save_failure(match, outcome)
                    failed[match.fingerprint] = outcome
                    self.tell(f"{match}: FAILED: {outcome.error}")
                else:
                    self.store.save_score(match, outcome)
                    figures[match.fingerprint] = outcome
                show(advance=1)
        for match in matches:
            if match.fingerprint in failed:
                self._list_failure(match, match.bot_name, stage, failed[match.fingerprint])
        return {match: match.row(found) for match in matches if (found := figures[match.fingerprint])}

    def bot_of(self, run: RunRow) -> PackedBot:
        return PackedBot.of_file(self.store.bot_file(run))

    def _list_failure(self, work: Job | Match, name: str, stage: Any, failure: Failed) -> None:
        place = self.store.place_of(work)
        self.failures.append(
            FailureRow(algorithm=name, task=work.task, seed=work.seed, stage=stage, folder=place, error=failure.error)
        )
