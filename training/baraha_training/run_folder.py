"""A run on disk: its checkpoint, its readable record, and the lock that keeps a second run out."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import filelock
import torch

from baraha.errors import BarahaError
from baraha_training.files import partial_path, write_atomically
from baraha_training.progress import Progress
from baraha_training.recipe import Recipe
from baraha_training.settings_file import checked
from baraha_training.versions import versions

FORMAT_VERSION = 1
CHECKPOINT, RECORD, BOT, CURVE, LOGS = "checkpoint.pt", "run.json", "bot.onnx", "curve.png", "tensorboard"


@dataclass
class Checkpoint:
    recipe: Recipe
    progress: Progress
    state: dict[str, Any]  # the algorithm's


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Hold a folder for this process. The system lets go if the process dies."""
    if folder.exists() and not folder.is_dir():
        raise BarahaError(f"{folder} is a file; name a folder")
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
    path = source / CHECKPOINT if source.is_dir() else source
    if not path.is_file():
        raise BarahaError(f"there is no checkpoint at {path}")
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        if (format_version := int(stored["version"])) <= FORMAT_VERSION:
            recipe, progress, state = dict(stored["recipe"]), Progress(**stored["progress"]), dict(stored["state"])
    except Exception as error:  # torch has many ways to say this.
        raise BarahaError(f"{path} is damaged, or is no checkpoint of `baraha train`") from error
    if format_version > FORMAT_VERSION:
        raise BarahaError(f"{path} has format {format_version}, and this Baraha reads up to {FORMAT_VERSION}; upgrade")
    return Checkpoint(checked(Recipe, recipe, str(path)), progress, state)
