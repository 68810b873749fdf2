"""Showing results and progress: as text in a terminal, as HTML in a notebook, and as CSV. Users' text stays text."""

import csv
import functools
import html
import io
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, NamedTuple

from baraha.errors import printable


class Grid(NamedTuple):
    """Names in the first column, and figures in the others."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        from rich.cells import cell_len

        rows = [list(map(printable, row)) for row in [self.headings, *self.rows]]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        lines = []
        for name, *figures in rows:
            cells = (" " * (width - cell_len(cell)) + cell for cell, width in zip(figures, widths[1:], strict=True))
            lines.append("   ".join([name + " " * (widths[0] - cell_len(name)), *cells]).rstrip())
        return "\n".join(["", lines[0], "-" * (sum(widths) + 3 * len(widths[1:])), *lines[1:], ""])

    def html(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{_as_html(cell)}</{tag}>" for cell in cells) + "</tr>"

        return f"<table>{row('th', self.headings)}{''.join(row('td', cells) for cells in self.rows)}</table>"


class Shown(ABC):
    """A result that shows as lines and tables."""

    @abstractmethod
    def _parts(self) -> Iterable[str | Grid]: ...

    def __repr__(self) -> str:
        text = "\n".join(printable(part) if isinstance(part, str) else part.text() for part in self._parts())
        return text.replace("\n\n\n", "\n\n").strip("\n")

    def _repr_html_(self) -> str:
        return "".join(f"<p>{_as_html(part)}</p>" if isinstance(part, str) else part.html() for part in self._parts())


def _as_html(text: str) -> str:
    return html.escape(printable(text)).replace("+/-", "&plusmn;").replace("$", "<span>$</span>")  # not mathematics


def with_margin(mean: float, interval: Sequence[float], style: str) -> str:
    """Such as `+0.125 +/- 0.010`. Of an uneven interval, the longer side is shown."""
    margin = max(mean - interval[0], interval[1] - mean)
    return f"{mean:{style}} +/- {margin:{style.removeprefix('+')}}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def numbered(names: Sequence[str]) -> list[str]:
    """The names, with a number after those that are repeated."""
    return [
        f"{name} #{names[: at + 1].count(name)}" if names.count(name) > 1 else name for at, name in enumerate(names)
    ]


def short_names(names: Sequence[str]) -> list[str]:
    """A bot file goes by its own name, or by its run's, as long as that tells the bots apart."""
    paths = [PurePath(name) for name in names]
    short = [(path.name == "bot.onnx" and path.parent.name) or path.name.removesuffix(".onnx") for path in paths]
    return numbered(short if len(set(short)) == len(set(names)) else names)


def to_csv(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(map(_as_cell, row) for row in [heading, *rows])
    return stream.getvalue()


def _as_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    return f"'{printable(value)}" if value.lstrip().startswith(("=", "+", "-", "@")) else printable(value)


def note(message: str) -> None:
    """Tell the user something, on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


class Bar:
    """Call it with Rich's `advance`, `completed` or `description`."""

    def __init__(self, update: Callable[..., None] | None = None) -> None:
        self._update = update
        self.is_live = update is not None

    def __call__(self, description: str | None = None, **changes: Any) -> None:
        if self._update:
            self._update(description=description and printable(description), **changes)


@contextmanager
def progress_bar(label: str, total: float = 1, quiet: bool = False) -> Iterator[Bar]:
    """A bar on standard error, if that is a terminal. Other threads show none, since they would fight over it."""
    if quiet or threading.current_thread() is not threading.main_thread() or not (sys.stderr and sys.stderr.isatty()):
        yield Bar()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = (BarColumn(14), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(file=sys.stderr), transient=True, redirect_stdout=False) as progress:
        yield Bar(functools.partial(progress.update, progress.add_task(printable(label), total=total)))
