"""A run on disk: its checkpoint, its readable record, and the lock that keeps a second run out."""

import io
import json
import platform
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import filelock
import numpy as np

from baraha.errors import BarahaError
from baraha.files import check_folder, check_format_version, partial_path, write_atomically
from baraha_training.run.recipe import Recipe
from baraha_training.settings import checked

FORMAT_VERSION = 3
CHECKPOINT, RECORD, BOT, CURVE, LOGS = "checkpoint.pt", "run.json", "bot.onnx", "curve.png", "tensorboard"


@dataclass
class Progress:
    """How far a run has come. The times count learning alone, not compiling, scoring or saving."""

    updates: int = 0
    decisions: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    curve: list[dict[str, float]] = field(default_factory=list)

    def share_of(self, budget: tuple[str, float]) -> float:
        kind, amount = budget
        spent = {"minutes": self.seconds / 60, "steps": self.decisions, "cpu_seconds": self.cpu_seconds}
        return min(1.0, spent[kind] / amount)


@dataclass
class Checkpoint:
    recipe: Recipe
    progress: Progress
    state: dict[str, Any]  # The algorithm's.
    opponents: dict[str, str]  # By spec, the identity of each bot that the run meets. Formats 1 and 2 have none.
    version: int = FORMAT_VERSION

    def changed_opponent(self, identities: Mapping[str, str]) -> str | None:
        """The spec of a bot that is not the one that this run has met under it, if there is any."""
        return next((spec for spec, found in identities.items() if self.opponents.get(spec, found) != found), None)

    def record(self) -> dict[str, Any]:
        """All but the state, as `run.json` holds it."""
        return {
            "version": self.version,
            "recipe": self.recipe.model_dump(mode="json"),
            "opponents": self.opponents,
            "versions": versions(),
            "progress": asdict(self.progress),
        }

    def as_plain_values(self) -> dict[str, Any]:
        return self.record() | {"state": self.state}

    @classmethod
    def of_plain_values(cls, stored: Any, source: str) -> Self:
        try:
            format_version = check_format_version(stored["version"], FORMAT_VERSION)
            recipe, progress, state = dict(stored["recipe"]), Progress(**stored["progress"]), dict(stored["state"])
            opponents = dict(stored.get("opponents", {}))
        except BarahaError as error:
            raise BarahaError(f"cannot read {source}: {error}") from None
        except (LookupError, TypeError, ValueError) as error:
            raise _damaged(source) from error
        return cls(checked(Recipe, recipe, source), progress, state, opponents, format_version)


def versions() -> dict[str, str]:
    """Those that runs and bot files record."""
    packages = ("baraha", "torch", "numpy", "numba")
    return {"python": platform.python_version(), **{package: version(package) for package in packages}}


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Hold a folder for this process. The system lets go if the process dies."""
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise BarahaError(f"another run is using {folder}; wait for it, or choose another folder") from None
    try:
        yield
    finally:
        lock.release()


def holds_a_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in (CHECKPOINT, RECORD, BOT))


def check_is_free(folder: Path) -> None:
    """Refuse a folder in which a new run would replace something."""
    if holds_a_run(folder):
        raise BarahaError(f"{folder} already holds a run; add --resume to continue it, or choose another folder")
    if (folder / CURVE).exists():
        raise BarahaError(f"a run would replace {folder / CURVE}; move it, or choose another folder")


def save_was_cut_short(folder: Path) -> bool:
    return partial_path(folder / CHECKPOINT).exists()


def save_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    import torch

    stream = io.BytesIO()
    torch.save(_with_plain_numbers(checkpoint.as_plain_values()), stream)
    stream.seek(0)
    if unsafe := torch.serialization.get_unsafe_globals_in_checkpoint(stream):
        raise BarahaError(
            f"the state of {checkpoint.recipe.algo} could never be resumed, since it needs {min(unsafe)}; "
            "its state_dict may hold only tensors, numbers and strings, in dicts and lists"
        )
    write_atomically(folder / CHECKPOINT, stream.getvalue())
    write_atomically(folder / RECORD, json.dumps(checkpoint.record(), indent=2).encode() + b"\n")


def _with_plain_numbers(value: Any) -> Any:
    """NumPy's scalars creep into a state unnoticed, and a checkpoint is read without pickle's classes."""
    if type(value) is dict:
        return {key: _with_plain_numbers(part) for key, part in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_with_plain_numbers, value))
    return value.item() if isinstance(value, np.generic) else value


def load_checkpoint(source: Path) -> Checkpoint:
    """From a run's folder or a checkpoint file. Only tensors and plain values are unpickled."""
    import torch

    path = source / CHECKPOINT if source.is_dir() else source
    if not path.is_file():
        raise BarahaError(f"there is no checkpoint at {path}")
    try:
        with zipfile.ZipFile(path) as archive:  # Torch writes checksums, and does not read them.
            if archive.testzip() is not None:
                raise zipfile.BadZipFile
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # Torch has many ways to say this.
        raise _damaged(str(path)) from error
    return Checkpoint.of_plain_values(stored, str(path))


def _damaged(source: str) -> BarahaError:
    return BarahaError(f"{source} is damaged, or is not a checkpoint of `baraha train`")
