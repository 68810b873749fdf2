"""Killing runs and benchmarks at random moments. Each must go on, and end as if nothing had happened."""

import signal
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from tools.release.failing import require
from tools.release.soak.command import Command
from tools.release.soak.work import RUNS, Run, Work, updates_saved

from baraha_training.run import folder as run_folder

KILLED, INTERRUPTED = -signal.SIGKILL, 130
_CTRL_CS = 3


def kill_training(work: Work, kills: int, chance: Random) -> Iterator[str]:
    for index, run in enumerate(RUNS[:kills]):
        out, last = work.folder / f"killed {run}", updates_saved(work.unbroken_run(run))
        landed: Counter[str] = Counter()
        count = len(range(index, kills, len(RUNS)))
        # A run's last kill comes as it writes its bot and its curve.
        for update in [*sorted(chance.randrange(last) for _ in range(count - 1)), last]:
            while not (moment := _kill_run(work, run, out, update, chance)):
                pass  # It ended first, which is no kill.
            landed[moment] += 1
        work.train(run, out, save_every_update=False).end(0)
        work.require_run_as_unbroken(run, out)
        moments = ", ".join(f"{times} {moment}" for moment, times in landed.most_common())
        yield f"{run}, killed {count} times ({moments}), ended with the weights of the unbroken run"


def _kill_run(work: Work, run: Run, out: Path, update: int, chance: Random) -> str | None:
    """Start the run, and kill it on its way to that update or just after. Returns what it was doing."""
    began, saved = time.time(), updates_saved(out)
    is_last = update == updates_saved(work.unbroken_run(run))
    aim = "end" if is_last else chance.choices(["start", "update", "save"], [1, 3, 5])[0]
    command = work.train(run, out)

    def written(pattern: str) -> bool:
        return any(_written_since(path, began) for path in out.glob(pattern))

    if aim != "start":
        command.wait_for(lambda: written(run_folder.RECORD) and updates_saved(out) >= update)
    if aim == "save":
        command.wait_for(lambda: written(f"{run_folder.CHECKPOINT}.partial"), pause=0.0001)
    else:
        time.sleep(chance.uniform(0, {"start": 0.5, "update": 0.1, "end": 0.5}[aim]))
    command.process.kill()
    if command.end(KILLED, 0) != KILLED:
        return None
    if run_folder.holds_a_run(out):
        require(run_folder.load_checkpoint(out).progress.updates >= saved, f"{run} lost an update that it had saved")
    if written("*.partial"):
        return "in the middle of a save"
    return "while starting" if not written(run_folder.RECORD) else "while finishing" if is_last else "between saves"


def _written_since(path: Path, moment: float) -> bool:
    try:
        return path.stat().st_mtime > moment
    except FileNotFoundError:
        return False


def kill_benchmark(work: Work, kills: int, chance: Random) -> Iterator[str]:
    whole, out = work.unbroken_benchmark(), work.folder / "killed benchmark"
    runs, scores = len(_finished(whole, "runs")), len(_finished(whole, "scores"))
    stops = [KILLED] * kills + [INTERRUPTED] * _CTRL_CS
    chance.shuffle(stops)
    # How many files to wait for. The first two stops come as the workers start, and the last quarter in scoring.
    late = len(stops) // 4
    moments = [0, 0, *sorted(chance.randrange(1, runs - 2) for _ in stops[2 + late :])]
    moments += sorted(runs + chance.randrange(1, scores) for _ in range(late))
    stops.insert(0, stops.pop(stops.index(INTERRUPTED)))
    landed: Counter[str] = Counter()
    for stop, files in zip(stops, moments, strict=True):
        kept = _finished(out, "*")
        if not kept:
            (out / ".lock").unlink(missing_ok=True)  # Its return shows that the folder is taken again.
        command = work.benchmark(out) if files else work.benchmark(out, workers=2, forked=False)
        _stop_benchmark(command, out, stop, files, chance.uniform(0, 0.02 if files > runs else 0.3))
        require(kept.items() <= _finished(out, "*").items(), "a finished run or score was lost, or made again")
        stage = "in training" if len(_finished(out, "runs")) < runs else "after training"
        landed[f"{'killed' if stop == KILLED else 'stopped by Ctrl-C'} {stage}"] += 1
    work.benchmark(out).end(0)
    yield ", ".join(f"{count} times {how}" for how, count in sorted(landed.items())) + "; no worker lived on"
    yield f"its {runs} runs gave the unbroken one's scores in all {work.require_benchmark_as_unbroken(out)} matches"


def _stop_benchmark(command: Command, out: Path, stop: int, files: int, delay: float) -> None:
    # It says what it keeps just before it starts its workers, and with nothing to keep it only takes the folder.
    keeps = bool(_finished(out, "runs"))
    command.wait_for(lambda: command.said if keeps else (out / ".lock").exists())
    command.wait_for(lambda: len(_finished(out, "*")) >= files)
    time.sleep(delay)
    if stop == KILLED:
        command.process.kill()  # the parent alone
    else:
        command.signal_all(signal.SIGINT)
    command.end(stop)


def _finished(out: Path, kind: str) -> dict[Path, int]:
    """The records of a benchmark's "runs" or "scores", with when each was written."""
    return {path: path.stat().st_mtime_ns for path in out.glob(f"{kind}/**/*.json")}
