"""`hands.jsonl`: an arena's finished hands, each written as it ends, so that a stopped arena can go on.

The first line is the `Plan`. Each later line is a finished hand, or the costs that play-outs found for a hand's moves.
Lines are only ever appended, by any thread or process. One that a crash cut short is skipped, and its hand is played
again.
"""

import dataclasses
import json
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from baraha.arena.outcomes import outcome_dtype
from baraha.errors import BarahaError, quoted
from baraha.files import check_format_version, decode_text, write_atomically

FORMAT_VERSION = 1
JOURNAL = "hands.jsonl"
_appending = threading.Lock()


@dataclass(frozen=True)
class Plan:
    """All that decides how a hand of an arena comes out, and where it is saved.

    Attributes:
        bots: Their identities.
        on_illegal: None if no bot could give an illegal answer.
        replays: The folder of replays, relative to the journal's own if it is inside that.
    """

    game: str
    players: int
    options: dict[str, Any]
    seed: int
    bots: list[str]
    cross_play: bool
    on_illegal: str | None
    replays: str | None

    def difference_from(self, begun: "Plan") -> str | None:
        """In words, the first way in which this is another arena than the one that was begun."""
        for name, now in dataclasses.asdict(self).items():
            before = getattr(begun, name)
            if now == before:
                continue
            if name == "bots" and len(now) == len(before):
                index = next(index for index in range(len(now)) if now[index] != before[index])
                name, before, now = "the bot", before[index], now[index]
            return f"it was begun with {name} {quoted(before)}, and this one has {quoted(now)}"
        return None


@dataclass
class Kept:
    """What a journal holds."""

    outcomes: dict[tuple[int, int], np.ndarray] = field(default_factory=dict)  # by table and hand
    moves: dict[tuple[int, int], list[list[int]]] = field(default_factory=dict)  # the same
    costs: dict[tuple[int, int], list[dict[str, Any]]] = field(default_factory=dict)  # by play-outs and hand


@dataclass(frozen=True)
class Journal:
    path: Path

    def begin(self, plan: Plan) -> None:
        write_atomically(self.path, json.dumps({"version": FORMAT_VERSION, **dataclasses.asdict(plan)}).encode())

    def add_hands(self, table: int, hands: np.ndarray, outcomes: np.ndarray, moves: Sequence[Any]) -> None:
        columns = {name: outcomes[name].tolist() for name in outcomes.dtype.names or ()} | {"moves": moves}
        self._append(
            {"table": table, "hand": hand, **{name: column[row] for name, column in columns.items()}}
            for row, hand in enumerate(hands.tolist())
        )

    def add_costs(self, playouts: int, costs: dict[int, list[dict[str, Any]]]) -> None:
        self._append({"playouts": playouts, "hand": hand, "costs": moves} for hand, moves in costs.items())

    def _append(self, entries: Iterable[dict[str, Any]]) -> None:
        # Each entry begins with its line break, so that one which was cut short cannot spoil the next.
        text = "".join("\n" + json.dumps(entry, separators=(",", ":")) for entry in entries)
        try:
            with _appending, self.path.open("ab", buffering=0) as file:
                if file.write(text.encode()) != len(text):
                    raise OSError(0, "the disk is full")
        except OSError as error:
            raise BarahaError(f"cannot write {self.path}: {error.strerror}") from None

    def has_hands(self) -> bool:
        with self.path.open("rb") as file:
            return file.readline().endswith(b"\n")

    def read(self) -> tuple[Plan, Kept]:
        try:
            first_line, *lines = decode_text(self.path.read_bytes()).split("\n")
            heading = json.loads(first_line)
            check_format_version(heading.pop("version", None), FORMAT_VERSION)
            plan = Plan(**heading)
            return plan, _read_entries(lines, plan.players)
        except BarahaError as error:
            raise BarahaError(f"cannot read {self.path}: {error}") from None
        except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
            raise BarahaError(f"cannot read {self.path}: it is damaged ({error})") from None


def _read_entries(lines: Sequence[str], players: int) -> Kept:
    kept, dtype = Kept(), outcome_dtype(players)
    for line in lines:
        try:
            entry = json.loads(line)
        except ValueError:
            continue
        if "costs" in entry:
            kept.costs[entry["playouts"], entry["hand"]] = entry["costs"]
        else:
            key = (entry["table"], entry["hand"])
            kept.outcomes[key] = np.array(tuple(entry[name] for name in dtype.names or ()), dtype)
            kept.moves[key] = entry["moves"]
    return kept
