"""An algorithm learning under a budget, with nothing on disk: the core of a run."""

from pathlib import Path

import torch

from baraha.arena.names import numbered
from baraha.engine.chance import derive_seed
from baraha.errors import BarahaError
from baraha_training.algorithms import find_algorithm
from baraha_training.algorithms.algorithm import Task
from baraha_training.curve import score_policy
from baraha_training.devices import choose_device, usable_cores
from baraha_training.export import describe_bot, write_bot_file
from baraha_training.progress import Progress
from baraha_training.recipe import Recipe
from baraha_training.run_folder import Checkpoint
from baraha_training.settings_file import checked
from baraha_training.stopwatch import Stopwatch
from baraha_training.versions import versions


class Learning:
    def __init__(self, recipe: Recipe, device: str = "auto", *, new: bool = True) -> None:
        algorithm = find_algorithm(recipe.algo)
        settings = checked(algorithm.Settings, recipe.settings, f"the settings of {recipe.algo}")
        self.setups = recipe.setups()
        # Defaults are written out, so that the run is the same when a later version changes them.
        sizes = [setup.players for setup in self.setups]
        self.recipe = recipe.model_copy(update={"players": sizes, "settings": settings.model_dump(mode="json")})
        self.progress = Progress()
        torch.set_num_threads(recipe.threads or usable_cores())
        torch.manual_seed(derive_seed(recipe.seed, "weights"))
        task = Task(self.setups[0].game, tuple(sizes), dict(recipe.options), recipe.seed, choose_device(device))
        self.algorithm = algorithm(task, settings)
        if new:
            self.algorithm.begin()

    @classmethod
    def restored(cls, checkpoint: Checkpoint, device: str = "auto") -> "Learning":
        learning = cls(checkpoint.recipe, device, new=False)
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
        with Stopwatch().running() as spent:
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
        write_bot_file(self.algorithm.policy, self.setups[0], describe_bot(self.setups, made), path)


def _without_folders(value: object) -> object:
    """A bot file gets passed around, so it names other files without their paths."""
    if isinstance(value, dict):
        names = numbered([Path(key).name for key in value])
        return dict(zip(names, map(_without_folders, value.values()), strict=True))
    return Path(value).name if isinstance(value, str) else value
