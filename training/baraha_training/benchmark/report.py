"""A benchmark's report: one HTML page that needs no other file and runs no script."""

import base64
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from baraha.arena.heat_map import picture
from baraha_training.benchmark import figures
from baraha_training.benchmark.aggregates import RESAMPLES

_NOTHING = "-"


def render_report(results: dict[str, Any]) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["with_margin"] = _with_margin
    template = environment.from_string(Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8"))
    drawings = (figures.overall, figures.learning_curves, figures.cross_play)
    versions = {f"{name} {number}" for run in results["runs"] for name, number in run["versions"].items()}
    return template.render(
        **{key: results[key] for key in ("suite", "tasks", "failures", "runs")},
        about=in_words(results["suite"]),
        summary=summary_rows(results),
        pictures={draw.__name__: _as_address(draw(results)) for draw in drawings if results["runs"]},
        versions=sorted(versions),
        resamples=RESAMPLES,
    )


def in_words(suite: dict[str, Any]) -> str:
    counts = [(len(suite[f"{what}s"]), what) for what in ("algorithm", "task", "seed")]
    budget = f"{suite['steps']:,} decisions" if suite["steps"] else f"{suite['cpu_seconds']:g} CPU seconds"
    return ", ".join(f"{count} {what}{'s' * (count != 1)}" for count, what in counts) + f", {budget} a run"


def summary_rows(results: dict[str, Any]) -> list[list[str]]:
    """For each algorithm, best first: its name, then its interquartile mean over all tasks and on each."""
    overall, tasks = results["interquartile_mean"], results["tasks"].values()
    rows = []
    for name in sorted(results["suite"]["algorithms"], key=lambda name: -overall.get(name, {"value": -1e9})["value"]):
        on_tasks = [task["algorithms"].get(name, {}).get("interquartile_mean") for task in tasks]
        rows.append([name, *map(_with_interval, [overall.get(name), *on_tasks])])
    return rows


def _with_interval(figure: dict[str, Any] | None) -> str:
    if figure is None:
        return _NOTHING
    return f"{figure['value']:.2f}" + (" ({:.2f} to {:.2f})".format(*figure["interval"]) if figure["interval"] else "")


def _with_margin(figure: dict[str, Any]) -> str:
    margin = f" ± {figure['interval'][1] - figure['value']:.3f}" if figure["interval"] else ""
    return f"{figure['value']:+z.3f}{margin}"


def _as_address(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture(figure, "svg")).decode()
