"""A run on disk: its checkpoint, its readable record, and the lock that keeps a second run out."""

import io
import json
import platform
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import filelock

from baraha.errors import BarahaError
from baraha.files import check_folder, partial_path, write_atomically
from baraha_training.run.recipe import Recipe
from baraha_training.settings import checked

FORMAT_VERSION = 2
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
    state: dict[str, Any]  # the algorithm's
    version: int = FORMAT_VERSION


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


def save_was_cut_short(folder: Path) -> bool:
    return partial_path(folder / CHECKPOINT).exists()


def save_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    import torch

    record = {
        "version": FORMAT_VERSION,
        "recipe": checkpoint.recipe.model_dump(mode="json"),
        "versions": versions(),
        "progress": asdict(checkpoint.progress),
    }
    stream = io.BytesIO()
    torch.save({**record, "state": checkpoint.state}, stream)
    write_atomically(folder / CHECKPOINT, stream.getvalue())
    write_atomically(folder / RECORD, json.dumps(record, indent=2).encode() + b"\n")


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
        if (format_version := int(stored["version"])) <= FORMAT_VERSION:
            recipe, progress, state = dict(stored["recipe"]), Progress(**stored["progress"]), dict(stored["state"])
    except Exception as error:  # torch has many ways to say this.
        raise BarahaError(f"{path} is damaged, or is no checkpoint of `baraha train`") from error
    if format_version > FORMAT_VERSION:
        raise BarahaError(f"{path} has format {format_version}, and this Baraha reads up to {FORMAT_VERSION}; upgrade")
    return Checkpoint(checked(Recipe, recipe, str(path)), progress, state, format_version)
