"""One run of a benchmark: a recipe goes to a worker, and a bot file comes back with the run's record."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from baraha_training.benchmark.fingerprints import Source
from baraha_training.benchmark.packed_bots import PackedBot
from baraha_training.benchmark.tasks import without_table_size
from baraha_training.run.folder import versions
from baraha_training.run.recipe import Recipe, make_recipe
from baraha_training.settings import OPPONENT_SETTINGS


class Trained(NamedTuple):
    record: dict[str, Any]  # recipe, versions, progress and played
    bot: bytes


@dataclass(frozen=True, eq=False)
class Job:
    """A run to train.

    Attributes:
        algorithm, task: The suite's names, which may be any text.
        keys: The recipe's.
        fingerprint: Of all that decides the run.
        objects: What the recipe names that was given from Python.
        bots: Those that the recipe names and that have files of the user's, by those names.
    """

    algorithm: str
    task: str
    keys: Mapping[str, Any]
    fingerprint: str
    source: Source = field(default_factory=Source)
    objects: Mapping[str, Any] = field(default_factory=dict)
    bots: Mapping[str, PackedBot] = field(default_factory=dict)
    device: str = "cpu"

    def __str__(self) -> str:
        return f"{self.algorithm} on {self.task}, seed {self.seed}"

    @property
    def seed(self) -> int:
        return self.keys["seed"]

    @property
    def folder_name(self) -> str:
        readable = re.sub(r"[^a-z0-9]+", "-", "{algo} {game} {players}p".format_map(self.keys).lower())
        return f"{readable[-60:].strip('-')}-seed{self.seed}-{self.fingerprint[:16]}"

    def perform(self) -> Trained:
        from baraha_training.benchmark.counting import CountingLearner  # It brings in torch.

        with tempfile.TemporaryDirectory(prefix="baraha-") as folder:
            # The recipe names the user's bots by their paths on another machine, so it is pointed at copies here.
            places = {name: bot.unpacked(Path(folder)) for name, bot in self.bots.items()}
            objects = {name: places.pop(name) for name in list(places) if name in self.objects}
            recipe = recipe_of(_renamed(self.keys, places), {**self.objects, **objects})
            learner = CountingLearner(recipe, self.device)
            for _ in learner.learn():
                pass
            bot_file = learner.bot_file()
        given_names = {place: name for name, place in places.items()}
        record = {
            "recipe": _renamed(learner.recipe.model_dump(mode="json"), given_names),
            "versions": versions(),
            "progress": asdict(learner.progress),
            "played": learner.played,
        }
        return Trained(record, bot_file)


def recipe_of(keys: Mapping[str, Any], objects: Mapping[str, Any]) -> Recipe:
    return make_recipe(**keys, threads=1).with_objects(objects)


def bots_named_in(keys: Mapping[str, Any]) -> list[str]:
    """The specs in a recipe's `curve_against`, `start_from` and `opponents`."""
    named = [keys.get("curve_against"), keys["settings"].get("start_from")]
    for opponents in map(keys["settings"].get, OPPONENT_SETTINGS):
        named += map(without_table_size, opponents) if isinstance(opponents, Mapping) else []
    return [name for name in named if name and isinstance(name, str)]


def _renamed(keys: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """A recipe's keys, with other specs for some of the bots that `bots_named_in` finds."""

    def renamed(name: str) -> str:
        bot = without_table_size(name)
        return names.get(bot, bot) + name[len(bot) :]

    keys, settings = dict(keys), dict(keys["settings"])
    if keys.get("curve_against"):
        keys["curve_against"] = renamed(keys["curve_against"])
    if isinstance(settings.get("start_from"), str):
        settings["start_from"] = renamed(settings["start_from"])
    for setting in OPPONENT_SETTINGS:
        if isinstance(settings.get(setting), Mapping):
            settings[setting] = {renamed(name): weight for name, weight in settings[setting].items()}
    return keys | {"settings": settings}
