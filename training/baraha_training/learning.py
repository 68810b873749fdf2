"""An algorithm learning under a budget, with nothing on disk: the core of a run."""

import dataclasses
import time
from pathlib import Path

import torch

from baraha.bots.bot_file import BotInfo
from baraha.engine.chance import derive_seed
from baraha.errors import BarahaError
from baraha_training.algorithms import find_algorithm
from baraha_training.algorithms.algorithm import Task
from baraha_training.curve import score_policy
from baraha_training.devices import choose_device, usable_cores
from baraha_training.export import write_bot_file
from baraha_training.recipe import Recipe
from baraha_training.run_folder import Checkpoint, Progress, versions
from baraha_training.settings_file import checked


class Learning:
    def __init__(self, recipe: Recipe, device: str = "auto") -> None:
        algorithm = find_algorithm(recipe.algo)
        settings = checked(algorithm.Settings, recipe.settings, f"the settings of {recipe.algo}")
        self.setups = recipe.setups()
        # Defaults are written out, so that the run is the same when a later version changes them.
        filled = {"players": [setup.players for setup in self.setups], "settings": settings.model_dump(mode="json")}
        self.recipe = recipe.model_copy(update=filled)
        self.progress = Progress()
        torch.set_num_threads(recipe.threads or usable_cores())
        torch.manual_seed(derive_seed(recipe.seed, "weights"))
        self.algorithm = algorithm(Task(self.setups, recipe.seed, choose_device(device)), settings)

    @classmethod
    def restored(cls, checkpoint: Checkpoint, device: str = "auto") -> "Learning":
        learning = cls(checkpoint.recipe, device)
        learning.progress = checkpoint.progress
        try:
            learning.algorithm.load_state_dict(checkpoint.state)
        except (KeyError, RuntimeError) as error:
            raise BarahaError(f"the checkpoint does not fit {checkpoint.recipe.algo} as it now is: {error}") from error
        return learning

    @property
    def share_done(self) -> float:
        return self.progress.share_of(self.recipe.budget)

    @property
    def score_is_due(self) -> bool:
        points = self.recipe.curve_points
        if not self.progress.curve:
            return points > 0
        scored = Progress(**{key: self.progress.curve[-1][key] for key in ("decisions", "seconds", "cpu_seconds")})  # type: ignore[arg-type]
        return int(self.share_done * points) > int(scored.share_of(self.recipe.budget) * points)

    def update(self) -> dict[str, float]:
        progress = self.progress
        torch.manual_seed(derive_seed(self.recipe.seed, "torch", progress.updates))
        wall, cpu = time.perf_counter(), time.process_time()
        update = self.algorithm.update(progress.updates, self.share_done)
        if not all(weights.isfinite().all() for weights in self.algorithm.policy.parameters()):
            raise BarahaError("training has diverged: the weights are no longer finite; try a lower learning_rate")
        progress.seconds += time.perf_counter() - wall
        progress.cpu_seconds += time.process_time() - cpu
        progress.updates += 1
        progress.decisions += int(update.decisions)
        return update.metrics

    def score(self, against: str | None = None) -> dict[str, float]:
        """Add a point to the learning curve."""
        progress = self.progress
        figures = score_policy(self.algorithm.policy, self.setups, self.recipe.curve_hands, self.recipe.seed, against)
        spent = {"decisions": progress.decisions, "seconds": progress.seconds, "cpu_seconds": progress.cpu_seconds}
        progress.curve.append(spent | figures)
        return figures

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.recipe, self.progress, self.algorithm.state_dict())

    def export(self, path: Path) -> None:
        recipe, setup = self.recipe, self.setups[0]
        made = {
            "algo": recipe.algo,
            "seed": recipe.seed,
            "decisions": self.progress.decisions,
            "seconds": round(self.progress.seconds, 1),
            "cpu_seconds": round(self.progress.cpu_seconds, 1),
            "settings": _without_folders(recipe.settings),
            "versions": versions(),
        }
        # Options whose default follows the table size have no one value, and are recorded as null.
        options = [dataclasses.asdict(each.options) for each in self.setups]
        shared = {name: value if all(o[name] == value for o in options) else None for name, value in options[0].items()}
        sizes = sorted({each.players for each in self.setups})
        write_bot_file(self.algorithm.policy, setup, BotInfo(setup.game.id, sizes, shared, made), path)


def _without_folders(value: object) -> object:
    """A bot file gets passed around, so it names other files without their paths."""
    if isinstance(value, dict):
        return {_without_folders(key): _without_folders(each) for key, each in value.items()}
    return Path(value).name if isinstance(value, str) else value
