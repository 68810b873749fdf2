"""The report's pictures. An algorithm has one colour in all of them, and the user's own is black, bold and starred."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, PercentFormatter

from baraha.arena.heat_map import draw_matrix
from baraha_training.benchmark.aggregates import Estimate
from baraha_training.benchmark.records import RANDOM, Origin
from baraha_training.benchmark.results import Results, TaskResults

_WIDTH = 11.0  # inches
_MAX_PANELS_ACROSS, _MAX_CELLS_ACROSS = 3, 15
_RANDOM_LINE: dict[str, Any] = {"color": "grey", "linestyle": ":", "linewidth": 1.2}
# A task has one champion, but tasks may have different ones.
_CHAMPION_COLOURS = ("darkgoldenrod", "teal", "navy")


@dataclass(frozen=True)
class Look:
    """How an algorithm is drawn."""

    label: str
    colour: Any
    own: bool
    earlier: bool

    @property
    def line(self) -> dict[str, Any]:
        if self.own:
            return {"color": self.colour, "linewidth": 2.8, "marker": "*", "markersize": 10, "zorder": 3}
        style = "--" if self.earlier else "-"
        return {"color": self.colour, "linewidth": 1.3, "linestyle": style, "marker": "o", "markersize": 3}


def looks_in(results: Results) -> dict[str, Look]:
    """By label. After the user's first algorithm come ten strong colours, and then their pale twins."""
    looks: dict[str, Look] = {}
    coloured = 0
    for task in results.tasks.values():
        for label, algorithm in task.algorithms.items():
            if label in looks:
                continue
            earlier = algorithm.provenance.origin == Origin.EARLIER
            own = algorithm.provenance.own and not earlier
            if own and not any(look.own for look in looks.values()):
                colour: Any = "black"
            else:
                colour = colormaps["tab20"]((2 * coloured + coloured // 10 % 2) % 20)
                coloured += 1
            looks[label] = Look(f"★ {label}" if own else label, colour, own, earlier)
    return looks


def learning_curves(results: Results) -> Figure:
    figure, panels = _panel_for_each_task(results.tasks, 3.3, _MAX_PANELS_ACROSS)
    looks, fixed = looks_in(results), _fixed_lines(results)
    for axes, task in zip(panels, results.tasks.values(), strict=True):
        for label, algorithm in task.algorithms.items():
            spent = [point.spent for point in algorithm.curve]
            axes.plot(spent, [point.value for point in algorithm.curve], **looks[label].line)
            if bands := [point.interval for point in algorithm.curve if point.interval]:
                low, high = np.transpose(bands)
                axes.fill_between(spent, low, high, color=looks[label].colour, alpha=0.15, linewidth=0)
        for bot, level in task.curve_lines.items():
            axes.axhline(level, **fixed[bot])
        _label_curve_axes(axes, task)

    lines = [Line2D([], [], **look.line) for look in looks.values()]
    lines += [Line2D([], [], **line) for line in fixed.values()]
    labels = [*(look.label for look in looks.values()), *fixed]
    columns = max(2, 100 // (max(map(len, labels), default=0) + 8))
    for text in figure.legend(lines, labels, loc="outside lower center", ncols=columns, frameon=False).get_texts():
        text.set_parse_math(False)
    return figure


def overall(results: Results) -> Figure | None:
    """Probabilities of improvement, and the interquartile means if there is an overall score.

    The user's own algorithm comes first in its pairs, and otherwise the better one does.
    """
    looks = looks_in(results)
    rows = []
    for pair in results.probability_of_improvement:
        first, second = looks[pair.algorithm], looks[pair.over]
        if (first.own, pair.value, pair.over) > (second.own, 1 - pair.value, pair.algorithm):
            rows.append((f"{first.label} over {second.label}", pair, first))
    rows.sort(key=lambda row: (not row[2].own, row[2].label, -row[1].value))
    means = results.interquartile_mean if results.has_overall_score else {}
    if not (rows or means):
        return None

    figure = Figure(figsize=(_WIDTH, 1.3 + 0.3 * max(len(means), len(rows))), layout="constrained")
    panels = iter(figure.subplots(1, bool(means) + bool(rows), squeeze=False)[0])
    if means:
        ranked = sorted(means, key=lambda label: -means[label].value)
        axes = next(panels)
        _draw_intervals(axes, [(looks[label].label, means[label], looks[label]) for label in ranked])
        axes.set(title="Interquartile mean", xlabel="Score: 0 is random, and 1 the best reference")
    if rows:
        axes = next(panels)
        _draw_intervals(axes, rows)
        axes.set(
            title="Probability of improvement", xlabel="How often a run of the first is better", xlim=(-0.02, 1.02)
        )
        axes.axvline(0.5, color="grey", linestyle="--", linewidth=1)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def cross_play(results: Results) -> Figure:
    looks = looks_in(results)
    most = max(3, *(len(task.algorithms) for task in results.tasks.values()))
    across = max(1, min(_MAX_PANELS_ACROSS, _MAX_CELLS_ACROSS // most))
    figure, panels = _panel_for_each_task(results.tasks, 1.2 + 0.55 * most, across)
    for axes, task in zip(panels, results.tasks.values(), strict=True):
        labels = list(task.algorithms)
        means, margins = np.full((2, len(labels), len(labels)), np.nan)
        for row, column in np.ndindex(means.shape):
            if cell := task.algorithms[labels[row]].cross_play.get(labels[column]):
                means[row, column] = cell.value
                margins[row, column] = cell.interval[1] - cell.value if cell.interval else np.nan
        if labels:
            draw_matrix(axes, [looks[label].label for label in labels], means, margins)
            for ticks in (axes.get_xticklabels(), axes.get_yticklabels()):
                _embolden(ticks, [looks[label] for label in labels])
    return figure


def _fixed_lines(results: Results) -> dict[str, dict[str, Any]]:
    """How the level of each fixed bot is drawn, by its name."""
    bots = dict.fromkeys(bot for task in results.tasks.values() for bot in task.curve_lines)
    colours = itertools.cycle(_CHAMPION_COLOURS)
    return {
        bot: _RANDOM_LINE if bot == RANDOM else {"color": next(colours), "linestyle": "-.", "linewidth": 1.4}
        for bot in bots
    }


def _label_curve_axes(axes: Axes, task: TaskResults) -> None:
    in_steps = "steps" in task.budget
    axes.set_xlabel("Decisions" if in_steps else "CPU seconds")
    axes.xaxis.set_major_formatter(EngFormatter() if in_steps else "{x:g}")
    if task.curve_of == "reward":
        axes.set_ylabel(f"Reward against {task.curve_against}", parse_math=False)
    else:
        axes.set(ylabel=task.curve_of.capitalize(), yscale="log")
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        axes.yaxis.set_major_formatter("{x:g}")
    # With few seeds a band can be far wider than the curves, which would flatten them.
    values = [point.value for algorithm in task.algorithms.values() for point in algorithm.curve]
    values += task.curve_lines.values()
    if values and task.curve_of != "reward":
        axes.set_ylim(max(1e-6, min(values)) / 1.6, max(1e-6, *values) * 1.6)
    elif values:
        margin = 0.15 * max(np.ptp(values), 0.1)
        axes.set_ylim(min(values) - margin, max(values) + margin)
    _tidy(axes)


def _panel_for_each_task(tasks: Any, height: float, max_across: int) -> tuple[Figure, list[Axes]]:
    across = max(1, min(len(tasks), max_across))
    down = max(1, -(-len(tasks) // across))
    figure = Figure(figsize=(_WIDTH, height * down + 0.5), layout="constrained")
    panels = [figure.add_subplot(down, across, index + 1) for index in range(len(tasks))]
    for axes, label in zip(panels, tasks, strict=True):
        axes.set_title(label, parse_math=False)
    return figure, panels


def _draw_intervals(axes: Axes, rows: Sequence[tuple[str, Estimate, Look]]) -> None:
    for place, (_, estimate, look) in enumerate(rows):
        if estimate.interval:
            axes.plot(estimate.interval, [place] * 2, color=look.colour, alpha=0.4, linewidth=10, solid_capstyle="butt")
        axes.plot(estimate.value, place, color=look.colour, marker="|", markersize=16, markeredgewidth=2.5)
    axes.set_yticks(range(len(rows)), [label for label, _, _ in rows], parse_math=False)
    _embolden(axes.get_yticklabels(), [look for _, _, look in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    _tidy(axes)


def _embolden(ticks: Sequence[Any], looks: Sequence[Look]) -> None:
    for tick, look in zip(ticks, looks, strict=True):
        tick.set_fontweight("bold" if look.own else "normal")


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
