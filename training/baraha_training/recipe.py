"""A recipe: everything that decides a training run."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, field_validator, model_validator

from baraha.engine.checks import plain_keys
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import find_game
from baraha_training.settings_file import Checked, NameOrObject, Table, checked, read_toml

FORMAT_VERSION = 1
MAX_TABLE_SIZES = 100
BUDGETS = ("minutes", "steps", "cpu_seconds")


def _table_sizes(given: Any) -> Any:
    """`4`, `"2-5"`, `"3,5,8"` or a list. A size that is named twice is played twice as often."""
    if not isinstance(given, str | int):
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
    version: int = Field(FORMAT_VERSION, ge=1)
    game: NameOrObject
    algo: NameOrObject = "ppo"
    players: TableSizes | None = None
    seed: int = Field(0, ge=0, lt=2**64)
    # The budget is one of these three, and a minute if none is given.
    minutes: PositiveFloat | None = None
    steps: PositiveInt | None = None
    cpu_seconds: PositiveFloat | None = None
    threads: int | None = Field(None, ge=1, le=1024)
    # The learning curve: how many scores after the first, and of how many hands each.
    curve_points: int = Field(10, ge=0, le=10_000)
    curve_hands: int = Field(4000, ge=100, le=1_000_000)
    options: Table = Field(default_factory=dict)  # the game's
    settings: Table = Field(default_factory=dict)  # the algorithm's

    @field_validator("version")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version > FORMAT_VERSION:
            raise ValueError(f"this Baraha reads recipes up to version {FORMAT_VERSION}; upgrade")
        return version

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if len(given := [name for name in BUDGETS if getattr(self, name)]) > 1:
            raise ValueError(f"give one budget, not {' and '.join(given)}")
        return self

    @property
    def budget(self) -> tuple[str, float]:
        return next(((name, getattr(self, name)) for name in BUDGETS if getattr(self, name)), ("minutes", 1.0))

    def setups(self) -> list[Setup]:
        game = find_game(self.game)
        return [Setup(game, players, self.options) for players in self.players or [game.default_players]]


def read_recipe(path: Path | None, flags: Mapping[str, Any], tables: Mapping[str, Mapping[str, Any]]) -> Recipe:
    """A recipe from a file, overridden by the flags that were given and by entries for its tables."""
    values = plain_keys(read_toml(path)) if path else {}
    given = {name: value for name, value in flags.items() if value is not None}
    if any(name in given for name in BUDGETS):
        values = {name: value for name, value in values.items() if name not in BUDGETS}
    what = str(path or "training")
    if "game" in values and "game" in given:
        written = checked(Recipe, {"game": values["game"]}, what).game
        if find_game(written) != find_game(given["game"]):
            raise BarahaError(f"{what} is a recipe for {written}, not {given['game']}")
    recipe = checked(Recipe, values | given, what)
    merged = {name: getattr(recipe, name) | dict(entries) for name, entries in tables.items() if entries}
    return recipe.model_copy(update=merged)
