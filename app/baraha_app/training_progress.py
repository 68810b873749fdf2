"""How a training run shows its progress, on standard error: a live bar in a terminal, and lines elsewhere."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from baraha.bots.yardstick import first_yardstick
from baraha_training.learning import Learning
from baraha_training.training import Observer

_SECONDS_BETWEEN_LINES = 10


class _Shown(Observer):
    def __init__(self, bar: Progress) -> None:
        self._bar = bar
        self._task = bar.add_task("getting ready", total=1)
        self._next_line = 0.0

    def note(self, message: str) -> None:
        self._bar.console.print(message, markup=False, highlight=False, soft_wrap=True)

    def updated(self, learning: Learning) -> None:
        progress, done, game = learning.progress, learning.share_done, learning.setups[0].game
        if not progress.updates:
            return
        minutes, seconds = divmod(round(progress.seconds * (1 - done) / done), 60)
        status = f"{progress.decisions / progress.seconds:,.0f} decisions/s, {minutes}:{seconds:02} left"
        if progress.curve:
            status += (
                f", {game.share.heading.lower()} {progress.curve[-1]['share']:.1%} against {first_yardstick(game)}"
            )
        self._bar.update(self._task, completed=done, description=status)
        if self._bar.disable and time.monotonic() >= self._next_line:
            self.note(f"{done:4.0%}  {status}")
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES


@contextmanager
def training_progress() -> Iterator[Observer]:
    console = Console(stderr=True)
    columns = (BarColumn(14), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        yield _Shown(bar)
