import argparse
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from tools.release.failing import CheckError
from tools.release.soak import full_disk, kills, sharing, tables
from tools.release.soak.work import Work

PARTS = ("training", "benchmark", "disk", "sharing", "tables")


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.release.soak", description="See docs/results/reliability.md.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default, all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--training-kills", type=int, default=50, metavar="N")
    parser.add_argument("--benchmark-kills", type=int, default=10, metavar="N")
    parser.add_argument("--steps", type=int, default=10**9, metavar="N", help="for each game")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory(prefix="baraha-soak-") as folder, Work(Path(folder)) as work:
        checks = {
            "training": kills.kill_training(work, given.training_kills, Random(given.seed)),
            "benchmark": kills.kill_benchmark(work, given.benchmark_kills, Random(given.seed)),
            "disk": full_disk.fill_the_disk(work),
            "sharing": sharing.share_a_folder(work),
            "tables": tables.soak_tables(given.steps, given.seed),
        }
        for part in given.parts or PARTS:
            began = time.monotonic()
            try:
                for finding in checks[part]:
                    print(f"{part}: {finding}", flush=True)
            except CheckError as error:
                sys.exit(f"{part}: FAILED: {error}")
            print(f"{part}: passed in {time.monotonic() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
