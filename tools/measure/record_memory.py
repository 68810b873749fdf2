"""The peak memory of `baraha.record` for about one million decisions and about ten million, each in a fresh process."""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import baraha

BOTS = ["greedy", "random"]  # Quick bots run furthest ahead of the writer, which is the hard case for memory.
TRIAL_HANDS = 2000


def measure(game: str, hands: int, threads: int) -> tuple[int, float, int, int]:
    """The decisions, seconds, bytes in the file, and bytes of peak memory. Linux counts that in kibibytes."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        recording = baraha.record(game, BOTS, Path(folder, "hands.parquet"), hands=hands, threads=threads)
        seconds = time.perf_counter() - start
        peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return recording.decisions, seconds, recording.path.stat().st_size, peak


def in_fresh_process(game: str, hands: int, threads: int) -> tuple[int, float, int, int]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, game, hands, threads).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="1234")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()

    # This first run also compiles the rules, which takes memory of its own.
    decisions_in_a_hand = in_fresh_process(arguments.game, TRIAL_HANDS, 1)[0] / TRIAL_HANDS
    peaks = []
    for wanted in (1e6, 1e7):
        hands = round(wanted / decisions_in_a_hand)
        decisions, seconds, size, peak = in_fresh_process(arguments.game, hands, arguments.threads)
        print(f"{decisions:>11,} decisions: {seconds:5.1f} s, a file of {size / 1e6:.0f} MB, peak {peak / 1e6:.0f} MB")
        peaks.append(peak)
    raise SystemExit("Memory grew with the number of decisions" if peaks[1] > 1.1 * peaks[0] else 0)
