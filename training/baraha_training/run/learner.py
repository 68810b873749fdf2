"""An algorithm learning under a budget, with nothing on disk. Runs, `exploit` and benchmarks all use this one loop."""

import contextlib
import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import nn

from baraha.arguments import plain_keys
from baraha.bots.baselines import main_baseline
from baraha.bots.bot import Bot
from baraha.display import numbered
from baraha.engine.chance import derive_seed
from baraha.engine.importing import names_an_object
from baraha.errors import BarahaError
from baraha.files import write_atomically
from baraha.games import make_setup
from baraha.workers import usable_cores
from baraha_training.algorithms import find_algorithm
from baraha_training.algorithms.algorithm import Algorithm, Task, Update
from baraha_training.algorithms.opponents import Opponents, load_opponent
from baraha_training.algorithms.self_play import SelfPlay
from baraha_training.algorithms.settings import AlgorithmSettings
from baraha_training.devices import choose_device, usable_memory
from baraha_training.parallel import planning
from baraha_training.parallel.ranks import Ranks
from baraha_training.run import isolation, migrations
from baraha_training.run.folder import FORMAT_VERSION, Checkpoint, Progress, versions
from baraha_training.run.recipe import Recipe
from baraha_training.run.stopwatch import Stopwatch
from baraha_training.settings import OPPONENT_SETTINGS, checked

if TYPE_CHECKING:
    from baraha_training.run.team import Team


class Tick(NamedTuple):
    """What has just happened."""

    metrics: dict[str, float]  # Those of the update. There are none before the first.
    point: dict[str, float] | None  # A point of the learning curve, if one was due.


class UpdateReport(NamedTuple):
    """What an update did and cost, as one of the processes that shared it saw it."""

    update: Update
    seconds: float
    cpu_seconds: float  # Of all the processes.
    signal: int  # The number of a signal that asks any of them to stop, or 0.


