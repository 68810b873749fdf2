"""A policy held as a table, as `solve` finds it, and its file: a NumPy archive with no pickle in it.

The archive holds the three arrays of a `PolicyTable`, and `baraha_solution`: JSON, as bytes, with the format's
`version`, the `game`, `players` and `options` that it solves, and `reads_history`.
"""

import hashlib
import io
import json
import os
import zipfile
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from baraha.bots.bot import PolicyBot, State
from baraha.bots.bot_file import MAX_BYTES, check_size
from baraha.bots.context import Context
from baraha.engine.chance import hash_rows
from baraha.engine.exact_tree import PolicyTable, SolvableTreeBuilder
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions
from baraha.errors import BarahaError, quoted
from baraha.files import check_format_version, check_new_files, user_path, write_atomically

FORMAT_VERSION = 1
_ABOUT = "baraha_solution"
_MOST_UNPACKED = 5 * MAX_BYTES
_DTYPES = {"keys": np.uint64, "starts": np.int32, "probabilities": np.float32}


class TabularBot(PolicyBot):
    """If it `reads_history`, its keys are of the public history and the hand, and otherwise of the observation."""

    def __init__(
        self,
        name: str,
        setup: Setup,
        table: PolicyTable,
        reads_history: bool,
        seed: int = 0,
        deterministic: bool = False,
        path: Path | None = None,
    ) -> None:
        super().__init__(name, setup, seed, deterministic)
        self.table = table
        self.reads_history = reads_history
        self._path = path

    def policy(self, decisions: Decisions, state: State, context: Context) -> tuple[np.ndarray, State]:
        is_legal = decisions.mask != 0
        weights = is_legal.astype(np.float32)  # Forced moves, and those after the winner is settled, are not stored.
        starts = self.table.starts_of(self._keys(decisions, context))
        stored = np.flatnonzero(starts >= 0)
        places = starts[stored, None] + is_legal[stored].cumsum(axis=1) - 1
        weights[stored] *= self.table.probabilities.take(places, mode="clip")
        return weights / weights.sum(axis=1, keepdims=True), state

    def _keys(self, decisions: Decisions, context: Context) -> np.ndarray:
        if not self.reads_history:
            return hash_rows(decisions.observation)
        assert self.game.exact is not None
        builder = cast(SolvableTreeBuilder, self.game.exact.load())
        keys = np.zeros(len(decisions.row), np.uint64)
        for index, (row, seat) in enumerate(zip(decisions.row.tolist(), decisions.seat.tolist(), strict=True)):
            history = context.history(row, seat)
            if history is None:
                raise BarahaError(f"bot {self.name!r} reads its history; give it one observation and its history()")
            keys[index] = builder.decision_key(history, decisions.observation[index])
        return keys

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a file, such as solution.npz, which serves wherever a bot is named.

        A file that exists is refused, unless `overwrite` is true.
        """
        file = user_path(path)
        check_new_files(file, overwrite=overwrite)
        if self.deterministic:
            raise BarahaError("a solution's file holds the sampling policy; save that, and load it as deterministic")
        about = {
            "version": FORMAT_VERSION,
            "game": self.game.id,
            "players": self.setup.players,
            "options": self.setup.stored_options,
            "reads_history": self.reads_history,
        }
        arrays = {_ABOUT: np.frombuffer(json.dumps(about).encode(), np.uint8), **self.table._asdict()}
        stream = io.BytesIO()
        np.savez_compressed(stream, **arrays)
        write_atomically(file, stream.getvalue())

    def at(self, setup: Setup, deterministic: bool | None = None) -> Self:
        _check_table(self.game.id, self.setup.players, self.setup.stored_options, setup)
        return super().at(setup, deterministic)

    def describe_policy(self) -> str:
        return f"solution sha256:{hashlib.sha256(b''.join(array.tobytes() for array in self.table)).hexdigest()}"

    @property
    def files(self) -> list[Path]:
        return [] if self._path is None else [self._path]


def is_solution(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return f"{_ABOUT}.npy" in archive.namelist()
    except (OSError, ValueError, zipfile.BadZipFile):
        return path.suffix.lower() == ".npz"


def load_solution(name: str, path: Path, setup: Setup, seed: int, deterministic: bool) -> TabularBot:
    check_size(path)
    try:
        table, reads_history = _read(path, setup)
    except BarahaError as error:
        raise BarahaError(f"cannot load the solution {path}: {error}") from None
    except Exception as error:  # A damaged archive fails in many ways.
        cause = getattr(error, "strerror", None) or f"it is damaged ({error})"
        raise BarahaError(f"cannot load the solution {path}: {cause}") from None
    return TabularBot(name, setup, table, reads_history, seed, deterministic, path.absolute())


def _read(path: Path, setup: Setup) -> tuple[PolicyTable, bool]:
    """The table, and whether it goes by history."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > _MOST_UNPACKED:
            raise BarahaError(f"it unpacks to more than the limit of {_MOST_UNPACKED // 10**6:,} MB")
        about = json.loads(archive[_ABOUT].tobytes())
        check_format_version(about["version"], FORMAT_VERSION)
        _check_table(about["game"], about["players"], about["options"], setup)
        arrays = {name: archive[name].astype(dtype, casting="safe").ravel() for name, dtype in _DTYPES.items()}
    table = PolicyTable(**arrays)
    if len(table.keys) != len(table.starts):
        raise ValueError("its arrays differ in length")
    return table, bool(about["reads_history"])


def _check_table(game: str, players: int, options: Any, setup: Setup) -> None:
    if (game, players, options) != (setup.game.id, setup.players, setup.stored_options):
        raise BarahaError(
            f"it solves {quoted(game)} for {quoted(players)} players with {quoted(options)}, and no other table"
        )
