"""The folders that an arena writes in: checking them before any work, and beginning or resuming there."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

import filelock

from baraha.arena.journal import JOURNAL, Journal, Kept, Plan
from baraha.arena.replays import saved_hands
from baraha.arena.results import FILES, JSON, RESULTS_VERSION
from baraha.arguments import true_or_false
from baraha.errors import BarahaError
from baraha.files import check_folder, check_format_version, check_new_files, decode_text, user_path

_REPLACE = "overwrite (--overwrite)"
_LOCK = ".arena.lock"


class ArenaFolders:
    """`out` is for the results and the journal, and `replays` for the hands. Either may be None.

    Making one changes nothing on disk. It refuses folders that cannot be written in, and files that would be lost.

    Attributes:
        begun: The plan of the arena that is resumed, if there is one.
        kept: Its finished hands.
    """

    def __init__(self, out: object, replays: object, resume: bool, overwrite: bool) -> None:
        resume, self._overwrite = true_or_false("resume", resume), true_or_false("overwrite", overwrite)
        if resume and overwrite:
            raise BarahaError("resume continues an arena, and overwrite replaces it; give one of the two")
        if resume and out is None:
            raise BarahaError("resume needs out (--out), the folder of the arena to continue")
        self.out = None if out is None else user_path(out)  # type: ignore[arg-type]
        self.journal = None if self.out is None else Journal(self.out / JOURNAL)
        self.replays: Path | None = None
        self.begun: Plan | None = None
        self.kept = Kept()
        self._hands_reached = 0
        self._files_found = self._result_stamps()

        if self.out is not None:
            if resume:
                self._find_earlier_arena(self.out)
            self._check_out(self.out)
        if replays is not None:
            self.use_replays(user_path(replays))  # type: ignore[arg-type]

    def use_replays(self, folder: Path) -> None:
        check_folder(folder)
        if not (self._overwrite or self.begun) and saved_hands(folder):
            raise BarahaError(
                f"{folder} already holds an arena's replays; choose another folder, or replace them with {_REPLACE}"
            )
        self.replays = folder

    @property
    def replays_as_stored(self) -> str | None:
        """The folder of replays as a plan names it."""
        if self.replays is None or self.out is None:
            return None
        replays, out = self.replays.resolve(), self.out.resolve()
        return (replays.relative_to(out) if replays.is_relative_to(out) else replays).as_posix()

    @contextlib.contextmanager
    def in_use(self, plan: Plan, hands: int) -> Iterator[None]:
        """Begin or resume the arena, and keep any other out of its folder meanwhile."""
        with self._claimed(), self._journal_kept(plan, hands):
            yield

    @contextlib.contextmanager
    def _claimed(self) -> Iterator[None]:
        """Hold `out`. Two arenas there would pay for each hand twice, and mix one's replays with the other's scores."""
        if self.out is None:
            yield
            return
        in_use = BarahaError(f"another arena is using {self.out}; wait for it, or choose another folder")
        self.out.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.out / _LOCK)  # The system lets go of it if the process dies.
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise in_use from None
        try:
            if self._result_stamps() != self._files_found:  # Another has ended while this one loaded its bots.
                raise in_use
            yield
        finally:
            lock.release()
            with contextlib.suppress(OSError):
                (self.out / _LOCK).unlink()

    @contextlib.contextmanager
    def _journal_kept(self, plan: Plan, hands: int) -> Iterator[None]:
        """Afterwards the journal stays only if there are hands or replays to account for."""
        if self.begun is not None:
            self._check_resumable(self.begun, plan, hands)
        elif self._overwrite:
            # All of it goes at once, so that no old file can be taken for a part of the new arena.
            for path in [*self._result_files(), *self._saved_replays()]:
                path.unlink(missing_ok=True)
        if self.journal is None:
            yield
            return

        if not self.journal.path.exists():
            self.journal.begin(plan)
        try:
            yield
        except BarahaError as error:
            if not self.journal.has_hands():
                raise
            advice = f"the finished hands are kept in {self.out}, and resume (--resume) goes on from there"
            raise BarahaError(f"{error}; {advice}") from error.__cause__
        finally:
            if not (self.journal.has_hands() or self._saved_replays()):
                self.journal.path.unlink()

    def _find_earlier_arena(self, out: Path) -> None:
        if (out / JOURNAL).is_file():
            self.begun, self.kept = Journal(out / JOURNAL).read()
            self._hands_reached = 1 + max((hand for _, hand in self.kept.outcomes), default=-1)
        if (out / JSON).is_file():
            plan, hands = _read_result(out / JSON)
            self.begun = self.begun or plan
            self._hands_reached = max(self._hands_reached, hands)

    def _check_out(self, out: Path) -> None:
        may_replace = self._overwrite or self.begun is not None
        if (out / JOURNAL).is_file() and not (out / JSON).exists() and not may_replace:
            raise BarahaError(
                f"{out / JOURNAL} already exists, from an arena that was stopped; continue with resume (--resume), "
                f"begin again with {_REPLACE}, or choose another folder"
            )
        check_new_files(*self._result_files(), overwrite=may_replace)

    def _check_resumable(self, begun: Plan, plan: Plan, hands: int) -> None:
        difference = plan.difference_from(begun)
        if difference is None and hands < self._hands_reached:
            difference = f"it has come to hand {self._hands_reached:,}, and this one has only {hands:,}"
        if difference is not None:
            raise BarahaError(
                f"cannot resume the arena in {self.out}: {difference}; give the same, or choose another folder"
            )

    def _result_files(self) -> list[Path]:
        return [] if self.out is None else [self.out / name for name in (*FILES, JOURNAL)]

    def _result_stamps(self) -> dict[Path, tuple[int, int]]:
        """The size and the time of each of an arena's files that is there."""
        stamps = {}
        for path in self._result_files():
            with contextlib.suppress(OSError, ValueError):
                status = path.stat()
                stamps[path] = status.st_size, status.st_mtime_ns
        return stamps

    def _saved_replays(self) -> list[Path]:
        return [] if self.replays is None else saved_hands(self.replays)


def _read_result(path: Path) -> tuple[Plan, int]:
    """The plan and the hands of a finished arena, for one that left no journal: it had quick bots, and no replays."""
    try:
        result = json.loads(decode_text(path.read_bytes()))
        check_format_version(result["version"], RESULTS_VERSION)
        table = {key: result[key] for key in ("game", "players", "options", "seed")}
        identities = [bot.get("identity", bot["name"]) for bot in result["bots"]]
        plan = Plan(**table, bots=identities, cross_play="cross_play" in result, on_illegal=None, replays=None)
        return plan, int(result["hands"])
    except BarahaError as error:
        raise BarahaError(f"cannot read {path}: {error}") from None
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise BarahaError(f"cannot resume from {path}: it is not an arena's result ({error!r})") from None