class Learner:
    """A recipe's algorithm, and how far it has come.

    Args:
        new: False if `load_state_dict` is to follow.
        ranks: Those that `torchrun` started, or those that this process is to follow.

    Attributes:
        recipe: With every setting written out, so that the run is the same when a later version changes a default.
        processes: How many `learn` shares each update among.
        wanted_processes: How many it would, if the algorithm allowed it.
        signal: That of the last update: see `UpdateReport`.
    """

    def __init__(self, recipe: Recipe, device: str = "auto", *, new: bool = True, ranks: Ranks | None = None) -> None:
        kind = find_algorithm(recipe.algo, recipe.objects)
        launch = planning.torchrun_launch() if ranks else None
        self.ranks = ranks or Ranks()
        self.device = choose_device(device, launch.local_rank if launch else None)
        self.setups = recipe.setups()
        self.progress = Progress()
        self.signal = 0
        self._team: Team | None = None

        self.threads = recipe.threads or usable_cores()
        self.is_parallel = issubclass(kind, SelfPlay) and kind.thread_safe
        self.wanted_processes = self._processes_wanted(recipe)
        self.processes = self.wanted_processes if self.is_parallel else 1
        settings = self._settings(kind, recipe)
        if self.is_parallel and self.ranks.size == 1:
            self.processes = max(1, min(self.processes, settings.minibatch // planning.FEWEST_ROWS_A_PROCESS))
        sizes = [setup.players for setup in self.setups]
        self.recipe = recipe.changed(players=sizes, settings=settings.model_dump(mode="json"))

        self.against = recipe.curve_against or main_baseline(self.setups[0].game)
        self.curve_setups = recipe.setups(sorted(set(recipe.curve_players or sizes)))
        self._curve_opponents = [
            load_opponent(self.against, setup, recipe.objects) for setup in self.curve_setups if recipe.curve_points
        ]

        # Small networks gain far more from a process on each core than from splitting each of torch's operations.
        self._update_threads = 1 if self.is_parallel else self.threads
        self.has_own_network = names_an_object(str(self.recipe.settings.get("network")))
        self._draws_globally = names_an_object(recipe.algo) or self.has_own_network or not self.is_parallel
        first = self.setups[0]
        named = make_setup(recipe.objects.get(recipe.game, recipe.game))
        options = named.variant_options | plain_keys(recipe.options, first.stored_options)
        task = Task(
            first.game,
            tuple(sizes),
            options,
            recipe.seed,
            self.device,
            self._update_threads,
            self.ranks,
            recipe.objects,
        )
        with isolation.global_state(derive_seed(recipe.seed, "weights"), self.device), isolation.thread_state(1):
            self.algorithm = kind(task, settings)
            if new:
                self.algorithm.begin()
        if not isinstance(getattr(self.algorithm, "policy", None), nn.Module):
            raise BarahaError(f"{recipe.algo} must set self.policy to a torch module when it is made")

    @classmethod
    def restored(cls, checkpoint: Checkpoint, device: str = "auto", ranks: Ranks | None = None) -> "Learner":
        """From a checkpoint of any format."""
        recipe, state = checkpoint.recipe, checkpoint.state
        is_old = checkpoint.version < FORMAT_VERSION
        game = recipe.setups()[0].game
        if is_old:
            fields = find_algorithm(recipe.algo, recipe.objects).Settings.model_fields
            champion = migrations.CHAMPIONS[checkpoint.version]
            settings = migrations.with_champion(migrations.migrated_settings(recipe.settings, fields, game), champion)
            scorer = migrations.with_champion({"curve_against": recipe.curve_against}, champion)
            recipe = recipe.changed(settings=settings, **scorer)
        learner = cls(recipe, device, new=False, ranks=ranks)
        learner.progress = checkpoint.progress
        try:
            with learner.using_torch("restore"):
                learner.algorithm.load_state_dict(
                    migrations.migrated_state(state, recipe.algo, game) if is_old else state
                )
        except (KeyError, RuntimeError, ValueError) as error:
            raise BarahaError(f"the checkpoint does not fit {recipe.algo} as it now is: {error}") from error
        return learner

    @property
    def share_done(self) -> float:
        return self.progress.share_of(self.recipe.budget)

    @property
    def opponent_bots(self) -> dict[str, Bot]:
        """The fixed bots that it trains against, by their specs."""
        opponents = getattr(self.algorithm, "opponents", None)
        return {spec: bot for (spec, _), bot in opponents.bots.items()} if isinstance(opponents, Opponents) else {}

    def identities(self) -> dict[str, str]:
        """By spec, what tells each bot that it trains or is scored against from any other."""
        scorer = {self.against: self._curve_opponents[0]} if self._curve_opponents else {}
        return {spec: bot.identity for spec, bot in (scorer | self.opponent_bots).items()}

    def learn(self, team: "Team | None" = None) -> Generator[Tick]:
        """Spend the budget, with a tick before the first update and after each. Close this if you leave it early.

        Without a `team`, it starts and stops its own processes.
        """
        from baraha_training.run.team import local_team

        with local_team(self) if team is None else contextlib.nullcontext(team) as self._team:
            try:
                metrics: dict[str, float] = {}
                while True:
                    yield Tick(metrics, self.score() if self._score_is_due else None)
                    if self.share_done >= 1:
                        return
                    metrics = self.update()
            finally:
                self._team = None

    def update(self) -> dict[str, float]:
        """Take the next update, and charge it to the budget."""
        progress = self.progress
        take = self.take_part if self._team is None else self._team.update
        update, seconds, cpu_seconds, self.signal = take(progress.updates, self.share_done)
        if self.recipe.steps and update.decisions <= 0:
            raise BarahaError("an update learned from no decisions, so the budget would never be spent")
        progress.seconds += seconds
        progress.cpu_seconds += cpu_seconds
        progress.updates += 1
        progress.decisions += int(update.decisions)
        return update.metrics

    def take_part(self, number: int, share_done: float, signal: int = 0) -> UpdateReport:
        """This process's part of an update. Every rank calls it with the same `number` and `share_done`."""
        stopwatch = Stopwatch(helpers=self._update_threads > 1)
        with (
            self.using_torch("torch", number, self.ranks.rank, threads=self._update_threads),
            isolation.without_subnormals(),
            stopwatch.running(),
        ):
            update = self.algorithm.update(number, share_done)
            self._copy_rank_zeros_weights()
            weights = [weight.detach().flatten() for weight in self.algorithm.policy.parameters()]
            if weights and not torch.cat(weights).isfinite().all():
                raise BarahaError("training has diverged: the weights are no longer finite; try a lower learning_rate")
        reports = torch.zeros(self.ranks.size, 3, dtype=torch.float64)
        reports[self.ranks.rank] = reports.new_tensor([stopwatch.seconds, stopwatch.cpu_seconds, signal])
        seconds, cpu_seconds, signals = self.ranks.sum(reports).T.tolist()
        # A process leaves its own compiling out of its seconds, but not its wait for another's. So take the least.
        return UpdateReport(update, min(seconds), sum(cpu_seconds), int(max(signals)))

    def score(self) -> dict[str, float]:
        """Add a point to the learning curve."""
        from baraha_training.run.curve import exact_point, score_policy  # Only rank 0 needs the arena and SciPy.

        progress, recipe, policy = self.progress, self.recipe, self.algorithm.policy
        point = {"decisions": progress.decisions, "seconds": progress.seconds, "cpu_seconds": progress.cpu_seconds}
        with self.using_torch("curve"):
            point |= score_policy(policy, self._curve_opponents, recipe.curve_hands, recipe.seed)
            if len(self.curve_setups) == 1:
                point |= exact_point(policy, self.curve_setups[0])
        progress.curve.append(point)
        return point

    def status(self) -> str:
        """One line on how it is going."""
        progress, done = self.progress, self.share_done
        if not progress.updates:
            return "getting ready"
        minutes, seconds = divmod(round(progress.seconds * (1 - done) / done), 60)
        parts = [f"{progress.decisions / progress.seconds:,.0f} decisions/s", f"{minutes}:{seconds:02} left"]
        for point in progress.curve[-1:]:
            if exact := next((name for name in ("shortfall", "exploitability") if name in point), None):
                parts.append(f"{exact} {point[exact]:.4f}")
            else:
                parts.append(f"{self.setups[0].game.share.heading.lower()} {point['share']:.1%} against {self.against}")
        return ", ".join(parts)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.recipe, self.progress, self.algorithm.state_dict(), self.identities())

    def export(self, path: Path) -> None:
        write_atomically(path, self.bot_file())

    def bot_file(self) -> bytes:
        from baraha_training.bot_files import bot_file_bytes, describe_bot  # Only rank 0 needs ONNX.

        made = {
            "algo": self.recipe.algo,
            "seed": self.recipe.seed,
            "decisions": self.progress.decisions,
            "seconds": round(self.progress.seconds, 1),
            "cpu_seconds": round(self.progress.cpu_seconds, 1),
            "settings": _without_folders(self.recipe.settings),
            "versions": versions(),
        }
        with self.using_torch("export"):
            return bot_file_bytes(self.algorithm.policy, self.setups, describe_bot(self.setups, made))

    @contextmanager
    def using_torch(self, *purpose: object, threads: int | None = None) -> Iterator[None]:
        """Give torch this run's threads, and a seed for this purpose, for a while. The caller's come back afterwards.

        Our own algorithms and networks draw nothing from the global generators, so they need not take turns with them.
        """
        with contextlib.ExitStack() as stack:
            if self._draws_globally or not isolation.default_dtype_is_float32():
                stack.enter_context(isolation.global_state(derive_seed(self.recipe.seed, *purpose), self.device))
            stack.enter_context(isolation.thread_state(threads or self._update_threads))
            yield

    def _processes_wanted(self, recipe: Recipe) -> int:
        if self.ranks.size > 1:
            if not self.is_parallel:
                raise BarahaError(f"{recipe.algo} cannot train under torchrun: {planning.WHY_ONE_PROCESS}")
            return self.ranks.size
        if self.device.type != "cpu":
            return 1
        return recipe.threads or planning.processes_that_pay(recipe.budget, self.threads, usable_memory())

    def _settings(self, kind: type[Algorithm], recipe: Recipe) -> Any:
        """The class's defaults, then its preset for the game, and then the recipe's."""
        if not issubclass(kind.Settings, AlgorithmSettings):
            raise BarahaError(f"the Settings of {recipe.algo} must be a subclass of its parent's, such as PPO.Settings")
        given = plain_keys(recipe.settings, kind.Settings.model_fields)
        values = kind.Settings.preset_for(self.setups[0]) | given
        settings = checked(kind.Settings, values, f"the settings of {recipe.algo}")
        scale = planning.batch_scale(recipe.budget, self.processes, on_gpu=self.device.type == "cuda")
        return settings.completed(self.setups[0], given, scale)

    def _copy_rank_zeros_weights(self) -> None:
        """Machines may round differently, and batch norm keeps its own statistics, so the ranks could drift apart."""
        if isinstance(self.algorithm, SelfPlay) and self.ranks.size > 1:
            modules = [part for part in self.algorithm.stateful_parts().values() if isinstance(part, nn.Module)]
            self.ranks.copy_from_first([tensor for module in modules for tensor in module.state_dict().values()])

    @property
    def _score_is_due(self) -> bool:
        points = self.recipe.curve_points
        if not self.progress.curve:
            return points > 0
        last = self.progress.curve[-1]
        scored = Progress(decisions=int(last["decisions"]), seconds=last["seconds"], cpu_seconds=last["cpu_seconds"])
        return int(self.share_done * points) > int(scored.share_of(self.recipe.budget) * points)


def _without_folders(value: object, is_path: bool = False) -> object:
    """A bot file gets passed around, so it names other files without their folders."""
    if isinstance(value, dict):
        names = numbered([str(_without_folders(key, is_path)) for key in value])
        parts = [_without_folders(part, key in (*OPPONENT_SETTINGS, "start_from")) for key, part in value.items()]
        return dict(zip(names, parts, strict=True))
    if isinstance(value, list):
        return [_without_folders(part) for part in value]
    if not isinstance(value, str):
        return value
    if value.startswith("mixture:"):
        return "mixture"
    # A setting of a user's own may be a path, or text with a slash in it.
    is_path = is_path or Path(value).is_absolute() or os.path.exists(value)  # noqa: PTH110 (Path's may raise)
    return Path(value).name if is_path else value
