"""A recipe: everything that decides a training run."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat, PrivateAttr, field_validator, model_validator

from baraha.arguments import overridden, plain_key, plain_keys
from baraha.bots.mixture import Mixture
from baraha.engine.game import Game
from baraha.engine.importing import plain_name
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, WrongTypeError
from baraha.files import check_format_version, user_path
from baraha.games import find_game, make_setup
from baraha_training.algorithms import find_algorithm
from baraha_training.run import migrations
from baraha_training.settings import MOST_STEPS, OPPONENT_SETTINGS, Checked, NameOrObject, Table, checked, read_toml

FORMAT_VERSION = 1
MAX_TABLE_SIZES = 100
BUDGETS = ("minutes", "steps", "cpu_seconds")


def _table_sizes(given: Any) -> Any:
    """`4`, `"2-5"`, `"3,5,8"` or a list. A size that is named twice is played twice as often."""
    if not isinstance(given, str | int | np.integer):
        return given
    sizes: list[int] = []
    for part in str(given).split(","):
        found = re.fullmatch(r"\s*([0-9]{1,2})\s*(?:-\s*([0-9]{1,2})\s*)?", part)
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise ValueError("give table sizes such as 4, 2-5 or 3,5,8")
        sizes.extend(range(int(found[1]), int(found[2] or found[1]) + 1))
    return sizes


TableSizes = Annotated[list[int], BeforeValidator(_table_sizes), Field(min_length=1, max_length=MAX_TABLE_SIZES)]


class Recipe(Checked):
    #: The version of this format.
    version: int = Field(FORMAT_VERSION, ge=1)
    #: `1234`, `123pass`, a small game such as `1234-small`, or `module:attribute`.
    game: NameOrObject
    #: A built-in algorithm's name, or `module:attribute`.
    algo: NameOrObject = "ppo"
    #: Table sizes: `4`, `"2-5"`, `"3,5,8"` or a list. A size that is named twice is dealt twice as often. The default
    #: is 4, or the small game's own size.
    players: TableSizes | None = None
    #: The seed of the initial weights, the deals and every random choice.
    seed: int = Field(0, ge=0, lt=2**64)
    #: A budget of training time, not counting compiling, scoring and saving. Give at most one of the three budgets. The
    #: default is one minute.
    minutes: PositiveFloat | None = None
    #: A budget of decisions to learn from. Forced moves are not counted.
    steps: int | None = Field(None, ge=1, le=MOST_STEPS)
    #: A budget of CPU time, summed over the run's processes.
    cpu_seconds: PositiveFloat | None = None
    #: How many cores to use. The default is as many as speed the run up, within `OMP_NUM_THREADS` and a container's
    #: quota.
    threads: int | None = Field(None, ge=1, le=1024)
    #: How many points the learning curve has after the first. 0 turns scoring off.
    curve_points: int = Field(10, ge=0, le=10_000)
    #: Hands for each point of the curve, shared among the table sizes.
    curve_hands: int = Field(4000, ge=100, le=1_000_000)
    #: The table sizes at which the curve is scored. The default is those of training.
    curve_players: TableSizes | None = None
    #: The bot against which the curve is scored. The default is the game's first fixed bot, `greedy`.
    curve_against: str | None = None
    #: The game's options.
    options: Table = Field(default_factory=dict)
    #: The algorithm's settings.
    settings: Table = Field(default_factory=dict)
    # Objects that a caller gave, by the names that stand for them above. No file holds them.
    _objects: dict[str, Any] = PrivateAttr(default_factory=dict)

    @field_validator("version")
    @classmethod
    def _readable(cls, version: int) -> int:
        return check_format_version(version, FORMAT_VERSION)

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if len(given := [name for name in BUDGETS if getattr(self, name)]) > 1:
            raise ValueError(f"give one budget, not {' and '.join(given)}")
        return self

    @property
    def budget(self) -> tuple[str, float]:
        return next(((name, getattr(self, name)) for name in BUDGETS if getattr(self, name)), ("minutes", 1.0))

    @property
    def objects(self) -> dict[str, Any]:
        return self._objects

    def setups(self, sizes: list[int] | None = None) -> list[Setup]:
        """A setup for each of these table sizes, or for each of the recipe's own."""
        game = self._objects.get(self.game, self.game)
        sizes = sizes or self.players
        if not sizes:
            return [make_setup(game, None, self.options)]
        by_size = {size: make_setup(game, size, self.options) for size in sizes}
        return [by_size[size] for size in sizes]

    def with_objects(self, objects: Mapping[str, Any]) -> Self:
        recipe = self.model_copy()
        recipe._objects = dict(objects)
        return recipe

    def changed(self, **keys: Any) -> Self:
        """With other values, which are not checked. A budget replaces the one that it has."""
        budget = dict.fromkeys(BUDGETS) if any(keys.get(name) for name in BUDGETS) else {}
        return self.model_copy(update=budget | keys)


