"""A training run in a folder: learn, score, log, save and export."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from baraha.bots.yardstick import first_yardstick
from baraha.errors import BarahaError
from baraha_training import run_folder
from baraha_training.curve import draw_curve
from baraha_training.files import write_atomically
from baraha_training.learning import Learning
from baraha_training.progress import Progress
from baraha_training.recipe import Recipe
from baraha_training.resuming import amended
from baraha_training.scalar_log import ScalarLog
from baraha_training.signals import stop_signals

SECONDS_BETWEEN_SAVES = 30


class Observer:
    """Told how a run is going. This one says nothing."""

    def note(self, message: str) -> None:
        """Something that the user should know."""

    def updated(self, learning: Learning) -> None:
        """After each update, and after the first score."""


@dataclass(frozen=True)
class Outcome:
    folder: Path
    recipe: Recipe
    progress: Progress
    signal: int | None  # the signal that stopped the run early, if one did


def train(
    recipe: Recipe, folder: Path, *, resume: bool = False, device: str = "auto", observer: Observer | None = None
) -> Outcome:
    """Train into a folder. SIGINT and SIGTERM stop the run after the update in hand, and save it."""
    observer = observer or Observer()
    resuming = resume and run_folder.holds_a_run(folder)
    # A new run is checked before its folder is made.
    fresh = None if resuming else Learning(recipe, device)
    with run_folder.claim(folder), stop_signals() as received:
        if fresh and run_folder.holds_a_run(folder):
            raise BarahaError(f"{folder} already holds a run; add --resume to go on with it, or choose another folder")
        learning = fresh or _resumed(recipe, folder, device, observer)
        if fresh and resume:
            observer.note(f"{folder} holds no run yet, so this one starts from the beginning.")
        _learn(learning, folder, observer, received)
        learning.export(folder / run_folder.BOT)
        if learning.progress.curve:
            write_atomically(folder / run_folder.CURVE, draw_curve(learning.progress.curve, learning.setups))
    return Outcome(folder, learning.recipe, learning.progress, received[0] if received else None)


def _learn(learning: Learning, folder: Path, observer: Observer, received: list[int]) -> None:
    progress = learning.progress
    run_folder.save_checkpoint(folder, learning.checkpoint())
    saved_at = time.monotonic()
    log = ScalarLog(folder / run_folder.LOGS, first_step=progress.decisions + 1)
    while True:
        if learning.score_is_due:
            log.add(f"against_{first_yardstick(learning.setups[0].game)}", learning.score(), progress.decisions)
        observer.updated(learning)
        finished = learning.share_done >= 1 or bool(received)
        if finished or time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
            run_folder.save_checkpoint(folder, learning.checkpoint())
            saved_at = time.monotonic()
        if finished:
            return
        metrics = learning.update()
        log.add("train", {**metrics, "decisions_per_second": progress.decisions / progress.seconds}, progress.decisions)


def _resumed(asked: Recipe, folder: Path, device: str, observer: Observer) -> Learning:
    checkpoint = run_folder.load_checkpoint(folder)
    learning = Learning.restored(replace(checkpoint, recipe=amended(checkpoint.recipe, asked, folder)), device)
    which = "The last save was cut short; resuming from the previous" if run_folder.save_was_cut_short(folder) else ""
    observer.note(f"{which or 'Resuming from the'} checkpoint, at {checkpoint.progress.decisions:,} decisions.")
    if learning.share_done >= 1:
        observer.note("Its budget is spent; give a larger --minutes or --steps to train further.")
    return learning
