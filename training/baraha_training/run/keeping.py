"""Keeping a run while it learns: showing its progress, logging it, and saving files that agree with each other."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from baraha.display import note, progress_bar
from baraha.files import write_atomically
from baraha_training.run import folder as run_folder

if TYPE_CHECKING:
    from baraha_training.run.learner import Learner, Tick
    from baraha_training.run.log import ScalarLog
    from baraha_training.run.team import Team

SECONDS_BETWEEN_SAVES = 30
_SECONDS_BETWEEN_LINES = 10
_EXACT_SCORES = ("exploitability", "shortfall", "value")
Callback = Callable[[dict[str, float]], object]


def watched(learner: "Learner", verbose: bool, team: "Team | None" = None) -> Generator["Tick"]:
    """`learner.learn()`, with its progress shown: a bar in a terminal, and otherwise lines if `verbose`."""
    next_line = 0.0
    with progress_bar("") as show, closing(learner.learn(team)) as ticks:
        for tick in ticks:
            show(completed=learner.share_done, description=learner.status())
            if verbose and not show.is_live and tick.metrics and time.monotonic() >= next_line:
                note(f"{learner.share_done:4.0%}  {learner.status()}")
                next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            yield tick


def learn_in_folder(
    learner: "Learner",
    team: "Team | None",
    folder: Path,
    callback: Callback | None,
    signals: Sequence[int],
    verbose: bool,
) -> None:
    """Learn until the budget is spent, the callback says to stop, or `signals` gets one. The folder is claimed."""
    from baraha_training.run.log import ScalarLog

    run_folder.save_checkpoint(folder, learner.checkpoint())
    saved_at = time.monotonic()
    log = ScalarLog(folder / run_folder.LOGS, first_step=learner.progress.decisions + 1)
    with closing(log), closing(watched(learner, verbose, team)) as ticks:
        _log_settings(log, learner)
        for tick in ticks:
            _log_tick(log, learner, tick)
            try:
                answer = callback(dict(tick.point)) if callback and tick.point else None
            except BaseException:
                _save_all(learner, folder)
                raise
            if signals or learner.signal or (answer is not None and not answer):
                break
            if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                if (folder / run_folder.BOT).exists():  # It is from an earlier start, and must not fall behind.
                    _save_all(learner, folder)
                else:
                    run_folder.save_checkpoint(folder, learner.checkpoint())
                saved_at = time.monotonic()
    _save_all(learner, folder)


def _save_all(learner: "Learner", folder: Path) -> None:
    """The slow work comes first, so that the files are replaced within a moment of each other."""
    from baraha_training.run.curve import draw_curve

    try:
        files = {run_folder.BOT: learner.bot_file()}
        if curve := learner.progress.curve:
            files[run_folder.CURVE] = draw_curve(curve, learner.curve_setups, learner.against)
    finally:  # What was learned is kept even if it cannot be exported.
        run_folder.save_checkpoint(folder, learner.checkpoint())
    for name, content in files.items():
        write_atomically(folder / name, content)


def _log_settings(log: "ScalarLog", learner: "Learner") -> None:
    recipe = learner.recipe
    kind, amount = recipe.budget
    keys = recipe.model_dump(include={"game", "algo", "players", "seed"})
    log.set_settings(recipe.options | recipe.settings | keys | {kind: amount})


def _log_tick(log: "ScalarLog", learner: "Learner", tick: "Tick") -> None:
    progress = learner.progress
    if tick.metrics and progress.seconds:
        speed = progress.decisions / progress.seconds
        log.add("train", {**tick.metrics, "decisions_per_second": speed}, progress.decisions)
    if tick.point:
        scores = {name: value for name, value in tick.point.items() if name not in vars(progress)}
        exact = {name: scores.pop(name) for name in _EXACT_SCORES if name in scores}
        log.add(f"against_{Path(learner.against).stem}", scores, progress.decisions)
        log.add("exact", exact, progress.decisions)
