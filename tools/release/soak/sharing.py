"""Sending a second command into a folder that is in use."""

import signal
from collections.abc import Iterator
from pathlib import Path

from tools.release.failing import require
from tools.release.soak.work import RUNS, Work, updates_saved

_IN_USE = "another run is using"


def share_a_folder(work: Work) -> Iterator[str]:
    run, out = RUNS[0], work.folder / "shared run"
    rivals = [work.train(run, out) for _ in range(2)]
    rivals[0].wait_for(lambda: rivals[1].process.poll() is not None)
    loser, holder = rivals if rivals[0].process.poll() is not None else rivals[::-1]
    loser.refusal(_IN_USE)
    yield "of two runs started together, one was refused"

    holder.wait_for(lambda: updates_saved(out) >= 1)
    holder.signal_all(signal.SIGSTOP)  # Paused, it holds the folder for as long as this takes.
    work.train(run, out).refusal(_IN_USE)
    before = _contents(out)
    work.train(RUNS[1], out).refusal(_IN_USE)
    require(_contents(out) == before, "a refused run changed the folder")
    holder.signal_all(signal.SIGCONT)
    holder.end(0)
    work.require_run_as_unbroken(run, out)
    yield "later runs were refused and changed nothing, and the first ended as the unbroken one did"

    out = work.folder / "shared benchmark"
    holder = work.benchmark(out)
    holder.wait_for((out / "runs").exists)
    holder.signal_all(signal.SIGSTOP)
    work.benchmark(out).refusal(_IN_USE)
    work.train(run, out).refusal(_IN_USE)
    holder.abandon()
    yield "a benchmark's folder was refused to another benchmark and to a run"


def _contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
