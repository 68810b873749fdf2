"""A cross-play matrix as a picture."""

import io
import threading
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from baraha.errors import printable

_LONGEST_LABEL = 24
# The filters of warnings are global, so two threads that changed them at once would not leave them as they were.
_drawing = threading.Lock()


def draw_matrix(axes: Axes, names: Sequence[str], means: np.ndarray, margins: np.ndarray) -> None:
    """Rewards [row, column], blue above 0 and red below. What is NaN is left out."""
    reach = max(0.05, abs(np.nan_to_num(means)).max())
    axes.pcolormesh(means, cmap="RdBu", vmin=-1.2 * reach, vmax=1.2 * reach, edgecolors="white", linewidth=2)
    for (row, column), mean in np.ndenumerate(means):
        style: dict[str, Any] = {"ha": "center", "color": "white" if abs(mean) > 0.7 * reach else "black"}
        if np.isfinite(mean):
            axes.text(column + 0.5, row + 0.5, f"{mean:+z.3f}", fontsize=10, **style)
        if np.isfinite(margins[row, column]):
            axes.text(column + 0.5, row + 0.72, f"±{margins[row, column]:.3f}", fontsize=8, alpha=0.8, **style)
    names = list(map(printable, names))
    labels = [name if len(name) <= _LONGEST_LABEL else f"{name[:14]}…{name[15 - _LONGEST_LABEL :]}" for name in names]
    slanted: dict[str, Any] = {"rotation": 30, "ha": "right"} if max(map(len, labels)) > 8 else {}
    middles = np.arange(len(names)) + 0.5
    axes.set_xticks(middles, labels, parse_math=False, **slanted)
    axes.set_yticks(middles, labels, parse_math=False)
    axes.set(xlabel="against a table of", ylabel="One seat of", ylim=(len(names), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def heat_map(names: Sequence[str], means: np.ndarray, margins: np.ndarray, where: str) -> bytes:
    """The matrix of mean rewards [row, column] as a PNG. `where` names the table, under the title."""
    side = max(3.0, 0.85 * len(names))
    figure = Figure(figsize=(side + 2.4, side + 1.2), dpi=130, layout="constrained")
    draw_matrix(figure.subplots(), names, means, margins)
    figure.suptitle(f"Mean reward, with 95% intervals\n{where}", fontsize=11, parse_math=False)
    return picture(figure, "png")


def picture(figure: Figure, kind: str) -> bytes:
    """A figure as the bytes of a "png" or an "svg" file."""
    stream = io.BytesIO()
    with _drawing, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # A name may be in any script.
        figure.savefig(stream, format=kind, metadata={"Date": None} if kind == "svg" else None)
    return stream.getvalue()
