"""Replays on disk."""

import json
from pathlib import Path

from pydantic import ValidationError

from baraha.arena.replay import FORMAT_VERSION, Replay
from baraha.errors import BarahaError

MAX_BYTES = 1_000_000


def write_replay(replay: Replay, path: Path) -> None:
    """Write a new file. One that is already there is left alone."""
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(replay.to_json())
    except FileExistsError:
        raise BarahaError(f"{path} already exists; choose another name") from None
    except (OSError, ValueError) as error:
        raise BarahaError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None


def read_replay(path: Path) -> Replay:
    """A replay whose hand has been played through once, so that it is known to be sound."""
    try:
        with path.open("rb") as file:
            replay = parse_replay(file.read(MAX_BYTES + 1))
        for _ in replay.play(replay.dealt()):
            pass
    except (BarahaError, OSError) as error:
        raise BarahaError(f"cannot read the replay {path}: {getattr(error, 'strerror', None) or error}") from None
    return replay


def parse_replay(content: bytes) -> Replay:
    if len(content) > MAX_BYTES:
        raise BarahaError(f"it is larger than the limit of {MAX_BYTES // 10**6} MB")
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise BarahaError(f"it is cut off, or is not JSON ({error})") from None
    if isinstance(fields, dict):
        fields = {name.lower(): value for name, value in fields.items()}
    version = fields.get("format") if isinstance(fields, dict) else None
    if type(version) is not int or version < 1:
        raise BarahaError("it has no format version, so it is not a hand saved by Baraha")
    if version > FORMAT_VERSION:
        raise BarahaError(f"its format is version {version}, and this Baraha reads up to {FORMAT_VERSION}; upgrade")
    try:
        return Replay.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BarahaError(f"its field {'.'.join(map(str, fault['loc']))} is wrong: {fault['msg']}") from None
