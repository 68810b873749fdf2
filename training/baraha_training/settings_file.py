"""Reading the TOML files that users write, and checking them against a model."""

import codecs
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from baraha.errors import BarahaError

MAX_BYTES = 1_000_000
M = TypeVar("M", bound=BaseModel)


class Checked(BaseModel):
    """Values from a user: unknown keys are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _as_meant(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and _is_number(kind):
            raise ValueError("give a number")
        if isinstance(value, str) and get_origin(kind) is Literal:
            return next((choice for choice in get_args(kind) if str(choice).lower() == value.lower()), value)
        return value


def _is_number(kind: Any) -> bool:
    """Whether a type is `int` or `float`, perhaps bounded or optional."""
    return kind in (int, float) or (bool not in get_args(kind) and any(map(_is_number, get_args(kind))))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES // 10**6} MB")
        encoding = "utf-16" if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
        return tomllib.loads(content.decode(encoding).replace("\r\n", "\n").replace("\r", "\n"))
    except OSError as error:
        raise BarahaError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise BarahaError(f"cannot read {path} as TOML: {error}") from None


def plain_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """Keys in one spelling, so that `Learning-Rate` is `learning_rate`."""
    plain: dict[str, Any] = {}
    for key, value in table.items():
        if (name := key.strip().lower().replace("-", "_")) in plain:
            raise BarahaError(f"the key {name!r} is given twice")
        plain[name] = value
    return plain


def checked(model: type[M], values: Mapping[str, Any], what: str) -> M:
    """`values` as a model, or one line about the first thing wrong with them."""
    try:
        return model.model_validate(plain_keys(values))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            known = f"; the keys are {', '.join(model.model_fields)}" if len(first["loc"]) == 1 else ""
            raise BarahaError(f"{what}: unknown key {where!r}{known}") from None
        if first["type"] == "missing":
            raise BarahaError(f"{what}: {where} is missing") from None
        message = first["msg"].removeprefix("Value error, ")
        raise BarahaError(
            f"{what}: {where} = {first['input']!r}: {message}" if where else f"{what}: {message}"
        ) from None
