"""Runs on a Ray cluster. A recipe goes out and a bot comes back, so the machines need share no files."""

import importlib
import logging
import os
import socket
import sysconfig
from collections.abc import Generator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError

from baraha.engine.importing import names_an_object
from baraha.errors import BarahaError
from baraha_training.benchmark.job import Failed, Job, Trained, run_job

_SECONDS_TO_ANSWER = 5


def run_on_ray(jobs: Sequence[Job], address: str) -> Generator[tuple[Job, Trained | Failed]]:
    """Each job with its outcome, in the order that they end."""
    _check_reachable(address)
    modules = _own_modules(jobs)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        ray.init(address, runtime_env={"py_modules": modules} if modules else None, logging_level=logging.ERROR)
    except (OSError, RayError, RuntimeError, ValueError) as error:
        ray.shutdown()
        sending = f" and send it {', '.join(modules)}" if modules else ""
        cause = str(error).strip().rpartition("\n")[2]
        raise BarahaError(f"cannot join the Ray cluster at {address}{sending}: {cause}") from error
    try:
        # A run is tried once more if its process dies, since the fault may be the machine's.
        remote = ray.remote(num_cpus=1, max_retries=1)(run_job)
        running = {remote.remote(job): job for job in jobs}
        while running:
            [ended], _ = ray.wait(list(running))
            try:
                outcome = ray.get(ended)
            except RayError as error:
                outcome = Failed(f"Ray gave up on it: {type(error).__name__}", str(error))
            yield running.pop(ended), outcome
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if address.startswith("ray://") else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), _SECONDS_TO_ANSWER).close()
    except ValueError:
        raise BarahaError(f"a Ray address is HOST:PORT, ray://HOST:PORT or auto, not {address!r}") from None
    except OSError as error:
        raise BarahaError(f"no Ray cluster answers at {address} ({error.strerror or error})") from None


def _own_modules(jobs: Sequence[Job]) -> list[str]:
    """The files and package folders of the user's own algorithms and games, to be sent along unless installed."""
    specs = {job.recipe[key] for job in jobs for key in ("algo", "game") if names_an_object(job.recipe[key])}
    specs = {spec for spec in specs if not spec.startswith("__main__:")}  # Such a class travels with its job.
    paths = []
    for name in sorted({spec.partition(":")[0].partition(".")[0] for spec in specs} - {"baraha", "baraha_training"}):
        module = importlib.import_module(name)
        path = Path(next(iter(getattr(module, "__path__", [str(module.__file__)]))))
        if not path.is_relative_to(sysconfig.get_path("purelib")):
            paths.append(str(path))
    return paths
