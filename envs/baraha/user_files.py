"""Paths as people type them, and text files as their editors save them."""

import json
import os
from pathlib import Path

from baraha.errors import BarahaError


def user_path(name: str | os.PathLike[str]) -> Path:
    """`~` is the home folder. As in a shell, `~name` stays as it is if there is no such user."""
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
