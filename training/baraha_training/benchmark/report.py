"""A benchmark's report: one HTML page that needs no other file and runs no script."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from baraha.arena.heat_map import picture
from baraha.display import counted
from baraha_training.benchmark import figures
from baraha_training.benchmark.aggregates import ENOUGH_SEEDS, RESAMPLES

_NOTHING = "-"
RANKING_HEADINGS = ["Bot", "Value", "95% interval", "Clearly ahead of", "CPU seconds a run"]
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}
)


def render_report(results: dict[str, Any]) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["with_margin"] = _with_margin
    template = environment.from_string(Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8"))
    drawings = (figures.overall, figures.learning_curves, figures.cross_play)
    versions = {f"{name} {number}" for run in results["runs"] for name, number in run["versions"].items()}
    return template.render(
        **{key: results[key] for key in ("suite", "tasks", "failures", "runs", "tuning")},
        about=in_words(results["suite"]),
        terms={name: task_in_words(results["suite"], name) for name in results["tasks"]},
        summary=summary_rows(results),
        rankings={name: ranking_rows(task) for name, task in results["tasks"].items()},
        ranking_headings=RANKING_HEADINGS,
        few_seeds=fewest_seeds(results["suite"]) < ENOUGH_SEEDS,
        pictures={draw.__name__: _as_address(draw(results)) for draw in drawings if results["runs"]},
        versions=sorted(versions),
        resamples=RESAMPLES,
    )


def in_words(suite: dict[str, Any]) -> str:
    size = f"{counted(len(suite['algorithms']), 'algorithm')}, {counted(len(suite['tasks']), 'task')}"
    efforts = {_effort(suite, task) for task in suite["tasks"].values()}
    return f"{size}, {efforts.pop() if len(efforts) == 1 else 'with budgets and seeds by task'}"


def task_in_words(suite: dict[str, Any], name: str) -> str:
    task = suite["tasks"][name]
    seats = f" at {task['players']} seats" if task["players"] else ""
    return f"{task['game']}{seats}, {_effort(suite, task)}"


def fewest_seeds(suite: dict[str, Any]) -> int:
    return min(len(task["seeds"] or suite["seeds"]) for task in suite["tasks"].values())


def ranking_rows(task: dict[str, Any]) -> list[list[str]]:
    rows, style = [], ".4f" if task["measure"] == "exploitability" else "+z.3f"
    for row in task["ranking"]:
        interval = " to ".join(format(end, style) for end in row["interval"] or ()) or _NOTHING
        seconds = _NOTHING if row["fixed"] else f"{task['algorithms'][row['name']]['cpu_seconds']:,.0f}"
        name = row["name"] + " (fixed)" * row["fixed"]
        rows.append([name, format(row["value"], style), interval, ", ".join(row["beats"]) or _NOTHING, seconds])
    return rows


def for_papers(results: dict[str, Any]) -> dict[str, bytes]:
    """The rankings as a LaTeX table, and the learning curves, by file name."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    lines = [r"\begin{tabular}{lrrlr}", line(RANKING_HEADINGS)]
    for name, task in results["tasks"].items():
        heading = f"{name}: {task['title']}, {task['better']} is better".translate(_LATEX)
        lines += [r"\hline", rf"\multicolumn{{5}}{{l}}{{\textbf{{{heading}}}}} \\", *map(line, ranking_rows(task))]
    curves = {f"curves.{kind}": picture(figures.learning_curves(results), kind) for kind in ("pdf", "svg")}
    return {"ranking.tex": "\n".join([*lines, r"\end{tabular}", ""]).encode(errors="replace"), **curves}


def summary_rows(results: dict[str, Any]) -> list[list[str]]:
    """For each algorithm, best first: its name, then its interquartile mean over all tasks and on each."""
    overall, tasks = results["interquartile_mean"], results["tasks"].values()
    rows = []
    for name in sorted(results["suite"]["algorithms"], key=lambda name: -overall.get(name, {"value": -1e9})["value"]):
        on_tasks = [task["algorithms"].get(name, {}).get("interquartile_mean") for task in tasks]
        rows.append([name, *map(_with_interval, [overall.get(name), *on_tasks])])
    return rows


def _effort(suite: dict[str, Any], task: dict[str, Any]) -> str:
    steps = task["steps"] or suite["steps"]
    budget = f"{steps:,} decisions" if steps else f"{suite['cpu_seconds']:g} CPU seconds"
    return f"{counted(len(task['seeds'] or suite['seeds']), 'seed')}, {budget} a run"


def _with_interval(figure: dict[str, Any] | None) -> str:
    if figure is None:
        return _NOTHING
    return f"{figure['value']:.2f}" + (" ({:.2f} to {:.2f})".format(*figure["interval"]) if figure["interval"] else "")


def _with_margin(figure: dict[str, Any]) -> str:
    margin = f" ± {figure['interval'][1] - figure['value']:.3f}" if figure["interval"] else ""
    return f"{figure['value']:+z.3f}{margin}"


def _as_address(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture(figure, "svg")).decode()
