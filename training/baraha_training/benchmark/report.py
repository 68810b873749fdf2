"""A benchmark's report: one HTML page that needs no other file and runs no script."""

import base64
from pathlib import Path

import jinja2

from baraha.arena.heat_map import picture
from baraha_training.benchmark import figures, tables
from baraha_training.benchmark.aggregates import ENOUGH_SEEDS, RESAMPLES, Estimate
from baraha_training.benchmark.results import Results
from baraha_training.benchmark.store import REPORT

_TEMPLATE = Path(__file__).with_name("report.html.jinja")


def pictures_and_page(results: Results) -> dict[str, bytes]:
    """The report, and its learning curves for a paper, by file name."""
    curves = figures.learning_curves(results)
    files = {f"curves.{kind}": picture(curves, kind) for kind in ("svg", "pdf")}
    drawn = {"curves": files["curves.svg"]}
    if results.runs:
        drawn["cross_play"] = picture(figures.cross_play(results), "svg")
    if overall := figures.overall(results):
        drawn["overall"] = picture(overall, "svg")
    return files | {REPORT: page(results, drawn).encode(errors="replace")}


def page(results: Results, pictures: dict[str, bytes]) -> str:
    """`pictures` has the SVG of "curves", "cross_play" and, if there is one, "overall"."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["with_margin"] = _with_margin
    algorithms = [algorithm for task in results.tasks.values() for algorithm in task.algorithms.values()]
    return environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        results=results,
        tables=tables,
        looks=figures.looks_in(results),
        pictures={
            name: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}" for name, svg in pictures.items()
        },
        few_seeds=any(len(algorithm.seeds) < ENOUGH_SEEDS for algorithm in algorithms),
        versions=sorted({f"{name} {number}" for run in results.runs for name, number in run.versions.items()}),
        resamples=RESAMPLES,
    )


def _with_margin(estimate: Estimate | None) -> str:
    if estimate is None:
        return tables.NOTHING
    margin = f" ± {estimate.interval[1] - estimate.value:.3f}" if estimate.interval else ""
    return f"{estimate.value:+z.3f}{margin}"
