"""A benchmark on disk. Each run and each score is saved as it ends, under a name that follows what decided it."""

import hashlib
import itertools
import json
import re
from pathlib import Path
from typing import Any

from baraha.errors import BarahaError, warn
from baraha.files import write_atomically
from baraha_training.benchmark.job import Failed, Job, Trained
from baraha_training.run.folder import BOT, RECORD

FORMAT_VERSION = 1
_FAILURE, _MARK = "failure.txt", ".benchmark"
_DIGEST = re.compile(r"(-seed\d+-[0-9a-f]{10}|^[0-9a-f]{16,})$")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def holds_only_other_files(self) -> bool:
        """A project's own folder often has a `runs` too, so the benchmark's is told by the names in it."""
        runs = list(self.folder.glob("runs/*"))
        others = [path for path in self.folder.glob("[!.]*") if path.name != "runs"]
        ours = any(_DIGEST.search(path.stem) for path in [*runs, *self.folder.glob("scores/*")])
        return bool(runs or others) and not (ours or (self.folder / _MARK).exists())

    def mark(self) -> None:
        """A report made wholly of baselines has no runs by which to tell its folder."""
        (self.folder / _MARK).touch()

    def run_folder(self, job: Job) -> Path:
        return self.folder / "runs" / job.key

    def bot_path(self, job: Job) -> Path:
        return self.run_folder(job) / BOT

    def save_run(self, job: Job, outcome: Trained | Failed) -> None:
        folder = self.run_folder(job)
        if isinstance(outcome, Failed):
            write_atomically(folder / _FAILURE, (outcome.details or outcome.error + "\n").encode(errors="replace"))
            return
        write_atomically(folder / BOT, outcome.bot)
        _write(
            folder / RECORD, outcome.record | {"bot_sha256": hashlib.sha256(outcome.bot).hexdigest()}
        )  # Last, since it marks the run as finished.
        (folder / _FAILURE).unlink(missing_ok=True)

    def finished_run(self, job: Job) -> dict[str, Any] | None:
        bot = self.bot_path(job)
        record = _read(self.run_folder(job) / RECORD, "progress") if bot.is_file() else None
        if record and record.get("bot_sha256") not in (None, hashlib.sha256(bot.read_bytes()).hexdigest()):
            return _set_aside(bot)
        return record

    def save_score(self, key: str, score: dict[str, Any]) -> None:
        _write(self.folder / "scores" / f"{key}.json", score)

    def score(self, key: str) -> dict[str, Any] | None:
        return _read(self.folder / "scores" / f"{key}.json", "figures")


def _write(path: Path, values: dict[str, Any]) -> None:
    write_atomically(path, json.dumps({"version": FORMAT_VERSION, **values}, indent=2).encode() + b"\n")


def _read(path: Path, key: str) -> dict[str, Any] | None:
    """None if the file is missing or damaged, so that its work is done again."""
    try:
        values = json.loads(path.read_bytes())
        version, _ = int(values["version"]), values[key]
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        return _set_aside(path)
    if version > FORMAT_VERSION:
        raise BarahaError(f"{path} has format {version}, and this Baraha reads up to {FORMAT_VERSION}; upgrade")
    return values


def _set_aside(path: Path) -> Any:
    kept = next(each for number in itertools.count(1) if not (each := Path(f"{path}.damaged-{number}")).exists())
    path.rename(kept)
    warn(f"{path} is damaged, so its work is done again; it is kept as {kept.name}")
