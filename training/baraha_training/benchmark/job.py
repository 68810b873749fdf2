"""One run of a benchmark. It needs no file and leaves none, so that it can be done on any machine."""

import hashlib
import json
import re
import tempfile
import traceback
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from baraha_training.learning import Learning
from baraha_training.recipe import Recipe
from baraha_training.versions import versions


@dataclass(frozen=True)
class Job:
    algorithm: str  # These two are the suite's names, and may be any text.
    task: str
    seed: int
    recipe: dict[str, Any] = field(hash=False)

    @property
    def key(self) -> str:
        """A folder's name that follows all that decides the run, and nothing else."""
        readable = re.sub(r"[^a-z0-9]+", "-", "{algo} {game} {players}p".format_map(self.recipe).lower())
        return f"{readable[-60:].strip('-')}-seed{self.seed}-{digest(self.recipe)[:10]}"

    def __str__(self) -> str:
        return f"{self.algorithm} on {self.task}, seed {self.seed}"


class Trained(NamedTuple):
    record: dict[str, Any]
    bot: bytes


class Failed(NamedTuple):
    error: str
    details: str = ""


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def recipe_of(values: dict[str, Any]) -> Recipe:
    return Recipe(**{key: value for key, value in values.items() if key != "curve_against"}, threads=1)


def run_job(values: dict[str, Any]) -> Trained | Failed:
    try:
        return _train(recipe_of(values), values.get("curve_against"))
    except (Exception, SystemExit) as error:  # An algorithm is anybody's code.
        return Failed(f"{type(error).__name__}: {error}", traceback.format_exc())


def _train(recipe: Recipe, curve_against: str | None) -> Trained:
    learning = Learning(recipe, "cpu")
    learning.score(curve_against)
    while learning.share_done < 1:
        learning.update()
        if learning.score_is_due:
            learning.score(curve_against)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bot.onnx")
        learning.export(path)
        bot = path.read_bytes()
    filled = learning.recipe.model_dump(mode="json")
    return Trained({"recipe": filled, "versions": versions(), "progress": asdict(learning.progress)}, bot)
