"""A benchmark's folder. Each run and score is saved as it ends, under its fingerprint, and nothing is ever deleted."""

import itertools
import json
import re
import shutil
from pathlib import Path
from typing import Any

from baraha.errors import BarahaError, warn
from baraha.files import check_format_version, write_atomically
from baraha_training.benchmark.fingerprints import content_hash
from baraha_training.benchmark.job import Job, Trained
from baraha_training.benchmark.match import Match
from baraha_training.benchmark.records import RunRow
from baraha_training.benchmark.work import Failed
from baraha_training.run.folder import BOT, RECORD

FORMAT_VERSION = 2  # Files of version 1 were named without regard to code, so no fingerprint finds them.
REPORT, RESULTS, EARLIER = "report.html", "results.json", "earlier"
_FAILURE, _MARK = "failure.txt", ".benchmark"
_OUR_NAMES = re.compile(r"(-seed\d+-[0-9a-f]{10,}|^[0-9a-f]{16,})$")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def refuse_if_foreign(self) -> None:
        """A project's own folder often has a `runs` too, so a benchmark's is told by the names in it."""
        runs = list(self.folder.glob("runs/*"))
        others = [path for path in self.folder.glob("[!.]*") if path.name != "runs"]
        has_ours = any(_OUR_NAMES.search(path.stem) for path in [*runs, *self.folder.glob("scores/*")])
        if (runs or others) and not (has_ours or (self.folder / _MARK).exists()):
            raise BarahaError(f"{self.folder} holds other files and no benchmark; choose a new or empty folder")

    def mark(self) -> None:
        """A report made wholly of baselines has no runs by which to tell its folder."""
        (self.folder / _MARK).touch()

    def place_of(self, work: Job | Match) -> str:
        """The folder, within the benchmark's, of a run's files or of a match's failure."""
        return f"runs/{work.folder_name}" if isinstance(work, Job) else f"scores/{work.fingerprint}"

    def save_failure(self, work: Job | Match, failure: Failed) -> None:
        text = f"{failure.error}\n\n{failure.details}"
        write_atomically(self.folder / self.place_of(work) / _FAILURE, text.encode(errors="replace"))

    def save_run(self, job: Job, trained: Trained) -> None:
        folder = self.folder / self.place_of(job)
        write_atomically(folder / BOT, trained.bot)
        # The record comes last, since it marks the run as finished.
        _write(folder / RECORD, trained.record | {"bot_sha256": content_hash(trained.bot)})
        (folder / _FAILURE).unlink(missing_ok=True)

    def run(self, job: Job) -> RunRow | None:
        """The job's finished run, if its files are whole."""
        place = self.place_of(job)
        bot = self.folder / place / BOT
        record = _read(self.folder / place / RECORD, "progress") if bot.is_file() else None
        if record is None:
            return None
        if record.get("bot_sha256") != content_hash(bot):
            set_aside(bot)
            return None
        labels = {"algorithm": job.algorithm, "task": job.task, "seed": job.seed, "folder": place}
        return RunRow.model_validate(record | labels)

    def bot_file(self, run: RunRow) -> bytes:
        return (self.folder / str(run.folder) / BOT).read_bytes()

    def save_score(self, match: Match, figures: dict[str, float]) -> None:
        _write(self.folder / f"{self.place_of(match)}.json", {"figures": figures})
        (self.folder / self.place_of(match) / _FAILURE).unlink(missing_ok=True)

    def score(self, match: Match) -> dict[str, float] | None:
        stored = _read(self.folder / f"{self.place_of(match)}.json", "figures")
        return stored and stored["figures"]

    def keep_as_earlier(self) -> None:
        """Copy the results and the report as they stand to earlier/N, before others take their place."""
        folders = (self.folder / EARLIER / str(number) for number in itertools.count(1))
        kept = next(folder for folder in folders if not folder.exists())
        kept.mkdir(parents=True)
        for name in (RESULTS, REPORT):
            if (self.folder / name).exists():
                shutil.copyfile(self.folder / name, kept / name)


def set_aside(path: Path) -> None:
    """Rename a damaged file, so that its work is done again."""
    names = (Path(f"{path}.damaged-{number}") for number in itertools.count(1))
    kept = next(name for name in names if not name.exists())
    path.rename(kept)
    warn(f"{path} is damaged, so its work is done again; it is kept as {kept.name}")


def _write(path: Path, values: dict[str, Any]) -> None:
    write_atomically(path, json.dumps({"version": FORMAT_VERSION, **values}, indent=2).encode() + b"\n")


def _read(path: Path, needed_key: str) -> dict[str, Any] | None:
    """None if the file is missing or damaged."""
    try:
        values = json.loads(path.read_bytes())
        version, _ = values["version"], values[needed_key]
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        set_aside(path)
        return None
    try:
        check_format_version(version, FORMAT_VERSION)
    except BarahaError as error:
        raise BarahaError(f"cannot read {path}: {error}") from None
    return values
