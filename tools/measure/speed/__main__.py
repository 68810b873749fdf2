"""Measure Baraha beside its peers, and write the tables and charts of docs/results/speed.md.

Parts that are not named keep their last results. The exit status is 1 if a ratio that was measured is below its guard.
"""

import argparse
import functools
import json
import platform
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tools.measure.speed import costs
from tools.measure.speed.branching import branching
from tools.measure.speed.comparisons import GROUPS
from tools.measure.speed.exact import exact
from tools.measure.speed.timing import compare, pinned_process
from tools.measure.speed.training import gpu_name, time_to_goal

FORMAT_VERSION = 2
ROOT = Path(__file__).parents[3]
# A child inherits its parent's peak memory, so `exact` comes before `goal` loads torch.
_OTHER_PARTS = {
    "exact": exact,
    "goal": time_to_goal,
    "scaling": costs.scaling,
    "start_up": costs.start_up,
    "branching": branching,
}
PARTS = [*GROUPS, *_OTHER_PARTS]
_PACKAGES = "numba numpy onnxruntime torch stable-baselines3 pettingzoo pgx jax open_spiel rlcard"


def measure(part: str) -> dict[str, Any]:
    if part not in GROUPS:
        return _OTHER_PARTS[part]()
    sides, _, rounds, seconds = GROUPS[part]
    return dict(zip(sides, compare(list(sides.values()), rounds, seconds), strict=True))


@functools.cache
def machine(with_gpu: bool) -> dict[str, Any]:
    import psutil
    from cpuinfo import get_cpu_info

    return {
        "processor": get_cpu_info().get("brand_raw", platform.machine()),
        "gpu": find_gpu() if with_gpu else None,
        "cores": psutil.cpu_count(),
        "system": platform.system(),
        "versions": {"Python": platform.python_version(), **{name: version(name) for name in _PACKAGES.split()}},
    }


@functools.cache
def find_gpu() -> str | None:
    with pinned_process(1) as process:  # Torch stays out of this process.
        return process.submit(gpu_name).result()


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m tools.measure.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; or report, to measure nothing")
    parser.add_argument("--results", type=Path, default=ROOT / "tools/measure/results", help="the figures' folder")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="the manual's folder")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*PARTS, "report"}:
        parser.error(f"unknown part {min(unknown)!r}; choose from {', '.join(PARTS)}")
    if "gpu" in arguments.parts and not find_gpu():
        parser.error("torch finds no CUDA GPU here")
    return arguments


def main() -> None:
    from tools.measure.speed.report import shortfalls, write_report

    arguments = read_arguments()
    wanted = arguments.parts or [part for part in PARTS if part != "gpu" or find_gpu()]
    parts = [part for part in PARTS if part in wanted]
    file = arguments.results / "speed.json"
    results = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {"version": FORMAT_VERSION}
    arguments.results.mkdir(parents=True, exist_ok=True)
    for part in parts:
        start = time.monotonic()
        results[part] = measure(part)
        results.setdefault("machines", {})[part] = machine(with_gpu=part == "gpu")
        file.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
        print(f"Measured {part} in {time.monotonic() - start:.0f} s", file=sys.stderr)
    write_report(results, arguments.results, arguments.docs)
    judged = {part: results[part] for part in parts} if parts else results
    raise SystemExit("\n".join(shortfalls(judged)) or 0)


if __name__ == "__main__":
    main()
