"""A policy held as a table, as `solve` finds it, and its file: a NumPy archive with no pickle in it."""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from baraha.bots.bot import PolicyBot, State
from baraha.bots.bot_file import MAX_BYTES, check_size
from baraha.bots.context import Context
from baraha.engine.chance import hash_rows
from baraha.engine.game import Event
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions
from baraha.errors import BarahaError, quoted
from baraha.files import check_new_files, user_path, write_atomically

FORMAT_VERSION = 1
_ABOUT = "baraha_solution"
_MOST_UNPACKED = 5 * MAX_BYTES


class PolicyTable(NamedTuple):
    """For each decision that matters, the probabilities of its legal actions in ascending order."""

    keys: np.ndarray  # uint64, ascending
    starts: np.ndarray  # int32, into `probabilities`
    probabilities: np.ndarray  # float32

    def starts_of(self, keys: np.ndarray) -> np.ndarray:
        """-1 for a decision that is not here, because the winner is already settled."""
        if not len(self.keys):
            return np.full(len(keys), -1)
        at = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.starts[at], -1)


class TabularBot(PolicyBot):
    """Its keys are of the public history and the hand, or else of the observation alone."""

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
        self.table, self.reads_history, self._path = table, reads_history, path

    def policy(self, decisions: Decisions, state: State, context: Context) -> tuple[np.ndarray, State]:
        histories = []
        if self.reads_history:
            for row, seat in zip(decisions.row.tolist(), decisions.seat.tolist(), strict=True):
                if (history := context.history(row, seat)) is None:
                    advice = "give it one observation and the seat's history()"
                    raise BarahaError(f"bot {self.name!r} reads its history; {advice}")
                histories.append(history)
        return self._look_up(decisions.observation, decisions.mask, histories), state

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a new file, such as solution.npz, which serves wherever a bot is named."""
        check_new_files(path := user_path(path))
        about = {"version": FORMAT_VERSION, "game": self.game.id, "players": self.setup.players}
        about |= {"options": self.setup.stored_options, "reads_history": self.reads_history}
        arrays = {_ABOUT: np.frombuffer(json.dumps(about).encode(), np.uint8), **self.table._asdict()}
        np.savez_compressed(stream := io.BytesIO(), **arrays)
        write_atomically(path, stream.getvalue())

    def _look_up(self, observations: np.ndarray, masks: np.ndarray, histories: Sequence[Sequence[Event]]) -> np.ndarray:
        probabilities = (masks != 0).astype(np.float32)
        free = np.flatnonzero(probabilities.sum(axis=1) > 1)
        if self.reads_history:
            key_of = self.game.exact.load().decision_key  # type: ignore[union-attr]
            keys = np.array([key_of(histories[row], observations[row]) for row in free.tolist()], np.uint64)
        else:
            keys = hash_rows(observations[free])
        known = (starts := self.table.starts_of(keys)) >= 0
        places = starts[known, None] + probabilities[free[known]].cumsum(axis=1).astype(int) - 1
        probabilities[free[known]] *= self.table.probabilities.take(places, mode="clip")
        return probabilities / probabilities.sum(axis=1, keepdims=True)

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
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            if sum(each.file_size for each in archive.zip.infolist()) > _MOST_UNPACKED:
                raise BarahaError(f"it unpacks to more than the limit of {_MOST_UNPACKED // 10**6:,} MB")
            about = json.loads(archive[_ABOUT].tobytes())
            if about["version"] > FORMAT_VERSION:
                raise BarahaError(
                    f"its format is version {about['version']}, and this Baraha reads up to {FORMAT_VERSION}; upgrade"
                )
            _check_table(about["game"], about["players"], about["options"], setup)
            kinds = zip(PolicyTable._fields, (np.uint64, np.int32, np.float32), strict=True)
            table = PolicyTable(*(archive[name].astype(kind, casting="safe").ravel() for name, kind in kinds))
            if len(table.keys) != len(table.starts):
                raise ValueError("its arrays differ in length")
            return TabularBot(name, setup, table, bool(about["reads_history"]), seed, deterministic, path.absolute())
    except Exception as error:  # A damaged archive fails in many ways.
        cause = (
            error if isinstance(error, BarahaError) else getattr(error, "strerror", None) or f"it is damaged ({error})"
        )
        raise BarahaError(f"cannot load the solution {path}: {cause}") from None


def _check_table(game: str, players: int, options: Any, setup: Setup) -> None:
    if (game, players, options) != (setup.game.id, setup.players, setup.stored_options):
        raise BarahaError(
            f"it solves {quoted(game)} for {quoted(players)} players with {quoted(options)}, and no other table"
        )
