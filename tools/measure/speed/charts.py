"""The charts of docs/results/speed.md."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter
from tools.measure.speed.comparisons import GAMES
from tools.measure.speed.loops import in_short

ENVIRONMENT_PARTS = ("batch", "env", "vec_env")
_OURS, _SECOND, _PEER, _LIMIT = "#1b6b50", "#c2571a", "#8a94a0", "#d5dae0"
_TICKS = FuncFormatter(lambda value, _: f"{value / 1e6:g} M" if value >= 1e6 else f"{value:,.10g}")


def environments(results: dict[str, Any]) -> list[dict[str, Any]]:
    """Every environment that was timed, quickest first."""
    sides = [side for group in ENVIRONMENT_PARTS for side in results[group].values()]
    return sorted(sides, key=lambda side: -side["rate"])


def draw_environments(results: dict[str, Any], path: Path) -> None:
    sides = environments(results)[::-1]
    figure = Figure((9, 6), layout="constrained")
    axes = figure.subplots()
    colours = [
        _LIMIT if side["label"].startswith("Only") else _OURS if "game" in side["arguments"] else _PEER
        for side in sides
    ]
    rates = [side["rate"] for side in sides]
    axes.bar_label(
        axes.barh([side["label"].replace("`", "") for side in sides], rates, color=colours),
        list(map(in_short, rates)),
        padding=3,
    )
    axes.set(xscale="log", xlim=(1000, 4 * max(rates)), xlabel="Steps a second (log scale)")
    axes.set_title("Baraha (green) and its peers, on one core unless marked", loc="left")
    axes.xaxis.set_major_formatter(_TICKS)
    axes.margins(y=0.01)
    _save(figure, path)


def draw_scaling(scaling: dict[str, Any], path: Path) -> None:
    figure = Figure((9, 3.6), layout="constrained")
    speed, memory = figure.subplots(1, 2)
    for (game, found), colour in zip(scaling.items(), (_OURS, _SECOND), strict=True):
        points, style = found["points"], {"marker": "o", "color": colour, "label": GAMES[game]}
        tables = [point["tables"] for point in points]
        speed.loglog(tables, [point["rate"] for point in points], **style)
        memory.loglog(tables, [(found["process_bytes"] + point["bytes"]) / 1e6 for point in points], **style)
    for axes, title in ((speed, "Steps a second, on one thread"), (memory, "Resident memory of the process, MB")):
        axes.set_title(title, loc="left")
        axes.set_xticks(tables[::2], [f"{count:,}" for count in tables[::2]])
        axes.set_xlabel("Tables")
        axes.set_xticks([], minor=True)
        axes.yaxis.set_major_formatter(_TICKS)
        axes.tick_params(which="minor", labelleft=False)
        axes.grid(color=_LIMIT)
    memory.set_ylim(bottom=100)
    speed.legend(frameon=False)
    _save(figure, path)


def draw_training_memory(samples: Sequence[Sequence[float]], path: Path) -> None:
    figure = Figure((9, 2.6), layout="constrained")
    axes = figure.subplots()
    for rank in range(max(map(len, samples)) - 1):
        points = [(seconds / 60, sizes[rank]) for seconds, *sizes in samples if rank < len(sizes)]
        axes.plot(*zip(*points, strict=True), color=_OURS, linestyle="--" if rank else "-", label=f"Rank {rank}")
    axes.set(xlabel="Minutes since the run began", ylim=(0, 1.15 * max(sample[1] for sample in samples)))
    axes.legend(loc="lower right", frameon=False, ncols=2)
    axes.set_title("Resident memory while training, MB", loc="left")
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110)
