"""From results to the marked sections of docs/results/speed.md."""

import json
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tools.measure.speed import charts
from tools.measure.speed.branching import too_costly
from tools.measure.speed.comparisons import GAMES, GROUPS, Ratio
from tools.measure.speed.exact import PEER
from tools.measure.speed.loops import PLAYERS, in_short

_MOST_TIMES_THE_PEER = 10
_SECTION = re.compile(
    r"(?P<start><!-- measured: (?P<name>\w+) -->\n)(?P<text>.*?)(?P<end><!-- end of measured -->)", re.DOTALL
)


def write_report(results: dict[str, Any], folder: Path, docs: Path) -> None:
    """Rewrite the page and its charts, and print its sections. A part with no results keeps what the page has."""
    images = docs / "images"
    sections = {"ratios": ratio_table(results), "machine": _machines(results["machines"])}
    tables = {"goal": _goal, "exact": _exact, "scaling": _scaling, "start_up": _start_up, "branching": _branching}
    sections |= {part: table(results[part]) for part, table in tables.items() if part in results}
    if all(part in results for part in charts.ENVIRONMENT_PARTS):
        sections["environments"] = _environments(results)
        charts.draw_environments(results, images / "speed.png")
    if "scaling" in results:
        charts.draw_scaling(results["scaling"], images / "speed-scaling.png")
    if (memory_file := folder / "training_memory.json").exists():
        samples = json.loads(memory_file.read_text(encoding="utf-8"))["samples"]
        sections["training_memory"] = _training_memory(samples)
        charts.draw_training_memory(samples, images / "speed-training-memory.png")

    def rewritten(found: re.Match[str]) -> str:
        return found["start"] + sections.get(found["name"], found["text"]) + found["end"]

    page = docs / "results" / "speed.md"
    page.write_text(_SECTION.sub(rewritten, page.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
    print("\n".join(sections.values()))


def shortfalls(results: dict[str, Any]) -> list[str]:
    """A line for each ratio of these results that is below its guard."""
    lines = []
    for ratio, ours, beside in _ratios(results):
        times = ours["rate"] / beside["rate"]
        if ratio.at_least and times < ratio.at_least:
            lines.append(f"{ours['label']}: {times:.2f} x {beside['label']}, not {ratio.at_least:g} x")
    if "exact" in results:
        times = results["exact"]["1234-large"]["seconds"] / results["exact"][PEER]["seconds"]
        if times > _MOST_TIMES_THE_PEER:
            lines.append(f"1234-large takes {times:.1f} times as long as {PEER}, not {_MOST_TIMES_THE_PEER}")
    lines += too_costly(results.get("branching", {}))
    return lines


def ratio_table(results: dict[str, Any]) -> str:
    rows = []
    for _, ours, beside in _ratios(results):
        laps = [mine / theirs for mine, theirs in zip(ours["rates"], beside["rates"], strict=True)]
        times = ours["rate"] / beside["rate"]
        sides = [ours["label"], in_short(ours["rate"]), beside["label"], in_short(beside["rate"])]
        rows.append([*sides, f"**{in_short(times)} x**", f"{in_short(min(laps))} to {in_short(max(laps))}"])
    return _table(["Baraha", "Steps/s", "Beside", "Steps/s", "Ratio", "Lap by lap"], rows)


def _ratios(results: dict[str, Any]) -> Iterator[tuple[Ratio, dict[str, Any], dict[str, Any]]]:
    """Each ratio that has results, with those of our side and of the side beside it."""
    for name, group in GROUPS.items():
        if name in results:
            for ratio in group.ratios:
                yield ratio, results[name][ratio.ours], results[name][ratio.beside]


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


def _branching(branching: dict[str, Any]) -> str:
    rows = []
    for game, by_count in branching.items():
        for count, times in by_count.items():
            costs = [f"{times[name] / times['step']:.1f} steps" for name in ("take", "redealt")]
            rows.append([GAMES[game], f"{int(count):,}", f"{times['step']:.0f} ns", *costs])
    return _table(["Game", "Tables", "A step of one table", "`take`", "`redealt`"], rows)


def _start_up(start_up: dict[str, Any]) -> str:
    rows = [
        [f'`baraha.{start["interface"]}("{start["game"]}")`', f"{start['warm']:.1f} s", f"{start['cold']:.1f} s"]
        for start in start_up["first_step"]
    ]
    return f"{_table(['First step of', 'Warm', 'Cold'], rows)}\n`baraha --help` answers in {start_up['help']:.2f} s.\n"


def _training_memory(samples: Sequence[Sequence[float]]) -> str:
    """A sample is its seconds, and then the megabytes of each process. The first fifth is left out as start-up."""
    processes = max(map(len, samples)) - 1
    steady = [sample for sample in samples[len(samples) // 5 :] if len(sample) == 1 + processes]
    quarter = len(steady) // 4
    rows = []
    for rank, sizes in enumerate(list(zip(*steady, strict=True))[1:]):
        figures = statistics.median(sizes[:quarter]), statistics.median(sizes[-quarter:]), max(sizes)
        rows.append([f"Rank {rank}", *(f"{size:,.0f} MB" for size in figures)])
    starts = steady[0][0] / 60, steady[-quarter][0] / 60
    return _table(["Process", *(f"Median from minute {start:.0f}" for start in starts), "Most"], rows)


def _machines(machines: dict[str, Any]) -> str:
    """Where the parts were measured. They are named only if that was not all in one place."""
    parts_by_machine: dict[str, list[str]] = {}
    for part, machine in machines.items():
        gpu = f" and one {machine['gpu']}" if machine["gpu"] else ""
        versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
        where = f"{machine['cores']} cores of {machine['processor']}{gpu} under {machine['system']}, with {versions}"
        parts_by_machine.setdefault(where, []).append(f"`{part}`")
    if len(parts_by_machine) == 1:
        return f"Measured on {next(iter(parts_by_machine))}.\n"
    return "".join(f"- {', '.join(parts)}: measured on {where}.\n" for where, parts in parts_by_machine.items())


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]]) + "\n"
