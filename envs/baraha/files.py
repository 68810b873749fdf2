"""Users' files: paths as people type them, text as their editors save it, and writing that loses nothing."""

import contextlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from baraha.arguments import true_or_false
from baraha.errors import BarahaError, WrongTypeError, quoted

# Windows replaces no file that a viewer or a virus scanner has open, so wait for it to let go: five seconds in all.
_PAUSES = (0.01, 0.04, 0.15, 0.3, 0.5, 1, 1, 1, 1)


def user_path(name: str | os.PathLike[str]) -> Path:
    """`~` is the home folder. As in a shell, `~name` stays as it is if there is no such user."""
    if not isinstance(name, str | os.PathLike):
        raise WrongTypeError(f"expected a path, not {quoted(name)}")
    try:
        return Path(name).expanduser()
    except (RuntimeError, ValueError):
        return Path(name)


def read_bytes(path: Path, limit: int) -> bytes:
    """A file of up to `limit` bytes. An error gives the cause, and the caller names the file."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)  # A pipe has no size to ask for.
    except (OSError, ValueError) as error:
        raise BarahaError(getattr(error, "strerror", None) or str(error)) from None
    if len(content) > limit:
        raise BarahaError(f"it is larger than the limit of {limit // 10**6} MB")
    return content


def decode_text(content: bytes) -> str:
    """UTF-8, 16 or 32, with or without a byte-order mark, and with any system's line ends."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BarahaError(f"line {line} is not Unicode text; save the file as UTF-8") from None
    # Files that were joined, or saved twice, may have more than one mark.
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def check_folder(folder: Path) -> None:
    """Refuse a folder that results could not be written in, before the work that makes them. Nothing is left behind."""
    try:
        nearest = next(each for each in [folder, *folder.absolute().parents] if each.exists() or each.is_symlink())
        if not nearest.is_dir():
            advice = "name a folder" if nearest == folder else f"nothing can be written in {folder}"
            raise BarahaError(f"{nearest} is a file; {advice}")
        tempfile.TemporaryFile(dir=nearest).close()
    except (OSError, ValueError) as error:
        if isinstance(error, BarahaError):
            raise
        raise BarahaError(f"cannot write in {folder}: {getattr(error, 'strerror', None) or error}") from None


def check_new_files(*paths: Path, overwrite: bool = False) -> None:
    """Refuse files that cannot be written, or that exist and may not be replaced, before the work that makes them."""
    overwrite = true_or_false("overwrite", overwrite)
    for path in paths:
        check_folder(path.parent)
        if path.is_dir():
            raise BarahaError(f"{path} is a folder; name a file")
        if os.path.lexists(path) and not overwrite:
            other = "name" if len(paths) == 1 else "folder"
            raise BarahaError(
                f"{path} already exists; choose another {other}, or replace it with overwrite (--overwrite)"
            )


def check_is_not_input(path: Path, inputs: Iterable[Path], description: str) -> None:
    """Refuse to write over a file that the work reads, by whatever name. `description` says what that file is."""
    with contextlib.suppress(OSError):  # A file that is not there cannot be lost.
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise BarahaError(f"{path} is {description}, and would be lost; name another file")


def check_format_version(version: object, newest: int) -> int:
    """A stored file's format version, if this release reads it. The caller names the file in an error."""
    if type(version) is not int or version < 1:
        raise BarahaError(f"its version must be a number such as {newest}, not {quoted(version)}")
    if version > newest:
        raise BarahaError(f"its format is version {version}, and this Baraha reads up to {newest}; upgrade")
    return version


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
