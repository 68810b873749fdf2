"""`train`: a run in a folder, which learns, scores, logs, saves and exports."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from baraha.arguments import overridden
from baraha.bots.bot_file import check_size
from baraha.display import Shown, note, progress_bar
from baraha.engine.game import Game
from baraha.errors import BarahaError
from baraha.files import check_folder, user_path, write_atomically
from baraha_training.run import folder as run_folder
from baraha_training.run.recipe import Recipe, amended, make_recipe, refuse_changes
from baraha_training.settings import checked

# The learner brings in torch, which takes seconds, and a mistake in a recipe should not wait for that.
if TYPE_CHECKING:
    from baraha_training.run.learner import Learner, Tick

SECONDS_BETWEEN_SAVES, _SECONDS_BETWEEN_LINES = 30, 10
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGBREAK")  # The last is Ctrl-Break, on Windows.
PathLike = str | os.PathLike[str]
Callback = Callable[[dict[str, float]], object]


class Run(Shown):
    """What `train` gives.

    Attributes:
        bot: The bot file's path.
        folder: The run's folder.
        curve: A dict for each point of the learning curve, as `pandas.DataFrame` takes them.
        recipe: The recipe as a dict, with every setting written out.
        decisions: How many it has learned from.
        seconds: How long that took.
        finished: Whether its budget is spent.
    """

    def __init__(self, learner: "Learner", folder: Path) -> None:
        self.folder, self.bot = folder, folder / run_folder.BOT
        self.curve, self.recipe = learner.progress.curve, learner.recipe.model_dump(mode="json")
        self.decisions, self.seconds = learner.progress.decisions, learner.progress.seconds
        self.finished = learner.share_done >= 1
        self._scored = f"{learner.setups[0].game.share.heading} against {learner.against}"

    def _parts(self) -> Iterator[str]:
        rate = self.decisions / max(self.seconds, 1e-9)
        yield f"Learned from {self.decisions:,} decisions in {self.seconds:.0f} s ({rate:,.0f} a second)."
        for last in self.curve[-1:]:
            yield f"{self._scored}: {last['share']:.1%} +/- {last['share_margin']:.1%}"
            if "exploitability" in last:
                yield f"Exact exploitability: {last['exploitability']:.4f}"
        if not self.finished:
            yield "Stopped early and saved; resume it (--resume) to go on."
        yield f"Bot: {self.bot}"


class Interrupted(KeyboardInterrupt):
    """A signal stopped a run, which has been saved."""

    def __init__(self, run: Run, number: int) -> None:
        super().__init__(f"the run in {run.folder} is saved")
        self.run, self.signal = run, number


def train(
    game: str | Game | None = None,
    out: PathLike | None = None,
    *,
    algo: str | type | None = None,
    players: int | str | Sequence[int] | None = None,
    seed: int | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    cpu_seconds: float | None = None,
    threads: int | None = None,
    curve_points: int | None = None,
    curve_hands: int | None = None,
    curve_players: int | str | Sequence[int] | None = None,
    curve_against: Any = None,
    settings: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
    version: int | None = None,
    recipe: PathLike | None = None,
    resume: bool = False,
    device: str = "auto",
    callback: Callback | None = None,
    verbose: bool = False,
) -> Run:
    """Learn a bot by self-play, and export it as a bot file. This is `baraha train`.

    The keywords from `algo` to `version` are a recipe's keys, and None leaves one at its default.

    Args:
        game: A game's name, such as "1234", or a `Game`.
        out: The run's folder. One that holds a run is refused, unless `resume`.
        algo: "ppo" by default, another name, `module:attribute`, or a subclass of `Algorithm`.
        players: Table sizes, such as 4, "2-5" or [3, 5].
        seed: Decides all that is random. 0 by default.
        minutes, steps, cpu_seconds: The budget: one of these, or else a minute. Steps are decisions learned from.
        threads: CPU threads. By default, every core that the process may use.
        curve_points, curve_hands: How many points the learning curve has after the first, and hands for each.
        curve_players, curve_against: The table sizes and the bot that the curve is scored at.
        settings: The algorithm's. Its `opponents` may be one bot, or weights by bot, and a bot may be an object.
        options: The game's.
        recipe: A TOML file of these keys, which the keywords override.
        resume: Go on with the run in `out`.
        device: Where the network runs, such as "cpu" or "cuda".
        callback: Gets each point of the curve as a dict, and stops the run by returning False. If it raises, as a
            sweep's pruner does, the run is saved first.
        verbose: Write lines of progress to standard error. A terminal gets a bar in any case.

    Returns:
        The run, with `bot`, the bot file's path, and `curve`, the points of its learning curve. Ctrl-C saves the run
        and writes its bot before it raises `KeyboardInterrupt`.
    """
    keys = {name: value for name, value in locals().items() if name in Recipe.model_fields}
    if out is None:
        raise BarahaError("train needs a folder for the run, as in out='runs/first'")
    asked, folder = make_recipe(recipe, **keys), user_path(out)
    check_folder(folder)
    if not (resuming := resume and run_folder.holds_a_run(folder)):
        asked.setups()
        opponents = asked.settings.get("opponents")
        for spec in [asked.settings.get("start_from"), *(opponents if isinstance(opponents, dict) else [])]:
            check_size(user_path(str(spec)))
    tell = note if verbose else lambda _: None

    from baraha_training.run.curve import draw_curve
    from baraha_training.run.learner import Learner

    fresh = None if resuming else Learner(asked, device)  # A new run is checked before its folder is made.
    with run_folder.claim(folder), _stop_signals() as received:
        if fresh and run_folder.holds_a_run(folder):
            raise BarahaError(f"{folder} already holds a run; add --resume to go on with it, or choose another folder")
        learner = fresh or _resumed(asked, folder, device, tell)
        if fresh and resume:
            tell(f"{folder} holds no run yet, so this one starts from the beginning.")
        _learn(learner, folder, callback, received, verbose)
        learner.export(folder / run_folder.BOT)
        if curve := learner.progress.curve:
            write_atomically(folder / run_folder.CURVE, draw_curve(curve, learner.curve_setups, learner.against))
    if received:
        raise Interrupted(Run(learner, folder), received[0])
    return Run(learner, folder)


def watched(learner: "Learner", verbose: bool) -> Iterator["Tick"]:
    """`learner.learn()`, with its progress shown: a bar in a terminal, and otherwise lines if `verbose`."""
    next_line = 0.0
    with progress_bar("") as show:
        for tick in learner.learn():
            show(completed=learner.share_done, description=learner.status())
            if verbose and not show.is_live and tick.metrics and time.monotonic() >= next_line:
                note(f"{learner.share_done:4.0%}  {learner.status()}")
                next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            yield tick


def _learn(learner: "Learner", folder: Path, callback: Callback | None, received: list[int], verbose: bool) -> None:
    from baraha_training.run.log import ScalarLog

    def save() -> float:
        run_folder.save_checkpoint(folder, learner.checkpoint())
        return time.monotonic()

    progress, saved_at, recipe = learner.progress, save(), learner.recipe
    log = ScalarLog(folder / run_folder.LOGS, first_step=progress.decisions + 1)
    scores = f"against_{Path(learner.against).stem}"
    settings = recipe.model_dump(include={"game", "algo", "players", "seed", recipe.budget[0]}, exclude_none=True)
    log.add_settings(recipe.options | recipe.settings | settings, [f"{scores}/{name}" for name in ("reward", "share")])
    for metrics, point in watched(learner, verbose):
        if progress.seconds and metrics:
            speed = progress.decisions / progress.seconds
            log.add("train", {**metrics, "decisions_per_second": speed}, progress.decisions)
        if point:
            log.add(scores, {name: point[name] for name in point if name not in vars(progress)}, progress.decisions)
        try:
            answer = callback(dict(point)) if callback and point else None
        except Exception:
            save()
            raise
        if received or (answer is not None and not answer):
            break
        if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
            saved_at = save()
    save()


def _resumed(asked: Recipe, folder: Path, device: str, tell: Callable[[str], None]) -> "Learner":
    from baraha_training.run.learner import Learner

    checkpoint = run_folder.load_checkpoint(folder)
    learner = Learner.restored(replace(checkpoint, recipe=amended(checkpoint.recipe, asked, folder)), device)
    settings, what = learner.recipe.settings, f"the settings of {learner.recipe.algo}"
    wanted = checked(learner.algorithm.Settings, overridden(settings, asked.settings), what).model_dump(mode="json")
    refuse_changes(settings, {name: value for name, value in wanted.items() if value != "auto"}, folder)
    which = "The last save was cut short; resuming from the previous" if run_folder.save_was_cut_short(folder) else ""
    tell(f"{which or 'Resuming from the'} checkpoint, at {checkpoint.progress.decisions:,} decisions.")
    if learner.share_done >= 1:
        tell("Its budget is spent; give a larger --minutes or --steps to train further.")
    return learner


def checkpoint_bot_file(source: Path) -> bytes:
    """The bot file of a run's folder or checkpoint."""
    from baraha_training.run.learner import Learner

    checkpoint = run_folder.load_checkpoint(source)
    # Nobody plays, so the other bots are not loaded: their files may be gone.
    settings = {name: value for name, value in checkpoint.recipe.settings.items() if name != "opponents"}
    alone = replace(checkpoint, recipe=checkpoint.recipe.changed(settings=settings, curve_points=0))
    learner = Learner.restored(alone, "cpu")
    learner.recipe = learner.recipe.changed(settings=learner.recipe.settings | checkpoint.recipe.settings)
    return learner.bot_file()


@contextmanager
def _stop_signals() -> Iterator[list[int]]:
    """Collects the signals received, so that a run stops in good order. A second one interrupts at once."""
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
