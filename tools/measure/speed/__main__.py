"""Measure Baraha beside its peers, and write the tables and charts of docs/speed.md.

Parts that are not named keep their last results. The exit status is 1 if a ratio is below its target.
"""

import argparse
import json
import platform
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tools.measure.speed import costs
from tools.measure.speed.comparisons import GROUPS
from tools.measure.speed.exact import exact
from tools.measure.speed.timing import compare
from tools.measure.speed.training import time_to_goal

FORMAT_VERSION = 1
ROOT = Path(__file__).parents[3]
# A child inherits its parent's peak memory, so `exact` comes before `goal` loads torch.
_OTHER_PARTS = {"exact": exact, "goal": time_to_goal, "scaling": costs.scaling, "start_up": costs.start_up}
PARTS = [*GROUPS, *_OTHER_PARTS]
_PACKAGES = "numba numpy onnxruntime torch stable-baselines3 pettingzoo pgx jax open_spiel rlcard"


def measure(part: str) -> dict[str, Any]:
    if part not in GROUPS:
        return _OTHER_PARTS[part]()
    sides, _, rounds, seconds = GROUPS[part]
    return dict(zip(sides, compare(list(sides.values()), rounds, seconds), strict=True))


def machine() -> dict[str, Any]:
    import psutil
    from cpuinfo import get_cpu_info

    return {
        "processor": get_cpu_info().get("brand_raw", platform.machine()),
        "cores": psutil.cpu_count(),
        "system": platform.system(),
        "versions": {"Python": platform.python_version(), **{name: version(name) for name in _PACKAGES.split()}},
    }


def main() -> None:
    from tools.measure.speed.report import shortfalls, write_report

    parser = argparse.ArgumentParser("python -m tools.measure.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; or report, to measure nothing")
    parser.add_argument(
        "--results", type=Path, default=ROOT / "tools" / "measure" / "results", help="the figures' folder"
    )
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="the folder of speed.md")
    args = parser.parse_args()
    if unknown := set(args.parts) - {*PARTS, "report"}:
        parser.error(f"unknown part {min(unknown)!r}; choose from {', '.join(PARTS)}")
    file = args.results / "speed.json"
    results = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    if args.parts != ["report"] and results.get("machine") != (here := machine()):
        if results and args.parts:
            parser.error("the last results are from another machine or other versions, so measure every part")
        results = {"version": FORMAT_VERSION, "machine": here}
    args.results.mkdir(parents=True, exist_ok=True)
    for part in PARTS:
        if part in args.parts or not args.parts:
            start = time.monotonic()
            results[part] = measure(part)
            file.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
            print(f"Measured {part} in {time.monotonic() - start:.0f} s", file=sys.stderr)
    if missing := [part for part in PARTS if part not in results]:
        raise SystemExit(f"The page is written once every part has results. Still to measure: {' '.join(missing)}")
    write_report(results, args.results, args.docs)
    raise SystemExit("\n".join(shortfalls(results)) or 0)


if __name__ == "__main__":
    main()
