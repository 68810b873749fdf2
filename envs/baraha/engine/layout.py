"""Named fields in a flat int8 array: what observations and states are made of."""

import math
from collections import namedtuple
from dataclasses import dataclass
from typing import Any

import numpy as np

from baraha.errors import BarahaError

SATURATED = 127


@dataclass(frozen=True)
class Field:
    """A named part of an observation or a state, with values from 0 to `high`. `meaning` describes it to readers."""

    name: str
    shape: tuple[int, ...]
    high: int
    meaning: str

    @property
    def size(self) -> int:
        """The number of values."""
        return math.prod(self.shape)


@dataclass(frozen=True)
class Rows:
    """A layout repeated `count` times, one row after another. Its fields gain a first axis."""

    name: str
    count: int
    row: "Layout"

    @property
    def size(self) -> int:
        return self.count * self.row.size


class Layout:
    """Fields, one after another in a flat int8 array.

    Attributes:
        size: The array's length.
        high: Each value's upper bound, as an array of that length.
        fields: Each `Field` by name.
        at: Each field's first index by name, such as `layout.at.card`. Rules can read it.
    """

    def __init__(self, *parts: Field | Rows) -> None:
        self._parts = parts
        self.fields: dict[str, Field] = {}
        self.positions: dict[str, np.ndarray] = {}
        self.size = 0
        starts = {}
        for part in parts:
            starts[part.name] = self.size
            if isinstance(part, Field):
                self._place(part, np.arange(part.size).reshape(part.shape))
            else:
                row_starts = np.arange(part.count) * part.row.size
                for name, field in part.row.fields.items():
                    repeated = Field(name, (part.count, *field.shape), field.high, field.meaning)
                    self._place(repeated, np.add.outer(row_starts, part.row.positions[name]))
            self.size += part.size
        # Where each part starts, in a form that compiled code reads as constants.
        self.at: Any = namedtuple("Starts", starts)(**starts)
        self.high = np.zeros(self.size, np.int8)
        for name, field in self.fields.items():
            self.high[self.positions[name]] = field.high

    def split(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """A copy of each field by name, from one array or from any batch of them."""
        values = np.asarray(values)
        if values.shape[-1:] != (self.size,):
            raise BarahaError(f"expected an array whose last axis has {self.size} values, not shape {values.shape}")
        return {name: np.array(values[..., positions]) for name, positions in self.positions.items()}

    def _place(self, field: Field, offsets: np.ndarray) -> None:
        self.fields[field.name] = field
        self.positions[field.name] = self.size + offsets

    def __reduce__(self) -> tuple[Any, ...]:
        return Layout, self._parts
