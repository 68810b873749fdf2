"""What earlier releases stored, brought up to date: runs, and the settings in recipes, suites and bot files.

Nothing else in training knows of an earlier format. Format 1 of a run is release 0.1's, and format 2 is 0.2's.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from baraha.arguments import plain_key
from baraha.engine.game import Game
from baraha.engine.table import table_dtype
from baraha.errors import BarahaError
from baraha_training.settings import OPPONENT_SETTINGS

# A run stores all of its settings, so one that it lacks was added later. These values change nothing.
_ADDED_IN_FORMAT_2 = {"optimizer": "adam", "floor": 0.0, "critic": "own", "averaging": 0.0, "exploration": 0.0}
# These were constants in the code.
_ADDED_IN_FORMAT_3 = {
    "adam_epsilon": 1e-5,
    "muon_momentum": 0.9,
    "muon_weight_decay": 0.05,
    "final_floor_share": 0.1,
    "exploration_weight": 0.1,
    "tie": 0.005,
}
_NFSP_VALUE_WEIGHT = 0.1
# What `champion` meant, by a run's format.
CHAMPIONS = {1: "champion-1", 2: "champion-2"}
# A name that passes from one champion to the next: as a whole spec, or between the quotes of a mixture's member.
_CHAMPION = re.compile(r"""(?:^|(?<="))\s*(champion|expert)(?=\s*(?:\+\s*search|@\d|\\*"|$))""", re.IGNORECASE)
# An sb3 run of format 1 holds whole table records, from before the tables gained these fields.
_NEWER_TABLE_FIELDS = {"1234-v0": ("cards", "hand_limit")}
# Before format 3 a table of 1-2-3 Pass had room for one person's reaction time, and these were its own fields. Training
# times nobody, so the two for that are dropped.
_OLDER_PASS_TABLE = table_dtype(
    ("hands", "i1", (13, 4)),
    ("memory", "i1", (13, 58)),
    ("trails", "i8", (13,)),
    ("passes", "i2"),
    ("completers", "i2"),
    ("watchers", "i2"),
    ("loser", "i1"),
    ("timed_seat", "i1"),
    ("measured_time", "f4"),
    ("attention", "?"),
    ("max_passes", "i2"),
    ("watching_median", "f4"),
    ("looking_median", "f4"),
    ("reaction_sigma", "f4"),
)
_DROPPED_TABLE_FIELDS = {"123pass-v0": ("timed_seat", "measured_time")}


def has_old_names(settings: Mapping[str, Any]) -> bool:
    return any(plain_key(str(name)) == "trace" for name in settings)


def with_current_names(settings: Mapping[str, Any], fields: Collection[str] = ("gae_lambda",)) -> dict[str, Any]:
    """The settings in a stored file, with `trace` as `gae_lambda`, for an algorithm whose settings are `fields`."""
    if "trace" in fields or "gae_lambda" not in fields or not has_old_names(settings):
        return dict(settings)
    if any(plain_key(name) == "gae_lambda" for name in settings):
        raise BarahaError("trace and gae_lambda are one setting, and both are given; keep gae_lambda")
    return {"gae_lambda" if plain_key(name) == "trace" else name: value for name, value in settings.items()}


def stored_network(name: str, game_id: str) -> str:
    """The network that a run or a bot file means. Only those before format 3 say "auto"."""
    if name.strip().lower() != "auto":
        return name
    return "slots" if game_id == "123pass-v0" else "flat"


def migrated_settings(settings: Mapping[str, Any], fields: Collection[str], game: Game) -> dict[str, Any]:
    """A run's settings of format 1 or 2, as those that train the same today."""
    current = with_current_names(settings, fields)
    if "trace" in current and "gae_lambda" in fields:  # A user's class declares the old name.
        current.setdefault("gae_lambda", current["trace"])
    if "pool_size" not in current:  # An algorithm wholly of the user's own, whose settings we never changed.
        return current
    if "network" in current:
        current["network"] = stored_network(current["network"], game.id)
    added = _ADDED_IN_FORMAT_2 | _ADDED_IN_FORMAT_3
    if "reservoir" in current:
        added |= {"value_weight": _NFSP_VALUE_WEIGHT}
    return {name: value for name, value in added.items() if name in fields} | current


def with_champion(values: Mapping[str, Any], champion: str) -> dict[str, Any]:
    """A recipe's keys, or its settings, with a numbered champion wherever they name `champion` or `expert`."""

    def numbered(spec: str) -> str:
        return _CHAMPION.sub(lambda found: champion if found[1].lower() == "champion" else f"{champion}+search", spec)

    current = dict(values)
    if isinstance(values.get("curve_against"), str):
        current["curve_against"] = numbered(values["curve_against"])
    for name in OPPONENT_SETTINGS:
        if isinstance(values.get(name), Mapping):
            current[name] = {}
            for spec, weight in values[name].items():  # It may name that champion by its number too.
                current[name][numbered(spec)] = current[name].get(numbered(spec), 0) + weight
    return current


def migrated_state(state: Mapping[str, Any], algo: str, game: Game) -> dict[str, Any]:
    """A run's state of format 1 or 2, as its algorithm loads it today."""
    current = dict(state)
    if algo == "nfsp":
        moves = {name: column for name, column in state["reservoir"].items() if name != "outcome"}
        current["replay"] = {"columns": state["replay"]}
        current["reservoir"] = {"columns": moves, "offered": current.pop("offered")}
    if algo == "sb3":
        tables = state["tables"] if isinstance(state["tables"], Mapping) else _by_field(state["tables"].numpy(), game)
        dropped = _DROPPED_TABLE_FIELDS.get(game.id, ())
        current["tables"] = {name: field for name, field in tables.items() if name not in dropped}
    return current


def _by_field(raw: np.ndarray, game: Game) -> dict[str, np.ndarray]:
    """The bytes of whole table records, as format 1 stored them, taken apart by field."""
    if game.id == "123pass-v0":
        record = _OLDER_PASS_TABLE
    else:
        newer = _NEWER_TABLE_FIELDS.get(game.id, ())
        record = np.dtype(
            [(name, game.table[name]) for name in game.table.names or () if name not in newer], align=True
        )
    return {name: raw.view(record)[name] for name in record.names or ()}
