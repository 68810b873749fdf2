"""`train`: a run in a folder, from its arguments to its result."""

import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from baraha.arguments import true_or_false
from baraha.bots.bot_file import check_size
from baraha.display import Shown, note
from baraha.engine.game import Game
from baraha.errors import BarahaError, WrongTypeError, quoted
from baraha.files import check_folder, user_path
from baraha_training.parallel.planning import torchrun_launch
from baraha_training.run import folder as run_folder
from baraha_training.run.keeping import Callback, learn_in_folder
from baraha_training.run.recipe import Names, Recipe, make_recipe
from baraha_training.run.resuming import resumed_learner
from baraha_training.settings import OPPONENT_SETTINGS

# The learner brings in torch, which takes seconds, and a mistake in a recipe should not wait for that.
if TYPE_CHECKING:
    from baraha_training.parallel.orders import Leader
    from baraha_training.parallel.ranks import Ranks
    from baraha_training.run.learner import Learner

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGBREAK")  # The last is Ctrl-Break, on Windows.
PathLike = str | os.PathLike[str]


class Run(Shown):
    """A training run, finished or stopped.

    Attributes:
        bot: The bot file's path.
        folder: The run's folder.
        curve: A dict for each point of the learning curve, as `pandas.DataFrame` takes them.
        recipe: The recipe as a dict, with every setting written out.
        decisions: How many decisions it has learned from.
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
            if "shortfall" in last:
                parts = f"gain {last['exploitability']:.4f}, value {last['value']:+.4f}"
                yield f"Exact shortfall: {last['shortfall']:.4f} ({parts})"
            elif "exploitability" in last:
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
    """Train a bot by self-play, and export it as a bot file. This is `baraha train`.

    It starts its own processes, from a script or a notebook. Under `torchrun` it joins those instead, and then only
    rank 0 writes the run and calls `callback`.

    The keywords from `algo` to `version` are a recipe's keys, and None leaves one at its default.

    Args:
        game: A game's name, such as "1234", or a `Game`.
        out: The run's folder. One that holds a run is refused, unless `resume`.
        algo: "ppo" by default, another name, `module:attribute`, or a subclass of `Algorithm`.
        players: Table sizes, such as 4, "2-5" or [3, 5].
        seed: The seed of every random choice, 0 by default.
        minutes, steps, cpu_seconds: The budget: one of these, or else a minute. Steps are decisions learned from.
        threads: How many cores it may use. By default, as many as speed the run up.
        curve_points, curve_hands: How many points the learning curve has after the first, and hands for each.
        curve_players, curve_against: The table sizes and the bot that the curve is scored at.
        settings: The algorithm's settings. `opponents` may be one bot or weights by bot, and a bot may be an object.
            `network` may be a class of your own.
        options: The game's options.
        version: The version of the recipe's format.
        recipe: A TOML file of these keys, which the keywords override.
        resume: Continue the run in `out`.
        device: Where the network runs, such as "cpu" or "cuda".
        callback: Is called at each point of the curve, with that point as a dict, and stops the run by returning
            False. If it raises, as a sweep's pruner does, the run is saved first.
        verbose: Write lines of progress to standard error. A terminal gets a bar in any case.

    Returns:
        The run, with `bot`, the bot file's path, and `curve`, the points of its learning curve. Ctrl-C saves the run
        and writes its bot before it raises `KeyboardInterrupt`.
    """
    keys = {name: value for name, value in locals().items() if name in Recipe.model_fields}
    if out is None:
        raise BarahaError("train needs a folder for the run, as in out='runs/first'")
    if not (callback is None or callable(callback)):
        raise WrongTypeError(f"callback must be a function of a point of the curve, not {quoted(callback)}")
    request = _Request(
        recipe,
        keys,
        user_path(out),
        true_or_false("resume", resume),
        device,
        callback,
        true_or_false("verbose", verbose),
    )
    learner, stop_signal = _train_under_torchrun(request) if torchrun_launch() else _train(request)
    run = Run(learner, request.folder)
    if stop_signal:
        raise Interrupted(run, stop_signal)
    return run


class _Request(NamedTuple):
    """The arguments of `train`."""

    recipe_file: PathLike | None
    keys: dict[str, Any]
    folder: Path
    resume: bool
    device: str
    callback: Callback | None
    verbose: bool


def _train(request: _Request, ranks: "Ranks | None" = None, leader: "Leader | None" = None) -> tuple["Learner", int]:
    """Rank 0's work. Returns the learner, and the number of the signal that stopped it, or 0."""
    asked, folder = make_recipe(request.recipe_file, **request.keys), request.folder
    tell = note if request.verbose else lambda _: None
    check_folder(folder)
    resuming = request.resume and run_folder.holds_a_run(folder)
    fresh = None if resuming else _new_learner(asked, request.device, ranks)  # It is checked before its folder is made.

    with run_folder.claim(folder), _stop_signals() as received:
        if fresh:
            run_folder.check_is_free(folder)
            if request.resume:
                tell(f"{folder} holds no run yet, so this one starts from the beginning.")
        learner = fresh or resumed_learner(asked, folder, request.device, ranks, tell)
        team = None
        if leader:
            from baraha_training.run.team import torchrun_team

            team = torchrun_team(learner, leader)
        learn_in_folder(learner, team, folder, request.callback, received, request.verbose)
    return learner, received[0] if received else learner.signal


def _new_learner(recipe: Recipe, device: str, ranks: "Ranks | None") -> "Learner":
    recipe.setups()
    tables = [table for name in OPPONENT_SETTINGS if isinstance(table := recipe.settings.get(name), dict)]
    for spec in [recipe.settings.get("start_from"), *(spec for table in tables for spec in table)]:
        check_size(user_path(str(spec)))

    from baraha_training.run.learner import Learner

    learner = Learner(recipe, device, ranks=ranks)
    if learner.has_own_network:
        learner.bot_file()  # A network that cannot be exported should be refused now, and not after hours.
    return learner


def _train_under_torchrun(request: _Request) -> tuple["Learner", int]:
    from baraha_training.parallel import torchrun
    from baraha_training.parallel.orders import Leader
    from baraha_training.run.team import follow_torchrun

    ranks = torchrun.join()
    try:
        if ranks.rank > 0:
            names = Names()
            names.in_keys({name: value for name, value in request.keys.items() if value is not None})
            with _stop_signals() as received:
                learner, (progress, stop_signal) = follow_torchrun(ranks, names.objects, request.device, received)
            learner.progress = run_folder.Progress(**progress)
            return learner, stop_signal

        leader = Leader(ranks)
        try:
            learner, stop_signal = _train(request, ranks, leader)
        except BaseException as error:
            leader.dismiss("fail", str(error) or type(error).__name__)
            raise
        leader.dismiss("finish", (asdict(learner.progress), stop_signal))
        return learner, stop_signal
    finally:
        ranks.disconnect()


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
