"""The feature cache: hashed keys and numbers in SQLite. Any fault in it costs time only."""

import hashlib
import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from gmmcolor.errors import UsageError

DEFAULT_MEGABYTES = 1024
BUSY_SECONDS = 0.25
# Each commit rewrites pages all over the index, so entries wait, and a killed run loses only these.
WAITING_SECONDS, WAITING_BYTES = 1.0, 4 << 20
MAX_FAULTS = 3  # in a row; then the run goes on without the cache
_DECODERS = ("PIL", "imagecodecs", "tifffile", "pillow_heif")
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def cache_file() -> Path:
    folder = os.environ.get("GMMCOLOR_CACHE_DIR") or platformdirs.user_cache_dir("gmmcolor", False)
    return Path(folder, "features.sqlite")


def cache_limit() -> int:
    text = os.environ.get("GMMCOLOR_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise UsageError(f"GMMCOLOR_CACHE_MB must be a whole number of megabytes, not {text!r}")
    return int(text) << 20


def cache_parts() -> list[Path]:
    """The files that exist of the database and SQLite's helpers."""
    paths = (Path(f"{cache_file()}{ending}") for ending in ("", "-journal", "-wal", "-shm"))
    return [path for path in paths if path.is_file()]


class FeatureCache:
    """Maps a file's stamp to bytes, for one way of reading files."""

    def __init__(self, method: str) -> None:
        # A decoder's install time stands in for its version, which would cost an import.
        specs = filter(None, map(find_spec, _DECODERS))
        installed = [os.stat(spec.origin).st_mtime_ns for spec in specs if spec.origin]
        self._salt = hashlib.blake2b(f"{method} {installed}".encode()).digest()
        self._limit = cache_limit()
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._faults = 0
        self._waiting: list[tuple[bytes, bytes]] = []
        self._waiting_bytes, self._written_at = 0, time.monotonic()

    def get(self, stamps: Sequence[bytes | None]) -> list[bytes | None]:
        keys = [stamp and self._key(stamp) for stamp in stamps]
        found = {}
        if not any(keys):
            return keys
        with self._lock, self._tolerated():
            query = f"SELECT key, value FROM features WHERE key IN ({','.join('?' * len(keys))})"
            for key, value in self._connection().execute(query, keys):
                if isinstance(value, bytes) and value[:4] == _checksum(key, value[4:]):
                    found[key] = value[4:]
        return [found.get(key) for key in keys]

    def put(self, entries: Iterable[tuple[bytes, bytes]]) -> None:
        keyed = ((self._key(stamp), value) for stamp, value in entries)
        rows = [(key, _checksum(key, value) + value) for key, value in keyed]
        self._waiting += rows
        self._waiting_bytes += sum(len(value) for _, value in rows)
        overdue = time.monotonic() - self._written_at > WAITING_SECONDS
        if overdue or self._waiting_bytes > min(WAITING_BYTES, self._limit // 20):
            self._write()

    def _write(self) -> None:
        rows, self._waiting = self._waiting, []
        self._waiting_bytes, self._written_at = 0, time.monotonic()
        if not rows:
            return
        with self._lock, self._tolerated(), self._connection() as database:
            database.executemany("INSERT OR REPLACE INTO features VALUES (?, ?)", rows)
            while self._bytes_used(database) > self._limit and self._drop_oldest(database):
                pass

    def close(self) -> None:
        self._write()
        with self._lock, suppress(sqlite3.Error):
            self._faults = MAX_FAULTS
            if self._database:
                self._database.close()

    def _key(self, stamp: bytes) -> bytes:
        return hashlib.blake2b(stamp, digest_size=16, key=self._salt).digest()

    def _connection(self) -> sqlite3.Connection:
        if self._faults >= MAX_FAULTS:
            raise sqlite3.OperationalError("the cache is off")
        if self._database is None:
            path = cache_file()
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                path.touch(mode=0o600, exist_ok=False)
            database = sqlite3.connect(path, timeout=BUSY_SECONDS, check_same_thread=False)
            # No WAL, whose shared memory does not work on network disks. No fsync either:
            # checksums catch what a power cut, or a server's faulty locks, may tear.
            database.executescript(
                "PRAGMA synchronous = OFF; PRAGMA journal_mode = DELETE;"
                "PRAGMA cache_size = -16000;"
                "CREATE TABLE IF NOT EXISTS features (key BLOB UNIQUE, value BLOB);"
            )
            self._database = database
        return self._database

    @contextmanager
    def _tolerated(self) -> Iterator[None]:
        try:
            yield
            self._faults = 0
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self._faults += 1
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                self._database = None
                with suppress(OSError):
                    for part in cache_parts():
                        part.unlink()

    @staticmethod
    def _bytes_used(database: sqlite3.Connection) -> int:
        pages, free, size = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free) * size

    @staticmethod
    def _drop_oldest(database: sqlite3.Connection) -> int:
        eighth = "SELECT 1 + count(*) / 8 FROM features"
        oldest = f"SELECT rowid FROM features ORDER BY rowid LIMIT ({eighth})"
        return database.execute(f"DELETE FROM features WHERE rowid IN ({oldest})").rowcount


def _checksum(key: bytes, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key)).to_bytes(4)
