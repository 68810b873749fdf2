"""What may change when a run is resumed."""

from pathlib import Path
from typing import Any

from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import find_game
from baraha_training.recipe import BUDGETS, Recipe


def amended(stored: Recipe, asked: Recipe, folder: Path) -> Recipe:
    """The run's own recipe. Resuming may change its budget and threads, and nothing that it learns from."""
    given: dict[str, Any] = {name: getattr(asked, name) for name in asked.model_fields_set}
    changeable = ("threads", "curve_points", "curve_hands")
    changes: dict[str, Any] = {name: given.pop(name) for name in changeable if name in given}
    if any([given.pop(name, None) for name in BUDGETS]):  # noqa: C419 (each must be popped)
        changes |= {name: getattr(asked, name) for name in BUDGETS}
    if find_game(given.pop("game")) != find_game(stored.game):
        raise BarahaError(f"{folder} holds a run of {stored.game}, not of {asked.game}")
    # Options are compared as each table reads them, with their defaults filled in.
    options = stored.options | given.pop("options", {})
    pairs = [(given.pop("settings", {}), stored.settings), (given, dict(stored))]
    pairs += [(vars(Setup(each.game, each.players, options).options), vars(each.options)) for each in stored.setups()]
    for new, old in pairs[::-1]:
        for key, value in new.items():
            if not _alike(value, old.get(key)):
                raise BarahaError(f"the run in {folder} has {key} = {old.get(key)}; it cannot resume with {value}")
    return stored.model_copy(update=changes)


def _alike(new: object, old: object) -> bool:
    return new.lower() == old.lower() if isinstance(new, str) and isinstance(old, str) else new == old
