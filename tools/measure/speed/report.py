"""From results to the marked sections of docs/speed.md."""

import json
import re
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tools.measure.speed import charts
from tools.measure.speed.comparisons import GAMES, GROUPS
from tools.measure.speed.exact import PEER
from tools.measure.speed.loops import PLAYERS, in_short

_MOST_TIMES_THE_PEER = 10
_SECTION = re.compile(r"(<!-- measured: (\w+) -->\n).*?(<!-- end of measured -->)", re.DOTALL)


def write_report(results: dict[str, Any], folder: Path, docs: Path) -> None:
    """Rewrite the page and its charts, and print its sections."""
    samples = json.loads((folder / "training_memory.json").read_text(encoding="utf-8"))["samples"]
    sections = {
        "ratios": ratio_table(results),
        "machine": _machine(results["machine"]),
        "environments": _environments(results),
        "goal": _goal(results["goal"]),
        "exact": _exact(results["exact"]),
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


def shortfalls(results: dict[str, Any]) -> list[str]:
    """A line for each ratio that is below its target."""
    lines = []
    for name, group in GROUPS.items():
        for ratio in group.ratios:
            ours, beside = results[name][ratio.ours], results[name][ratio.beside]
            if (times := ours["rate"] / beside["rate"]) < (ratio.at_least or 0):
                lines.append(f"{ours['label']}: {times:.2f} x {beside['label']}, not {ratio.at_least:g} x")
    if (times := results["exact"]["1234-large"]["seconds"] / results["exact"][PEER]["seconds"]) > _MOST_TIMES_THE_PEER:
        lines.append(f"1234-large takes {times:.1f} times as long as {PEER}, not {_MOST_TIMES_THE_PEER}")
    return lines


def ratio_table(results: dict[str, Any]) -> str:
    rows = []
    for name, group in GROUPS.items():
        for ratio in group.ratios:
            ours, beside = results[name][ratio.ours], results[name][ratio.beside]
            laps = [mine / theirs for mine, theirs in zip(ours["rates"], beside["rates"], strict=True)]
            times = ours["rate"] / beside["rate"]
            sides = [cell for side in (ours, beside) for cell in (side["label"], in_short(side["rate"]))]
            rows.append([*sides, f"**{in_short(times)} x**", f"{in_short(min(laps))} to {in_short(max(laps))}"])
    return _table(["Baraha", "Steps/s", "Beside", "Steps/s", "Ratio", "Lap by lap"], rows)


def _environments(results: dict[str, Any]) -> str:
    rows = []
    for side in charts.environments(results):
        arguments, rate = side["arguments"], side["rate"]
        steps_a_beat = 1 if "vec_env" in side["label"] else PLAYERS
        beats = in_short(rate / steps_a_beat) if arguments.get("game") == "123pass" else ""
        rows.append([side["label"], f"{arguments.get('tables', 1):,}", side["observation_size"], in_short(rate), beats])
    return _table(["Environment", "Tables", "Observation values", "Steps/s", "Beats/s"], rows)


def _goal(goal: dict[str, Any]) -> str:
    rows = []
    for algo, label in (("ppo", "`ppo`"), ("sb3", "MaskablePPO")):
        last = goal[algo][-1]
        times = last["seconds"] / goal["ppo"][-1]["seconds"]
        rows.append(
            [label, f"{last['share']:.1%}", in_short(last["decisions"]), f"{last['seconds']:.1f}", f"{times:.1f} x"]
        )
    return _table(["Learner", "Wins", "Decisions", "Seconds", "Ratio"], rows)


def _exact(exact: dict[str, Any]) -> str:
    rows = []
    for game, found in exact.items():
        seconds, name = found["seconds"], f"OpenSpiel `{game}`" if game == PEER else f"`{game}`"
        figures = f"{seconds:.1f}", f"{seconds / exact[PEER]['seconds']:.2f} x", f"{found['bytes'] / 1e9:.2f} GB"
        rows.append([name, f"{found['decisions']:,}", *figures])
    return _table(["Game", "Decisions", "Seconds", "Ratio", "Peak memory"], rows)


def _scaling(scaling: dict[str, Any]) -> str:
    rows = []
    for game, found in scaling.items():
        last = found["points"][-1]
        sizes = found["table_bytes"], last["bytes"] / last["tables"]
        rows.append([GAMES[game], *(f"{size:,.0f} bytes" for size in sizes), in_short(last["rate"])])
    return _table(["Game", "A table's state", "With its arrays", f"Steps/s at {last['tables']:,} tables"], rows)


def _start_up(start_up: dict[str, Any]) -> str:
    rows = [
        [f'`baraha.{each["interface"]}("{each["game"]}")`', f"{each['warm']:.1f} s", f"{each['cold']:.1f} s"]
        for each in start_up["first_step"]
    ]
    return f"{_table(['First step of', 'Warm', 'Cold'], rows)}\n`baraha --help` answers in {start_up['help']:.2f} s.\n"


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


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]]) + "\n"
