"""A training run in a folder: learn, score, log, save and export."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from baraha.bots.yardstick import first_yardstick
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import find_game
from baraha_training import run_folder
from baraha_training.curve import draw_curve
from baraha_training.files import write_atomically
from baraha_training.learning import Learning
from baraha_training.recipe import BUDGETS, Recipe
from baraha_training.run_folder import Checkpoint, Progress
from baraha_training.scalar_log import ScalarLog

SECONDS_BETWEEN_SAVES = 30
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGBREAK")  # The last is Ctrl-Break, on Windows.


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

    def summary(self) -> str:
        game, progress = find_game(self.recipe.game), self.progress
        rate = progress.decisions / max(progress.seconds, 1e-9)
        lines = [f"Learned from {progress.decisions:,} decisions in {progress.seconds:.0f} s ({rate:,.0f} a second)."]
        if progress.curve:
            last = progress.curve[-1]
            share = f"{last['share']:.1%} +/- {last['share_margin']:.1%}"
            lines.append(f"{game.share.heading} against {first_yardstick(game)}: {share}")
        if self.signal:
            lines.append("Stopped early and saved; add --resume to go on.")
        return "\n".join([*lines, f"Bot: {self.folder / run_folder.BOT}"])


def train(
    recipe: Recipe, folder: Path, *, resume: bool = False, device: str = "auto", observer: Observer | None = None
) -> Outcome:
    """Train into a folder. SIGINT and SIGTERM stop the run after the update in hand, and save it."""
    observer = observer or Observer()
    resuming = resume and run_folder.holds_a_run(folder)
    # A new run is checked before its folder is made.
    fresh = None if resuming else Learning(recipe, device)
    with run_folder.claim(folder), _stop_signals() as received:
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


def export_checkpoint(source: Path, out: Path) -> None:
    checkpoint = run_folder.load_checkpoint(source)
    # Nobody plays, so the opponents are not loaded: their files may be gone.
    settings = {name: value for name, value in checkpoint.recipe.settings.items() if name != "opponents"}
    alone = replace(checkpoint, recipe=checkpoint.recipe.model_copy(update={"settings": settings}))
    learning = Learning.restored(alone, "cpu")
    learning.recipe = checkpoint.recipe
    learning.export(out)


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
    learning = Learning.restored(replace(checkpoint, recipe=_amended(checkpoint, asked, folder)), device)
    which = "The last save was cut short; resuming from the previous" if run_folder.save_was_cut_short(folder) else ""
    observer.note(f"{which or 'Resuming from the'} checkpoint, at {checkpoint.progress.decisions:,} decisions.")
    if learning.share_done >= 1:
        observer.note("Its budget is spent; give a larger --minutes or --steps to train further.")
    return learning


def _amended(checkpoint: Checkpoint, asked: Recipe, folder: Path) -> Recipe:
    """The run's own recipe. Resuming may change its budget and threads, and nothing that it learns from."""
    stored = checkpoint.recipe
    given: dict[str, Any] = {name: getattr(asked, name) for name in asked.model_fields_set}
    changeable = ("threads", "curve_points", "curve_hands")
    changes: dict[str, Any] = {name: given.pop(name) for name in changeable if name in given}
    if any([given.pop(name, None) for name in BUDGETS]):  # noqa: C419 (each must be popped)
        changes |= {name: getattr(asked, name) for name in BUDGETS}
    if find_game(given.pop("game")) != find_game(stored.game):
        raise BarahaError(f"{folder} holds a run of {stored.game}, not of {asked.game}")
    # Options are compared as each table reads them, with their defaults filled in.
    options = stored.options | given.pop("options", {})
    pairs = [(given.pop("settings", {}), stored.settings), (given, dict(stored))]
    pairs += [(vars(Setup(each.game, each.players, options).options), vars(each.options)) for each in stored.setups()]
    for new, old in pairs[::-1]:
        for key, value in new.items():
            if not _alike(value, old.get(key)):
                raise BarahaError(f"the run in {folder} has {key} = {old.get(key)}; it cannot resume with {value}")
    return stored.model_copy(update=changes)


def _alike(new: object, old: object) -> bool:
    return new.lower() == old.lower() if isinstance(new, str) and isinstance(old, str) else new == old


@contextmanager
def _stop_signals() -> Iterator[list[int]]:
    """Collects the signals received. A second one interrupts at once."""
    received: list[int] = []

    def receive(number: int, _frame: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    names = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    previous = {number: signal.signal(number, receive) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
