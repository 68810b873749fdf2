"""Memories of past decisions: one of the latest, and one of a uniform sample of all."""

from typing import Any, Generic, TypeVar

import torch
from torch import Tensor

from baraha_training.algorithms.experience import Rows

R = TypeVar("R", bound=Rows)


class _Memory(Generic[R]):
    """Up to `capacity` rows of the dataclass `kind`."""

    def __init__(self, kind: type[R], capacity: int, device: torch.device) -> None:
        self.capacity = capacity
        self.columns: dict[str, Tensor] = {}
        self._kind = kind
        self._device = device

    def draw(self, count: int, generator: torch.Generator) -> R:
        """Rows drawn uniformly, with replacement."""
        held = self._kind(**self.columns)
        return held.take(torch.randint(len(held), (count,), generator=generator))

    def state_dict(self) -> dict[str, Any]:
        return {"columns": self.columns}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.columns = {name: column.to(self._device) for name, column in state["columns"].items()}

    def _append(self, rows: R) -> None:
        """The oldest rows make room."""
        for name, column in rows.columns().items():
            new = column[-self.capacity :]
            old = self.columns.get(name, new[:0])
            self.columns[name] = torch.cat([old[max(0, len(old) + len(new) - self.capacity) :], new])


class Replay(_Memory[R]):
    """The latest rows."""

    def add(self, rows: R) -> None:
        self._append(rows)


class Reservoir(_Memory[R]):
    """A uniform sample of all the rows ever offered, by reservoir sampling (Vitter 1985)."""

    offered = 0

    def offer(self, rows: R, generator: torch.Generator) -> None:
        fitting = min(len(rows), max(0, self.capacity - self.offered))
        if fitting:
            self._append(rows.take(torch.arange(fitting)))

        # Once it is full, the n-th row offered draws one of n places, and is kept only if that place exists.
        late = torch.arange(fitting, len(rows))
        places = (torch.rand(len(late), dtype=torch.float64, generator=generator) * (self.offered + late + 1)).long()
        exists = places < self.capacity
        # Of several rows that draw one place, the last stays.
        row_by_place = dict(zip(places[exists].tolist(), late[exists].tolist(), strict=True))
        if row_by_place:
            for name, column in rows.columns().items():
                self.columns[name][list(row_by_place)] = column[list(row_by_place.values())]
        self.offered += len(rows)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"offered": self.offered}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.offered = state["offered"]
