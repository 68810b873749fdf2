"""Filling the disk under a run and under a benchmark."""

import resource
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tools.release.failing import require
from tools.release.soak.command import Command
from tools.release.soak.work import RUNS, Work, updates_saved

from baraha_training.run import folder as run_folder


class Disk:
    """A small file system of its own. Where none may be mounted, a limit on the size of a process's files stands in."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder, self._filler = folder, folder / "filler"
        mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", str(folder)]
        self.is_real = subprocess.run(mount, capture_output=True).returncode == 0

    def fill(self, command: Command, room: int = 0) -> str:
        """Leave that many bytes, wait for the command to give up, and make room again. Returns its line of error."""
        if not self.is_real:
            resource.prlimit(command.process.pid, resource.RLIMIT_FSIZE, (room, room))
            return command.refusal("File too large")
        command.wait_for(lambda: self._take_all_but(room))  # Each file that is replaced gives some back.
        error = command.refusal("No space left on device")
        self._filler.unlink()
        return error

    def remove(self) -> None:
        if self.is_real:
            subprocess.run(["umount", "--lazy", str(self.folder)], check=True)

    def _take_all_but(self, room: int) -> None:
        with suppress(OSError), self._filler.open("ab") as file:
            file.write(bytes(max(0, shutil.disk_usage(self.folder).free - room)))


def fill_the_disk(work: Work) -> Iterator[str]:
    disk = Disk(work.folder / "disk")
    try:
        yield "on a tmpfs of 16 MB" if disk.is_real else "no tmpfs may be mounted, so RLIMIT_FSIZE stands in"
        for error in (*_under_a_run(work, disk), _under_a_benchmark(work, disk)):
            yield error.replace(f"{disk.folder}/", "")
        yield "with room again, the run and the benchmark ended as the unbroken ones did"
    finally:
        disk.remove()


def _under_a_run(work: Work, disk: Disk) -> Iterator[str]:
    run, out = RUNS[0], disk.folder / "run"
    checkpoint = out / run_folder.CHECKPOINT

    command = work.train(run, out)
    command.wait_for(lambda: updates_saved(out) >= 5)
    yield disk.fill(command)
    require(run_folder.load_checkpoint(out).progress.updates >= 5, "the checkpoint was lost")

    before = checkpoint.read_bytes()
    yield (error := disk.fill(work.train(run, out), room=len(before) // 2))
    require(run_folder.CHECKPOINT in error and checkpoint.read_bytes() == before, "half a save spoilt the last one")

    # With no save due, the log is the first to meet the full disk.
    logs = len(list((out / run_folder.LOGS).iterdir()))
    command = work.train(run, out, save_every_update=False)
    command.wait_for(lambda: len(list((out / run_folder.LOGS).iterdir())) > logs)
    yield (error := disk.fill(command))
    require(run_folder.LOGS in error, f"the log did not meet the full disk: {error}")

    work.train(run, out).end(0)
    work.require_run_as_unbroken(run, out)


def _under_a_benchmark(work: Work, disk: Disk) -> str:
    out = disk.folder / "benchmark"
    command = work.benchmark(out)
    command.wait_for(lambda: any(out.glob(f"runs/*/{run_folder.RECORD}")))
    error = disk.fill(command)
    work.benchmark(out).end(0)
    work.require_benchmark_as_unbroken(out)
    return error
