"""Is memory flat while training runs? Samples the resident memory of a run's first process, and of each other.

python tools/measure/training_memory.py              # trains a 1234 bot for ten minutes, and watches that
python tools/measure/training_memory.py --pid 4321   # watches a run that is already going, until it ends
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

FORMAT_VERSION = 2
SECONDS_BETWEEN_SAMPLES = 2
OUT = Path(__file__).parent / "results" / "training_memory.json"


def watch(pid: int, minutes: float) -> list[list[float]]:
    """Seconds since the process began, then its megabytes and its children's, until it ends or the time is up."""
    process, samples, deadline = psutil.Process(pid), [], time.monotonic() + 60 * minutes
    try:
        while time.monotonic() < deadline and process.status() != psutil.STATUS_ZOMBIE:
            sizes = [round(member.memory_info().rss / 1e6, 1) for member in [process, *process.children()]]
            samples.append([round(time.time() - process.create_time(), 1), *sizes])
            time.sleep(SECONDS_BETWEEN_SAMPLES)
    except psutil.NoSuchProcess:
        pass
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pid", type=int, help="watch this process instead of starting one")
    parser.add_argument("--minutes", type=float, default=10, help="how long to train or watch")
    parser.add_argument("--out", type=Path, default=OUT)
    args = parser.parse_args()
    if args.pid is None:
        with tempfile.TemporaryDirectory() as folder:
            command = ["-m", "baraha_app", "train", "1234", "--out", folder, "--minutes", str(args.minutes)]
            with subprocess.Popen([sys.executable, *command]) as run:
                samples = watch(run.pid, args.minutes)
            if run.returncode:
                raise SystemExit("training failed")
    elif psutil.pid_exists(args.pid):
        samples = watch(args.pid, args.minutes)
    else:
        parser.error(f"there is no process {args.pid}")
    args.out.parent.mkdir(parents=True, exist_ok=True)
    args.out.write_text(json.dumps({"version": FORMAT_VERSION, "samples": samples}) + "\n", encoding="utf-8")
    print(f"{len(samples)} samples are in {args.out}")


if __name__ == "__main__":
    main()
