"""Replays on disk."""

import json
from pathlib import Path

from pydantic import ValidationError

from baraha.arena.replay import FORMAT_VERSION, Replay
from baraha.engine.checks import plain_keys
from baraha.errors import BarahaError, quoted
from baraha.user_files import decode_text, read_bytes

MAX_BYTES = 10_000_000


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
        replay = parse_replay(read_bytes(path, MAX_BYTES))
        for _ in replay.play(replay.dealt()):
            pass
    except BarahaError as error:
        raise BarahaError(f"cannot read the replay {path}: {error}") from None
    return replay


def parse_replay(content: bytes) -> Replay:
    text = decode_text(content)
    try:
        fields = json.loads(text, parse_float=_whole_if_exact)
    except (ValueError, RecursionError) as error:
        raise BarahaError(f"it is cut off, or is not JSON ({error})") from None
    fields = plain_keys(fields) if isinstance(fields, dict) else {}
    fields |= {name: plain_keys(value) for name, value in fields.items() if isinstance(value, dict)}
    if (version := fields.get("version")) is None:
        raise BarahaError("it has no format version, so it is not a hand saved by Baraha")
    if type(version) is not int or version < 1:
        raise BarahaError(f"its version must be a number such as {FORMAT_VERSION}, not {quoted(version)}")
    if version > FORMAT_VERSION:
        raise BarahaError(f"its format is version {version}, and this Baraha reads up to {FORMAT_VERSION}; upgrade")
    try:
        return Replay.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise BarahaError(f"its field {'.'.join(map(str, fault['loc']))} is wrong: {cause}") from None


def _whole_if_exact(text: str) -> float:
    """JSON has one kind of number, and some writers put 3 as 3.0."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
