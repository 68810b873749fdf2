"""Work on a Ray cluster. Code and bot files go out with it and results come back, so the machines share no files."""

import atexit
import functools
import io
import logging
import os
import shutil
import socket
import sys
import tempfile
import threading
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError

from baraha.errors import BarahaError
from baraha_training.benchmark.fingerprints import content_hash
from baraha_training.benchmark.work import Failed, W, Work, perform, pickled

MAX_CODE_BYTES = 100_000_000
_SECONDS_TO_ANSWER = 5
_RETRIES = 2  # of work whose process or machine dies, since the fault may not be its own
_JOINING = threading.Lock()
_pools_in_our_session: set["RayPool"] = set()  # The last to close leaves the cluster.


class RayPool:
    """The cluster at `address`, or the caller's own session of Ray. `size` limits how much is under way at once."""

    def __init__(self, address: str, size: int | None) -> None:
        self._address, self._size = address, size
        self._joined = False
        self._remote = ray.remote(_perform_with_code)
        self._running: dict[Any, Any] = {}
        self._code: dict[frozenset[Path], tuple[str, Any]] = {}
        if not ray.is_initialized():
            _check_reachable(address)
        elif address not in ("auto", joined := ray.get_runtime_context().gcs_address) and "://" not in address:
            raise BarahaError(f"this program has already joined Ray at {joined}; give ray='auto' to use that cluster")

    def choose_device(self, name: str) -> str:
        """Where runs train. Ray gives each one a GPU of its own, so no number can be asked for."""
        if name == "cpu":
            return name
        if name not in ("auto", "cuda"):
            raise BarahaError(f"on Ray the device is cpu, cuda or auto, not {name!r}")
        self._join()
        has_gpus = ray.cluster_resources().get("GPU", 0) > 0
        if name == "cuda" and not has_gpus:
            raise BarahaError(f"the Ray cluster at {self._address} has no GPU; try the device cpu")
        return "cuda" if has_gpus else "cpu"

    def run(self, works: Iterable[W]) -> Iterator[tuple[W, Any]]:
        for work in works:
            payload = pickled(work)
            if isinstance(payload, Failed):
                yield work, payload
                continue
            self._running[self._submit(work, payload)] = work
            if len(self._running) == self._size:
                yield self._next_to_end()
        while self._running:
            yield self._next_to_end()

    def close(self) -> None:
        for reference in self._running:
            ray.cancel(reference, force=True)
        self._code.clear()
        with _JOINING:
            if _pools_in_our_session == {self}:
                ray.shutdown()
            _pools_in_our_session.discard(self)

    def _join(self) -> None:
        with _JOINING:
            if self._joined:
                return
            is_ours = bool(_pools_in_our_session) or not ray.is_initialized()
            if not ray.is_initialized():
                _init(self._address)
            if is_ours:
                _pools_in_our_session.add(self)
            self._joined = True

    def _submit(self, work: Work, payload: bytes) -> Any:
        self._join()
        paths = work.source.to_send
        if paths not in self._code:
            archive = _zipped(paths)
            self._code[paths] = content_hash(archive), ray.put(archive)
        version, archive_reference = self._code[paths]
        remote = self._remote.options(
            num_cpus=1,
            num_gpus=int(work.device == "cuda"),
            max_retries=_RETRIES,
            # Ray keeps workers apart by their variables, so none that has imported other code is used again.
            runtime_env={"env_vars": {"BARAHA_CODE": version}} if paths else None,
        )
        return remote.remote(payload, work.source.modules, archive_reference)

    def _next_to_end(self) -> tuple[Any, Any]:
        [ended], _ = ray.wait(list(self._running))
        try:
            outcome = ray.get(ended)
        except RayError as error:
            outcome = Failed(f"Ray gave up on it: {type(error).__name__}", str(error))
        return self._running.pop(ended), outcome


def _init(address: str) -> None:
    quiet = "RAY_USAGE_STATS_ENABLED" not in os.environ
    if quiet:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        ray.init(address, logging_level=logging.ERROR)
    except (OSError, RayError, RuntimeError, ValueError) as error:
        ray.shutdown()
        raise BarahaError(f"cannot join the Ray cluster at {address}: {' '.join(str(error).split())}") from error
    finally:
        if quiet:
            del os.environ["RAY_USAGE_STATS_ENABLED"]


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


def _zipped(paths: Iterable[Path]) -> bytes:
    """The user's modules, and their packages with the data in them. Hidden files and compiled ones stay behind."""
    files = {}
    for path in paths:
        for file in path.rglob("*") if path.is_dir() else [path]:
            inside = file.relative_to(path.parent)
            if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in inside.parts):
                files[inside.as_posix()] = file
    if sum(file.stat().st_size for file in files.values()) > MAX_CODE_BYTES:
        what = ", ".join(sorted(map(str, paths)))
        limit = f"the limit of {MAX_CODE_BYTES // 10**6} MB"
        raise BarahaError(f"the code to send to the cluster is past {limit}: {what}; install it on every machine")
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, file in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), file.read_bytes())
    return stream.getvalue()


def _perform_with_code(payload: bytes, modules: Mapping[str, str], archive: bytes) -> Any:
    """In a worker of the cluster."""
    _install(archive)
    return perform(payload, modules)


@functools.cache
def _install(archive: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(archive)) as code:
        if code.namelist():
            folder = tempfile.mkdtemp(prefix="baraha-code-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            code.extractall(folder)
            sys.path.insert(0, folder)
