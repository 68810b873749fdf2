"""Writing files so that a crash or a full disk leaves the old one whole."""

import contextlib
import os
import sys
import time
from pathlib import Path

from baraha.errors import BarahaError

# Windows replaces no file that a viewer or a virus scanner has open, so wait for it to let go: five seconds in all.
_PAUSES = (0.01, 0.04, 0.15, 0.3, 0.5, 1, 1, 1, 1)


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
        _replace(partial, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            os.truncate(partial, 0)  # It stays, to tell of the save that was cut short, but gives back its room.
        kept = "; the previous one is whole" if path.is_file() else ""
        raise BarahaError(f"cannot write {path}: {error.strerror}{kept}") from error


def _replace(partial: Path, path: Path) -> None:
    for pause in _PAUSES if sys.platform == "win32" else ():
        with contextlib.suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    partial.replace(path)
