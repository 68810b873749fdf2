"""An algorithm learning under a budget, with nothing on disk. Runs, `exploit` and benchmarks all use this one loop."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
from numba.core import event

from baraha.arguments import overridden, plain_keys
from baraha.bots.baselines import main_baseline
from baraha.bots.loading import make_bot
from baraha.display import numbered
from baraha.engine.chance import derive_seed
from baraha.errors import BarahaError
from baraha.exact.answers import has_quick_answer
from baraha.files import write_atomically
from baraha.games import make_setup
from baraha.workers import usable_cores
from baraha_training.algorithms import find_algorithm
from baraha_training.algorithms.algorithm import Task
from baraha_training.bot_files import bot_file_bytes, describe_bot
from baraha_training.devices import choose_device, without_subnormals
from baraha_training.run.curve import exact_point, score_policy
from baraha_training.run.folder import Checkpoint, Progress, versions
from baraha_training.run.recipe import Recipe
from baraha_training.settings import checked

# Torch draws first weights from its one global generator, so runs on other threads must not seed it meanwhile.
_SEEDING = threading.RLock()


class Tick(NamedTuple):
    """What has just happened."""

    metrics: dict[str, float]  # of the update; none before the first
    point: dict[str, float] | None  # of the curve, if one was due


class Learner:
    def __init__(self, recipe: Recipe, device: str = "auto", *, new: bool = True) -> None:
        algorithm = find_algorithm(recipe.algo, recipe.objects)
        self.setups = recipe.setups()
        spelled = plain_keys(recipe.settings, algorithm.Settings.model_fields)
        given = overridden(algorithm._defaults(self.setups, spelled), recipe.settings)
        settings = checked(algorithm.Settings, given, f"the settings of {recipe.algo}")
        # Defaults are written out, so that the run is the same when a later version changes them.
        sizes = [setup.players for setup in self.setups]
        self.recipe = recipe.changed(players=sizes, settings=settings.model_dump(mode="json"))
        self.progress = Progress()
        self.threads = recipe.threads or usable_cores()
        self.against = recipe.curve_against or main_baseline(self.setups[0].game)
        self.curve_setups = recipe.setups(sorted(set(recipe.curve_players or sizes)))
        self._curve_tables = [
            make_bot(recipe.objects.get(self.against, self.against), setup, imports=True)
            for setup in (self.curve_setups if recipe.curve_points else ())
        ]
        game = self.setups[0].game
        stored = self.setups[0].stored_options
        named = make_setup(recipe.objects.get(recipe.game, recipe.game))
        options = named.variant_options | plain_keys(recipe.options, stored)
        task = Task(game, tuple(sizes), options, recipe.seed, choose_device(device), self.threads, recipe.objects)
        with _SEEDING, self._using_torch("weights"):
            self.algorithm = algorithm(task, settings)
            if new:
                self.algorithm.begin()

    @classmethod
    def restored(cls, checkpoint: Checkpoint, device: str = "auto") -> "Learner":
        recipe = checkpoint.recipe
        if checkpoint.version == 1:
            algorithm = find_algorithm(recipe.algo, recipe.objects)
            recipe = recipe.changed(settings=algorithm._from_version_1(recipe.settings, recipe.setups()))
        learner = cls(recipe, device, new=False)
        learner.progress = checkpoint.progress
        try:
            learner.algorithm.load_state_dict(checkpoint.state)
        except (KeyError, RuntimeError, ValueError) as error:
            raise BarahaError(f"the checkpoint does not fit {recipe.algo} as it now is: {error}") from error
        return learner

    @property
    def share_done(self) -> float:
        return self.progress.share_of(self.recipe.budget)

    def learn(self) -> Iterator[Tick]:
        """Spend the budget, with a tick before the first update and after each."""
        metrics: dict[str, float] = {}
        while True:
            yield Tick(metrics, self.score() if self._score_is_due else None)
            if self.share_done >= 1:
                return
            metrics = self.update()

    def update(self) -> dict[str, float]:
        progress = self.progress
        with self._using_torch("torch", progress.updates), without_subnormals(), Stopwatch().running() as spent:
            update = self.algorithm.update(progress.updates, self.share_done)
            if not all(weights.isfinite().all() for weights in self.algorithm.policy.parameters()):
                raise BarahaError("training has diverged: the weights are no longer finite; try a lower learning_rate")
        if self.recipe.steps and update.decisions <= 0:
            raise BarahaError("an update learned from no decisions, so the budget would never be spent")
        progress.seconds += spent.seconds
        progress.cpu_seconds += spent.cpu_seconds
        progress.updates += 1
        progress.decisions += int(update.decisions)
        return update.metrics

    def score(self) -> dict[str, float]:
        """Add a point to the learning curve."""
        progress, recipe = self.progress, self.recipe
        with self._using_torch("curve"):
            figures = score_policy(self.algorithm.policy, self._curve_tables, recipe.curve_hands, recipe.seed)
            if len(self.curve_setups) == 1 and has_quick_answer(self.curve_setups[0]):
                figures |= exact_point(self.algorithm.policy, self.curve_setups[0])
        spent = {"decisions": progress.decisions, "seconds": progress.seconds, "cpu_seconds": progress.cpu_seconds}
        progress.curve.append(spent | figures)
        return progress.curve[-1]

    def status(self) -> str:
        """One line on how it is going."""
        progress, done = self.progress, self.share_done
        if not progress.updates:
            return "getting ready"
        minutes, seconds = divmod(round(progress.seconds * (1 - done) / done), 60)
        parts = [f"{progress.decisions / progress.seconds:,.0f} decisions/s", f"{minutes}:{seconds:02} left"]
        if progress.curve and "exploitability" in progress.curve[-1]:
            parts.append(f"exploitability {progress.curve[-1]['exploitability']:.4f}")
        elif progress.curve:
            share = self.setups[0].game.share.heading.lower()
            parts.append(f"{share} {progress.curve[-1]['share']:.1%} against {self.against}")
        return ", ".join(parts)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.recipe, self.progress, self.algorithm.state_dict())

    def export(self, path: Path) -> None:
        write_atomically(path, self.bot_file())

    def bot_file(self) -> bytes:
        recipe = self.recipe
        made = {
            "algo": recipe.algo,
            "seed": recipe.seed,
            "decisions": self.progress.decisions,
            "seconds": round(self.progress.seconds, 1),
            "cpu_seconds": round(self.progress.cpu_seconds, 1),
            "settings": _without_folders(recipe.settings),
            "versions": versions(),
        }
        with self._using_torch("export"):
            return bot_file_bytes(self.algorithm.policy, self.setups, describe_bot(self.setups, made))

    @property
    def _score_is_due(self) -> bool:
        points = self.recipe.curve_points
        if not self.progress.curve:
            return points > 0
        scored = Progress(**{key: self.progress.curve[-1][key] for key in ("decisions", "seconds", "cpu_seconds")})  # type: ignore[arg-type]
        return int(self.share_done * points) > int(scored.share_of(self.recipe.budget) * points)

    @contextmanager
    def _using_torch(self, *purpose: object) -> Iterator[None]:
        """Give torch this run's seed and threads for a while. The caller's own come back afterwards."""
        threads, state = torch.get_num_threads(), torch.get_rng_state()
        torch.set_num_threads(self.threads)
        with _SEEDING:
            torch.manual_seed(derive_seed(self.recipe.seed, *purpose))
        try:
            with torch.enable_grad():
                yield
        finally:
            torch.set_num_threads(threads)
            with _SEEDING:
                torch.set_rng_state(state)


def _without_folders(value: object) -> object:
    """A bot file gets passed around, so it names other files without their paths."""
    if isinstance(value, dict):
        names = numbered([str(_without_folders(key)) for key in value])
        return dict(zip(names, map(_without_folders, value.values()), strict=True))
    if isinstance(value, list):
        return list(map(_without_folders, value))
    if isinstance(value, str) and value.startswith("mixture:"):
        return "mixture"
    return Path(value).name if isinstance(value, str) else value


class Stopwatch(event.Listener):
    """Times learning, without the time that Numba spends compiling meanwhile."""

    def __init__(self) -> None:
        self.seconds = self.cpu_seconds = 0.0
        self._compilers = 0  # One function's compiling sets off that of the functions it calls.

    def on_start(self, _event: Any) -> None:
        self._compilers += 1
        if self._compilers == 1:
            self._mark(+1)

    def on_end(self, _event: Any) -> None:
        self._compilers -= 1
        if self._compilers == 0:
            self._mark(-1)

    @contextmanager
    def running(self) -> Iterator["Stopwatch"]:
        self._mark(-1)
        with event.install_listener("numba:compiler_lock", self):
            yield self
        self._mark(+1)

    def _mark(self, sign: int) -> None:
        """Subtract the clocks to start, and add them to stop."""
        self.seconds += sign * time.perf_counter()
        self.cpu_seconds += sign * time.process_time()