def make_recipe(path: str | os.PathLike[str] | None = None, /, **keys: Any) -> Recipe:
    """A recipe from a file, overridden by the keys that are not None. Games, algorithms and bots may be objects."""
    values = plain_keys(read_toml(user_path(path))) if path else {}
    names = Names()
    given = names.in_keys({name: value for name, value in keys.items() if value is not None})
    if any(name in given for name in BUDGETS):
        values = {name: value for name, value in values.items() if name not in BUDGETS}
    what = str(path or "training")
    if "game" in values and "game" in given:
        written = checked(Recipe, {"game": values["game"]}, what).game
        if not _same_game(written, names.objects.get(given["game"], given["game"])):
            raise BarahaError(f"{what} is a recipe for {written}, not {given['game']}")
        given["game"] = written
    if isinstance(values.get("settings"), dict) and migrations.has_old_names(values["settings"]):
        algo = str(given.get("algo", values.get("algo", "ppo")))
        fields = find_algorithm(algo, names.objects).Settings.model_fields
        values["settings"] = migrations.with_current_names(values["settings"], fields)
    for name in ("options", "settings"):
        if isinstance(values.get(name), dict) and isinstance(given.get(name), dict):
            given[name] = overridden(values[name], given[name])
    return checked(Recipe, values | given, what).with_objects(names.objects)


class Names:
    """Gives objects the names by which a recipe stores them."""

    def __init__(self) -> None:
        self.objects: dict[str, Any] = {}

    def in_keys(self, keys: dict[str, Any]) -> dict[str, Any]:
        if isinstance(game := keys.get("game"), Game):
            keys["game"] = self._kept(plain_name(game.id), game)
        if isinstance(algo := keys.get("algo"), type):
            keys["algo"] = self._kept(name_of_class(algo), algo)
        if "curve_against" in keys:
            keys["curve_against"] = self.bot(keys["curve_against"])
        for table in ("options", "settings"):
            if isinstance(keys.get(table), Mapping):
                keys[table] = {name: self._entry(name, value) for name, value in keys[table].items()}
        return keys

    def _entry(self, name: str, value: Any) -> Any:
        """An option or a setting, as a plain value."""
        is_unread_table = isinstance(value, str) and value.startswith("{")  # The check of the settings refuses it.
        if plain_key(str(name)) in OPPONENT_SETTINGS and not is_unread_table:
            if not isinstance(value, Mapping):
                return {self.bot(value): 1}
            return {self.bot(spec): weight for spec, weight in value.items()}
        if plain_key(str(name)) == "network" and isinstance(value, type):
            return self._kept(name_of_class(value), value)
        if plain_key(str(name)) == "network" and callable(value):
            raise WrongTypeError(
                "network takes a class, which is called as MyNetwork(game, width), and not an instance"
            )
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        return list(value) if isinstance(value, range) else value

    def bot(self, spec: Any) -> str:
        """The name of any spec for a bot."""
        if isinstance(spec, str | os.PathLike) or (isinstance(spec, Mixture) and spec.is_text):
            return str(spec)
        # Networks are not counted, so that a bot's name does not depend on the order of the settings.
        number = 1 + sum(not _is_network(kept) for kept in self.objects.values())
        return self._kept(f"<{type(spec).__name__} object {number}>", spec)

    def _kept(self, name: str, value: Any) -> str:
        while self.objects.setdefault(name, value) is not value:  # Classes from one factory have one name.
            name += "_"
        return name


def _is_network(value: Any) -> bool:
    return isinstance(value, type) and hasattr(value, "forward")


def name_of_class(kind: type) -> str:
    """`module:attribute`, or a built-in algorithm's short name."""
    if kind.__module__.startswith("baraha_training.algorithms."):
        return kind.__name__.lower()
    return f"{kind.__module__}:{kind.__qualname__.replace('<locals>', 'locals')}"


def _same_game(first: str | Game, second: str | Game) -> bool:
    """The full game's name also serves for a variant of it, which is that game with options."""
    return find_game(first) == find_game(second) and make_setup(second).variant in (None, make_setup(first).variant)
