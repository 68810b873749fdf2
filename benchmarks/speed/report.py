"""From results to the marked sections of docs/speed.md."""

import json
import re
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.speed import charts
from benchmarks.speed.comparisons import GAMES, GROUPS
from benchmarks.speed.loops import PLAYERS, in_short

MISSED = "**missed**"
MOST_SECONDS = {"cold": 10, "warm": 1.5, "help": 0.3}
MOST_TABLE_BYTES = {"1234": 256, "123pass": 1024}
_SECTION = re.compile(r"(<!-- measured: (\w+) -->\n).*?(<!-- end of measured -->)", re.DOTALL)


def write_report(results: dict[str, Any], folder: Path, docs: Path) -> bool:
    """Rewrite the page and its charts, print its sections, and return whether every target was met."""
    samples = json.loads((folder / "training_memory.json").read_text(encoding="utf-8"))["samples"]
    sections = {
        "ratios": ratio_table(results),
        "machine": _machine(results["machine"]),
        "environments": _environments(results),
        "scaling": _scaling(results["scaling"]),
        "start_up": _start_up(results["start_up"]),
        "training_memory": _training_memory(samples),
    }
    page = docs / "speed.md"
    text = _SECTION.sub(lambda found: found[1] + sections[found[2]] + found[3], page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8", newline="\n")
    charts.draw_environments(results, docs / "images" / "speed.png")
    charts.draw_scaling(results["scaling"], docs / "images" / "speed-scaling.png")
    charts.draw_training_memory(samples, docs / "images" / "speed-training-memory.png")
    print("\n".join(sections.values()))
    return not any(MISSED in section for section in sections.values())


def ratio_table(results: dict[str, Any]) -> str:
    rows = []
    for name, group in GROUPS.items():
        for ratio in group.ratios:
            ours, beside = results[name][ratio.ours], results[name][ratio.beside]
            laps = [mine / theirs for mine, theirs in zip(ours["rates"], beside["rates"], strict=True)]
            times = ours["rate"] / beside["rate"]
            target = "" if ratio.at_least is None else _target(f"{ratio.at_least:g} x", times >= ratio.at_least)
            sides = [cell for side in (ours, beside) for cell in (side["label"], in_short(side["rate"]))]
            rows.append([*sides, f"**{in_short(times)} x**", f"{in_short(min(laps))} to {in_short(max(laps))}", target])
    return _table(["Baraha", "Steps/s", "Beside", "Steps/s", "Ratio", "Lap by lap", "Target"], rows)


def _environments(results: dict[str, Any]) -> str:
    rows = []
    for side in charts.environments(results):
        arguments, rate = side["arguments"], side["rate"]
        steps_a_beat = 1 if "vec_env" in side["label"] else PLAYERS
        beats = in_short(rate / steps_a_beat) if arguments.get("game") == "123pass" else ""
        rows.append([side["label"], f"{arguments.get('tables', 1):,}", side["observation_size"], in_short(rate), beats])
    return _table(["Environment", "Tables", "Observation values", "Steps/s", "Beats/s"], rows)


def _scaling(scaling: dict[str, Any]) -> str:
    rows = []
    for game, found in scaling.items():
        state, most, last = found["table_bytes"], MOST_TABLE_BYTES[game], found["points"][-1]
        each = f"{last['bytes'] / last['tables']:,.0f} bytes"
        rows.append(
            [GAMES[game], f"{state:,} bytes", _target(f"{most:,}", state <= most), each, in_short(last["rate"])]
        )
    return _table(
        ["Game", "A table's state", "Limit", "With its arrays", f"Steps/s at {last['tables']:,} tables"], rows
    )


def _start_up(start_up: dict[str, Any]) -> str:
    def cell(seconds: float, kind: str) -> str:
        return _target(f"{seconds:.2f} s", seconds <= MOST_SECONDS[kind])

    rows = [
        [f'`baraha.{each["interface"]}("{each["game"]}")`', cell(each["warm"], "warm"), cell(each["cold"], "cold")]
        for each in start_up["first_step"]
    ]
    table = _table(
        ["First step of", *(f"{kind.title()} (limit {MOST_SECONDS[kind]} s)" for kind in ("warm", "cold"))], rows
    )
    return f"{table}\n`baraha --help` answers in {cell(start_up['help'], 'help')} (limit {MOST_SECONDS['help']} s).\n"


def _training_memory(samples: Sequence[Sequence[float]]) -> str:
    quarter = len(samples) // 4
    first, last = (statistics.median(size for _, size in part) for part in (samples[:quarter], samples[-quarter:]))
    return (
        f"From minute {samples[0][0] / 60:.0f} to minute {samples[-1][0] / 60:.0f} of the run, the median was "
        f"{first:,.0f} MB in the first quarter of the samples and {last:,.0f} MB in the last.\n"
        f"The most was {max(size for _, size in samples):,.0f} MB.\n"
    )


def _machine(machine: dict[str, Any]) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    return (
        f"Measured on {machine['cores']} cores of {machine['processor']} under {machine['system']}, with {versions}.\n"
    )


def _target(text: str, met: bool) -> str:
    return text if met else f"{text}, {MISSED}"


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]]) + "\n"
