"""Reading the TOML files that users write, and checking them against a model."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import numpy as np
import tomli
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from baraha.arguments import plain_keys, read_number
from baraha.engine.importing import plain_name
from baraha.errors import BarahaError, quoted
from baraha.files import decode_text, read_bytes

MAX_BYTES = 1_000_000
MOST_KEY_PARTS = 16
MOST_STEPS = 10**15
LARGEST_REAL = 1e12  # Networks compute in float32, which far larger ones overflow.
OPPONENT_SETTINGS = ("opponents", "first_opponents")  # Those that give weights by bot.
M = TypeVar("M", bound=BaseModel)
NameOrObject = Annotated[str, AfterValidator(plain_name)]  # a game or an algorithm
# The time and memory that the parser takes grow with the square of a dotted key's length.
_KEY_PART = r"""(?:(?<![\w-])[\w-]++|"(?:[^"\\\n]|\\.){0,200}+"|'[^'\n]{0,200}+')"""
_LONG_KEY = re.compile(rf"(?:{_KEY_PART}[ \t]*+\.[ \t]*+){{{MOST_KEY_PARTS}}}")
Table = dict[str, Any]


class Checked(BaseModel):
    """Values from a user: unknown keys are refused."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, populate_by_name=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_spellings(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        known = [*cls.model_fields, *(field.alias for field in cls.model_fields.values() if field.alias)]
        return plain_keys(given, known)

    @field_validator("*", mode="before")
    @classmethod
    def _as_meant(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and _is_number(kind):
            raise ValueError("give a number")
        if isinstance(value, str) and _is_number(kind) and (number := read_number(value)) is not None:
            return number
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, str) and get_origin(kind) is Literal:
            return next((choice for choice in get_args(kind) if str(choice).lower() == value.lower()), value)
        return value

    @field_validator("*")
    @classmethod
    def _within_reach(cls, value: Any) -> Any:
        for number in value.values() if isinstance(value, dict) else [value]:
            if isinstance(number, float) and abs(number) > LARGEST_REAL:
                raise ValueError(f"give a number up to {LARGEST_REAL:g}")
        return value


def _is_number(kind: Any) -> bool:
    """Whether a type is `int` or `float`, perhaps bounded or optional."""
    return kind in (int, float) or (bool not in get_args(kind) and any(map(_is_number, get_args(kind))))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        text = decode_text(read_bytes(path, MAX_BYTES))
    except BarahaError as error:
        raise BarahaError(f"cannot read {path}: {error}") from None
    if found := _LONG_KEY.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise BarahaError(f"cannot read {path}: line {line} has a key of more than {MOST_KEY_PARTS} dotted parts")
    try:
        return tomli.loads(text)  # Unlike Python 3.11's copy of this parser, its errors have the line's number.
    except tomli.TOMLDecodeError as error:
        # Quoted, the line shows what an editor hides, such as a no-break space.
        at_fault = text.split("\n")[error.lineno - 1]
        advice = "; put a path with backslashes in single quotes" if "\\" in at_fault else ""
        raise BarahaError(f"cannot read {path} as TOML: {error}: {quoted(at_fault)}{advice}") from None
    except (ValueError, RecursionError) as error:
        raise BarahaError(f"cannot read {path} as TOML: {error}") from None


def checked(model: type[M], values: Mapping[str, Any], what: str) -> M:
    """`values` as a model, or one line about the first thing wrong with them."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            known = f"; the keys are {', '.join(model.model_fields)}" if len(first["loc"]) == 1 else ""
            raise BarahaError(f"{what}: unknown key {quoted(where)}{known}") from None
        if first["type"] == "missing":
            raise BarahaError(f"{what}: {where} is missing") from None
        if first["type"] in ("too_long", "too_short"):
            bounds = first.get("ctx", {})
            most = f"the limit is {bounds['max_length']}" if "max_length" in bounds else "it needs at least one"
            raise BarahaError(
                f"{what}: {where} has {bounds.get('actual_length') or len(first['input'])} entries, and {most}"
            ) from None
        message = first["ctx"]["error"] if first["type"] == "value_error" else first["msg"]
        raise BarahaError(
            f"{what}: {where} = {quoted(first['input'])}: {message}" if where else f"{what}: {message}"
        ) from None
