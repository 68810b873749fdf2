"""Training on several processes, with real ones: `python -m tools.release.distributed [local] [hosts]`.

`hosts` needs Linux, root and iproute2. It makes two hosts in network namespaces, each with a folder that the other
cannot see, and runs `torchrun` on both.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import torch
from tools.release.failing import CheckError, require

from baraha_checkpoints import shipped_bots
from baraha_training.run import folder as run_folder

TRAIN = ["train", "1234", "--out", "run", "--recipe", "recipe.toml", "--resume"]
RECIPE = """
steps = 400_000
curve_points = 1
curve_hands = 100
[settings]
network = "flat"
batch = 4096
minibatch = 1024
opponents = { self = 3, "rival.onnx" = 1 }
"""
ADDRESSES = ("10.231.0.1", "10.231.0.2")  # They exist only inside the two namespaces.
SECONDS_TO_WAIT = 240


class Started:
    """A command, with every process that it has been seen to start."""

    def __init__(self, line: list[str], folder: Path) -> None:
        self._output = tempfile.TemporaryFile("w+")  # noqa: SIM115 (it lasts as long as this does)
        self.process = psutil.Popen(line, cwd=folder, stdout=self._output, stderr=self._output, start_new_session=True)
        self.family = [self.process]

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + SECONDS_TO_WAIT
        while not condition():
            require(
                self.process.poll() is None and time.monotonic() < deadline, f"it never got there:\n{self.output()}"
            )
            time.sleep(0.05)
        self.family = [self.process, *self.process.children(recursive=True)]

    def wait_until_learning(self) -> None:
        self.wait_until(lambda: "decisions/s" in self.output())

    def end(self) -> int:
        """Its exit status. Nothing of it may be left."""
        status = self.process.wait(SECONDS_TO_WAIT)
        left = [one for one in psutil.wait_procs(self.family[1:], timeout=5)[1] if one.status() != psutil.STATUS_ZOMBIE]
        require(not left, f"{left} outlived the run")
        return status

    def output(self) -> str:
        return os.pread(self._output.fileno(), 10**6, 0).decode()

    def error(self) -> str:
        lines = [line for line in self.output().splitlines() if line.startswith("baraha: error:")]
        require(len(lines) == 1, f"there is not one line of error:\n{self.output()}")
        return lines[0]

    def kill(self) -> None:
        for process in self.family:
            with suppress(psutil.NoSuchProcess):
                process.kill()


class Check:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.started: list[Started] = []
        self.unbroken = self._new_folder("unbroken")
        require(self._train_locally(self.unbroken).end() == 0, self.started[-1].output())

    def local(self) -> Iterator[str]:
        folder = self._new_folder("local")
        for name, stop in (("is killed", signal.SIGKILL), ("hangs", signal.SIGSTOP)):
            run = self._train_locally(folder)
            run.wait_until_learning()
            listening = {one.laddr.ip for process in run.family for one in process.net_connections()}
            require(listening == {"127.0.0.1"}, f"it has sockets at {listening}")
            run.family[1].send_signal(stop)
            began = time.monotonic()
            require(run.end() == 2 and "Traceback" not in run.output(), run.output())
            yield f"a worker {name}: after {time.monotonic() - began:.0f} s, {run.error()}"

        run = self._train_locally(folder)
        run.wait_until_learning()
        run.process.kill()
        run.end()
        yield "rank 0 is killed: its worker ends too"

        run = self._train_locally(folder)
        run.wait_until_learning()
        os.killpg(run.process.pid, signal.SIGINT)  # As a terminal's Ctrl-C does.
        require(run.end() == 130 and "Traceback" not in run.output(), run.output())
        yield f"Ctrl-C: saved at {run_folder.load_checkpoint(folder / 'run').progress.decisions:,} decisions"

        require(self._train_locally(folder).end() == 0, self.started[-1].output())
        yield self._require_as_unbroken(folder)

    def hosts(self) -> Iterator[str]:
        first, second = self._new_folder("first"), self.folder / "second"
        second.mkdir()
        with _two_hosts() as names:

            def start(*more: str) -> list[Started]:
                return [
                    self._train_on_host(names[0], 0, first, second, more),
                    self._train_on_host(names[1], 1, second, first, more),
                ]

            runs = start("--algo", "sb3")
            require(all(run.end() for run in runs), "sb3 was not refused")
            yield f"sb3, on the second host: {runs[1].error()}"

            for name, host, stop in (("is killed", 1, signal.SIGKILL), ("hangs", 0, signal.SIGSTOP)):
                runs = start()
                runs[0].wait_until_learning()
                runs[1].wait_until(lambda: True)
                runs[host].family[-1].send_signal(stop)
                began = time.monotonic()
                require(runs[1 - host].end(), "the other host went on")
                yield f"rank {host} {name}: after {time.monotonic() - began:.0f} s, {runs[1 - host].error()}"
                runs[host].kill()

            runs = start()
            runs[0].wait_until_learning()
            runs[1].process.send_signal(signal.SIGINT)
            for run in runs:
                run.end()
            require("Stopped early and saved" in runs[0].output(), runs[0].output())
            yield f"Ctrl-C on host 1: saved at {run_folder.load_checkpoint(first / 'run').progress.decisions:,}"

            runs = start()
            require([run.end() for run in runs] == [0, 0], "\n".join(run.output() for run in runs))
        require(not list(second.iterdir()), "the second host wrote a file")
        yield self._require_as_unbroken(first)

    def _new_folder(self, name: str) -> Path:
        folder = self.folder / name
        folder.mkdir()
        (folder / "recipe.toml").write_text(RECIPE, encoding="utf-8")
        shutil.copy(shipped_bots("1234-v0")["champion-1"], folder / "rival.onnx")
        return folder

    def _train_locally(self, folder: Path) -> Started:
        self.started.append(Started([sys.executable, "-m", "baraha_app", *TRAIN, "--threads", "2"], folder))
        return self.started[-1]

    def _train_on_host(self, name: str, number: int, folder: Path, hidden: Path, more: tuple[str, ...]) -> Started:
        # `ip netns exec` gives the command its own mounts too, so an empty file system can cover the other's folder.
        host = ["ip", "netns", "exec", name, "sh", "-c", 'mount -t tmpfs tmpfs "$0" && exec "$@"', str(hidden)]
        group = f"--nnodes 2 --nproc-per-node 1 --node-rank {number} --master-addr {ADDRESSES[0]} --master-port 29500"
        torchrun = [sys.executable, "-m", "torch.distributed.run", *group.split()]
        self.started.append(Started([*host, *torchrun, "-m", "baraha_app", *TRAIN, *more], folder))
        return self.started[-1]

    def _require_as_unbroken(self, folder: Path) -> str:
        found, wanted = (run_folder.load_checkpoint(one / "run").state["network"] for one in (folder, self.unbroken))
        require(all(torch.equal(found[name], wanted[name]) for name in wanted), "the weights differ")
        return "resumed, it ends with exactly the weights of an unbroken run on two local processes"


@contextmanager
def _two_hosts() -> Iterator[list[str]]:
    """Two network namespaces that are joined by a cable, and reach nothing else."""

    def ip(line: str) -> None:
        subprocess.run(["ip", *line.split()], check=True)

    names = [f"baraha-{os.getpid()}-{number}" for number in range(2)]
    try:
        for name in names:
            ip(f"netns add {name}")
        ip(f"link add cable netns {names[0]} type veth peer name cable netns {names[1]}")
        for name, address in zip(names, ADDRESSES, strict=True):
            ip(f"-n {name} address add {address}/24 dev cable")
            ip(f"-n {name} link set cable up")
            ip(f"-n {name} link set lo up")
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.release.distributed", description=__doc__)
    parser.add_argument("parts", nargs="*", default=["local", "hosts"])
    parts = parser.parse_args().parts
    with tempfile.TemporaryDirectory() as folder:
        check = Check(Path(folder))
        try:
            for part in parts:
                for line in getattr(check, part)():
                    print(f"{part}: {line}", flush=True)
        except CheckError as error:
            sys.exit(f"FAILED: {error}")
        finally:
            for started in check.started:
                started.kill()


if __name__ == "__main__":
    main()
