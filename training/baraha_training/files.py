"""Writing files so that a crash or a full disk leaves the old one whole."""

import os
from pathlib import Path

from baraha.errors import BarahaError


def partial_path(path: Path) -> Path:
    return path.with_name(path.name + ".partial")


def write_atomically(path: Path, content: bytes) -> None:
    partial = partial_path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        kept = "; the previous one is whole" if path.is_file() else ""
        raise BarahaError(f"cannot write {path}: {error.strerror}{kept}") from error
