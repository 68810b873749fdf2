"""One run of a benchmark. It needs no file and leaves none, so that it can be done on any machine."""

import hashlib
import json
import re
import traceback
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from baraha.arguments import plain_key
from baraha_training.run.folder import versions
from baraha_training.run.recipe import Recipe, make_recipe


@dataclass(frozen=True)
class Job:
    algorithm: str  # These two are the suite's names, and may be any text.
    task: str
    seed: int
    recipe: dict[str, Any] = field(hash=False)
    objects: Mapping[str, Any] = field(default_factory=dict, compare=False)  # that the recipe names

    @property
    def key(self) -> str:
        """A folder's name that follows all that decides the run, and nothing else."""
        readable = re.sub(r"[^a-z0-9]+", "-", "{algo} {game} {players}p".format_map(self.recipe).lower())
        tables = {
            name: {plain_key(key): value for key, value in self.recipe[name].items()}
            for name in ("options", "settings")
        }
        return f"{readable[-60:].strip('-')}-seed{self.seed}-{digest(self.recipe | tables)[:10]}"

    def to_recipe(self) -> Recipe:
        recipe = make_recipe(**self.recipe, threads=1)
        recipe.objects.update(self.objects)
        return recipe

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


def run_job(job: Job) -> Trained | Failed:
    from baraha_training.run.learner import Learner

    try:
        learner = Learner(job.to_recipe(), "cpu")
        for _ in learner.learn():
            pass
        record = {"recipe": learner.recipe.model_dump(mode="json"), "versions": versions()}
        return Trained(record | {"progress": asdict(learner.progress)}, learner.bot_file())
    except (Exception, SystemExit) as error:  # An algorithm is anybody's code.
        return Failed(f"{type(error).__name__}: {error}", traceback.format_exc())
