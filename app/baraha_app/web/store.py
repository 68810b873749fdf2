"""The matches that are kept, in one SQLite file in the data folder."""

import asyncio
import contextlib
import itertools
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import platformdirs

from baraha.display import note
from baraha.errors import BarahaError
from baraha.files import check_folder, check_format_version

FORMAT_VERSION = 1
FILE_NAME = "matches.sqlite3"
MOST_MATCHES = 10_000
MOST_MATCHES_A_BROWSER = 500

_APPLICATION_ID = int.from_bytes(b"BRHA")
_SCHEMA = f"""
BEGIN;
CREATE TABLE matches (id TEXT PRIMARY KEY, updated REAL NOT NULL, record TEXT NOT NULL);
CREATE TABLE members (
    match_id TEXT NOT NULL REFERENCES matches ON DELETE CASCADE,
    browser TEXT NOT NULL,
    PRIMARY KEY (match_id, browser)
);
CREATE INDEX members_by_browser ON members (browser);
CREATE TABLE hands (
    match_id TEXT NOT NULL REFERENCES matches ON DELETE CASCADE,
    number INTEGER NOT NULL,
    replay TEXT NOT NULL,
    PRIMARY KEY (match_id, number)
);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_COLUMNS = {"matches": 3, "members": 2, "hands": 3}  # of each table, in the order in which they can be filled
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_MOST_UNREADABLE_ROWS = 20_000  # one after another, before the rest of a damaged table is given up

T = TypeVar("T")


class StorageError(BarahaError):
    """The database could not be read or written. The message is for a player, and names no path."""


class Kept(NamedTuple):
    id: str
    updated: float  # seconds since 1970
    record: str  # a `MatchRecord` as JSON


class FinishedHand(NamedTuple):
    number: int
    replay: str  # as JSON


def usual_folder() -> Path:
    return platformdirs.user_data_path("baraha", appauthor=False)


class Store:
    """The database of one folder, which no other server may use meanwhile. A write is on the disk when it returns.

    Attributes:
        notice: What players should be told, if the database was found damaged.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self.notice: str | None = None
        check_folder(folder)
        try:
            # It holds the seeds of hands in play, so it is for this user's eyes alone.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connection = self._open_or_rescue()
        except (sqlite3.Error, OSError) as error:
            if _error_name(error).startswith("SQLITE_BUSY"):
                raise BarahaError(
                    f"another baraha serve is using {folder}; stop it, or give this one its own folder with --data"
                ) from None
            raise BarahaError(f"cannot keep matches in {self.path}: {error}") from None
        # One thread does all the work, so that waiting for the disk holds up no table.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="baraha-store")

    def close(self) -> None:
        self._thread.shutdown()
        self._connection.close()

    async def save(self, match_id: str, record: str, browsers: list[str], hand: FinishedHand | None = None) -> None:
        """Write a match, who is in it, and the hand that it has just finished: all of that or none."""

        def write(database: sqlite3.Connection) -> None:
            database.execute(
                "INSERT INTO matches VALUES (?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET updated = excluded.updated, record = excluded.record",
                (match_id, time.time(), record),
            )
            rows = database.execute("SELECT browser FROM members WHERE match_id = ?", (match_id,))
            members = {browser for (browser,) in rows}
            for browser in members - set(browsers):
                database.execute("DELETE FROM members WHERE match_id = ? AND browser = ?", (match_id, browser))
            for browser in set(browsers) - members:
                _require_room(database, browser)
                database.execute("INSERT INTO members VALUES (?, ?)", (match_id, browser))
            if hand:
                database.execute("INSERT OR REPLACE INTO hands VALUES (?, ?, ?)", (match_id, *hand))

        await self._transact(write)

    async def remove_member(self, match_id: str, browser: str) -> None:
        """Take a match off a browser's list. The match and its hands go when nobody has it on theirs."""

        def write(database: sqlite3.Connection) -> None:
            database.execute("DELETE FROM members WHERE match_id = ? AND browser = ?", (match_id, browser))
            database.execute(
                "DELETE FROM matches WHERE id = ? AND NOT EXISTS (SELECT 1 FROM members WHERE match_id = id)",
                (match_id,),
            )

        await self._transact(write)

    async def record(self, match_id: str) -> str | None:
        rows = await self._select("SELECT record FROM matches WHERE id = ?", match_id)
        return rows[0][0] if rows else None

    async def matches_of(self, browser: str) -> list[Kept]:
        """The latest first."""
        query = "SELECT id, updated, record FROM matches JOIN members ON id = match_id WHERE browser = ?"
        return [Kept(*row) for row in await self._select(f"{query} ORDER BY updated DESC", browser)]

    async def hands(self, match_id: str, first: int, last: int) -> list[FinishedHand]:
        query = "SELECT number, replay FROM hands WHERE match_id = ? AND number BETWEEN ? AND ? ORDER BY number"
        return [FinishedHand(*row) for row in await self._select(query, match_id, first, last)]

    async def _select(self, query: str, *values: object) -> list[Any]:
        return await self._transact(lambda database: database.execute(query, values).fetchall())

    async def _transact(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def run() -> T:
            try:
                with self._connection:
                    return work(self._connection)
            except sqlite3.Error as error:
                note(f"Cannot use {self.path}: {error}")
                raise StorageError(_for_players(error)) from None

        return await asyncio.get_running_loop().run_in_executor(self._thread, run)

    def _open_or_rescue(self) -> sqlite3.Connection:
        try:
            return _open(self.path)
        except sqlite3.DatabaseError as error:
            if not _error_name(error).startswith(_DAMAGED):
                raise
        # The new file is whole before the old one is moved, so a crash here costs nothing.
        names = (self.path.with_name(f"matches-damaged-{number}.sqlite3") for number in itertools.count(1))
        set_aside = next(name for name in names if not name.exists())
        fresh = self.path.with_name("matches-rescued.sqlite3")
        fresh.unlink(missing_ok=True)
        rescued = _copy_what_is_readable(self.path, fresh)
        for suffix in ("-wal", ""):
            with contextlib.suppress(FileNotFoundError):
                Path(f"{self.path}{suffix}").rename(f"{set_aside}{suffix}")
        fresh.rename(self.path)
        matches = f"{rescued} {'match' if rescued == 1 else 'matches'}"
        self.notice = f"The file of kept matches was damaged. {matches} could be rescued, perhaps without some hands."
        note(f"{self.notice} The damaged file is now {set_aside}.")
        return _open(self.path)


def _open(path: Path) -> sqlite3.Connection:
    if not path.exists():
        path.touch(mode=0o600)
    database = sqlite3.connect(path, timeout=0, check_same_thread=False)
    try:
        # The lock is held until the process ends, however it ends. That is what keeps a second server out.
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.executescript("BEGIN EXCLUSIVE; COMMIT;")
        is_new = database.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,)
        if not is_new:
            _check(database, path)
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;")
        if is_new:
            database.executescript(_SCHEMA)
    except BaseException:
        database.close()
        raise
    return database


