"""The report's pictures. An algorithm has one colour in all of them."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, PercentFormatter

from baraha.arena.heat_map import draw_matrix

Results = dict[str, Any]
_WIDTH, _ACROSS, _CELLS_ACROSS = 11.0, 3, 15


def learning_curves(results: Results) -> Figure:
    figure, panels = _panel_for_each_task(results, 3.3, _ACROSS)
    colours = _colours(results)
    for axes, task in zip(panels, results["tasks"].values(), strict=True):
        for name, entry in task["algorithms"].items():
            spent, reward = ([point[key] for point in entry["curve"]] for key in ("spent", "value"))
            axes.plot(spent, reward, color=colours[name], marker="o", markersize=3)
            if entry["curve"][0]["interval"]:
                low, high = np.transpose([point["interval"] for point in entry["curve"]])
                axes.fill_between(spent, low, high, color=colours[name], alpha=0.18, linewidth=0)
        exact, in_steps = task["curve_of"] == "exploitability", "steps" in task["budget"]
        if baseline := task["baselines"]["random"]["against"].get("exploitability" if exact else task["curve_against"]):
            axes.axhline(baseline["value"], color="grey", linestyle="--", linewidth=1)
        axes.set(xlabel="Decisions" if in_steps else "CPU seconds", yscale="log" if exact else "linear")
        axes.set_ylabel("Exploitability" if exact else f"Reward against {task['curve_against']}", parse_math=False)
        axes.xaxis.set_major_formatter(EngFormatter() if in_steps else "{x:g}")
        if exact:
            axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
            axes.yaxis.set_major_formatter("{x:g}")
        _tidy(axes)
    lines = [Line2D([], [], color=colour) for colour in colours.values()] + [Line2D([], [], color="grey", ls="--")]
    legend = figure.legend(lines, [*colours, "random"], loc="outside lower center", ncols=7, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def overall(results: Results) -> Figure:
    """Interquartile means, and probabilities of improvement with the better of each pair first."""
    means, colours = results["interquartile_mean"], _colours(results)
    ranked = sorted(means, key=lambda name: -means[name]["value"])
    chances = {(each["algorithm"], each["over"]): each for each in results["probability_of_improvement"]}
    pairs = list(combinations(ranked, 2))
    figure = Figure(figsize=(_WIDTH, 1.3 + 0.34 * max(len(ranked), len(pairs))), layout="constrained")
    left, right = figure.subplots(1, 2)
    _draw_intervals(left, [(name, means[name], colours[name]) for name in ranked])
    left.set(title="Interquartile mean", xlabel="Score: 0 is random, and 1 the best reference or a measure of 0")
    _draw_intervals(right, [(" over ".join(pair), chances[pair], colours[pair[0]]) for pair in pairs])
    right.set(title="Probability of improvement", xlabel="Chance that a run is the better one", xlim=(-0.02, 1.02))
    right.axvline(0.5, color="grey", linestyle="--", linewidth=1)
    right.xaxis.set_major_formatter(PercentFormatter(1))
    right.set_visible(bool(pairs))
    return figure


def cross_play(results: Results) -> Figure:
    count = len(results["suite"]["algorithms"])
    across = max(1, min(_ACROSS, _CELLS_ACROSS // count))
    figure, panels = _panel_for_each_task(results, 1.2 + 0.55 * max(3, count), across)
    for axes, task in zip(panels, results["tasks"].values(), strict=True):
        names = list(task["algorithms"])
        means, margins = np.full((2, len(names), len(names)), np.nan)
        for row, column in np.ndindex(means.shape):
            if cell := task["algorithms"][names[row]]["cross_play"].get(names[column]):
                means[row, column], margins[row, column] = cell["value"], np.ptp(cell["interval"] or [np.nan]) / 2
        if names:
            draw_matrix(axes, names, means, margins)
    return figure


def _panel_for_each_task(results: Results, height: float, most_across: int) -> tuple[Figure, list[Axes]]:
    tasks = list(results["tasks"])
    across = min(len(tasks), most_across)
    down = -(-len(tasks) // across)
    figure = Figure(figsize=(_WIDTH, height * down + 0.3), layout="constrained")
    panels = [figure.add_subplot(down, across, index + 1) for index in range(len(tasks))]
    for axes, task in zip(panels, tasks, strict=True):
        axes.set_title(task, parse_math=False)
    return figure, panels


def _draw_intervals(axes: Axes, rows: Sequence[tuple[str, dict[str, Any], Any]]) -> None:
    for place, (_, figure, colour) in enumerate(rows):
        if figure["interval"]:
            axes.plot(figure["interval"], [place] * 2, color=colour, alpha=0.45, linewidth=10, solid_capstyle="butt")
        axes.plot(figure["value"], place, color=colour, marker="|", markersize=16, markeredgewidth=2.5)
    axes.set_yticks(range(len(rows)), [label for label, _, _ in rows], parse_math=False)
    axes.set_ylim(max(1, len(rows)) - 0.4, -0.6)
    _tidy(axes)


def _colours(results: Results) -> dict[str, Any]:
    """Ten strong colours, then their pale twins."""
    names = results["suite"]["algorithms"]
    return {name: colormaps["tab20"](2 * index % 20 + index // 10) for index, name in enumerate(names)}


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