def _check(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
        raise BarahaError(f"{path} is some other program's database; name another folder with --data")
    try:
        check_format_version(database.execute("PRAGMA user_version").fetchone()[0], FORMAT_VERSION)
    except BarahaError as error:
        raise BarahaError(f"cannot read the matches in {path}: {error}") from None
    if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        damage = sqlite3.DatabaseError("the integrity check failed")
        damage.sqlite_errorname = "SQLITE_CORRUPT"
        raise damage


def _copy_what_is_readable(damaged: Path, fresh: Path) -> int:
    """Make a new database of the rows that can still be read. Returns how many matches it has."""
    with contextlib.closing(sqlite3.connect(damaged)) as old, contextlib.closing(_open(fresh)) as new:
        old.execute("PRAGMA writable_schema = ON")  # Otherwise nothing is read from a file that was cut short.
        with new:
            for table, columns in _COLUMNS.items():
                for row in _readable_rows(old, table):
                    with contextlib.suppress(sqlite3.IntegrityError):  # Its match is lost.
                        new.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * columns)})", row)
            # Who is in a match is also in its record, in case the damage is to that table.
            new.execute(
                "INSERT OR IGNORE INTO members SELECT matches.id, json_extract(value, '$.person.browser') "
                "FROM matches, json_each(CASE WHEN json_valid(record) THEN record END, '$.seats') "
                "WHERE json_extract(value, '$.person.browser') != ''"
            )
        return new.execute("SELECT count(*) FROM matches").fetchone()[0]


def _readable_rows(database: sqlite3.Connection, table: str) -> Iterator[tuple[Any, ...]]:
    """One query for each row, since a query ends at the first bad page that it meets."""
    try:
        database.execute(f"SELECT * FROM {table} LIMIT 0")
    except sqlite3.DatabaseError:  # Not even the list of tables is left.
        return
    next_id, failures = 1, 0
    while failures < _MOST_UNREADABLE_ROWS:
        try:
            row = database.execute(f"SELECT rowid, * FROM {table} WHERE rowid >= ? LIMIT 1", (next_id,)).fetchone()
        except sqlite3.DatabaseError:
            next_id, failures = next_id + 1, failures + 1
            continue
        if row is None:
            return
        yield row[1:]
        next_id, failures = max(next_id, row[0]) + 1, 0


def _require_room(database: sqlite3.Connection, browser: str) -> None:
    (own,) = database.execute("SELECT count(*) FROM members WHERE browser = ?", (browser,)).fetchone()
    if own >= MOST_MATCHES_A_BROWSER:
        raise StorageError(f"You have {MOST_MATCHES_A_BROWSER} matches kept, which is the limit. Delete some first.")
    (total,) = database.execute("SELECT count(*) FROM matches").fetchone()
    if total > MOST_MATCHES:
        raise StorageError(f"This server keeps {MOST_MATCHES:,} matches, which is the limit. Delete some first.")


def _error_name(error: Exception) -> str:
    return getattr(error, "sqlite_errorname", "")


def _for_players(error: sqlite3.Error) -> str:
    if _error_name(error) == "SQLITE_FULL":
        return "The server's disk is full, so that was not done. The match is safe: make room there, and try again."
    if _error_name(error).startswith(_DAMAGED):
        return "The file of kept matches is damaged. Restart baraha serve, and it will rescue what it can."
    return "The server cannot use its disk, which may be full, so that was not done. Its terminal says why."
