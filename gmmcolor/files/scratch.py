"""A run's hidden folder for unfinished files, beside the place where they will go.

The run holds a lock in it. By that, other runs tell a folder in use from one that a killed run
left behind.
"""

import os
import platform
import random
import shutil
import stat
import time
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

from gmmcolor.errors import GmmcolorError
from gmmcolor.files import disk
from gmmcolor.files.manifest import PREFIX

LOCK, TURN = "lock", "turn"
SECONDS_TO_LOCK = 60  # a folder that is older and has no lock was being made or removed
SECONDS_ELSEWHERE = 30 * 24 * 3600  # a shared disk may hide another machine's locks from us


class Scratch:
    """Nothing is on the disk until `create`, so the owner can first arrange for `remove`."""

    def __init__(self, parent: Path) -> None:
        self._parent = parent
        self._folder = parent / f"{PREFIX}{os.urandom(6).hex()}.part"
        self._numbers = count()
        self._lock = ExitStack()
        self._removed = False

    def create(self) -> None:
        try:
            self._parent.mkdir(parents=True, exist_ok=True)
            # On Windows, files would keep a private folder's access list when they leave it.
            self._folder.mkdir(0o777 if disk.WINDOWS else 0o700)
        except OSError as error:
            raise GmmcolorError(f"cannot write into {self._parent}: {error.strerror}") from error
        lock = self._lock.enter_context((self._folder / LOCK).open("wb", buffering=0))
        with suppress(OSError):  # a disk without locks
            if disk.try_lock(lock):
                lock.write(_machine())
        self.sweep()

    def sweep(self) -> None:
        """Remove what killed runs have left."""
        for other in self._others():
            with suppress(OSError):
                if _is_abandoned(other):
                    shutil.rmtree(other)

    def new_path(self, suffix: str = "") -> Path:
        """Short and flat, so that it fits wherever the file's final path does."""
        if self._removed:  # a thread that outlived a failed run
            raise GmmcolorError("the run has ended")
        return self._folder / f"{next(self._numbers)}{suffix}"

    def wait_for_turn(self) -> None:
        """One run at a time has the turn in a folder, until `end_turn` or `remove`."""
        while True:
            (self._folder / TURN).touch()
            if not any(os.path.exists(o / TURN) and _is_locked(o) for o in self._others()):
                return
            self.end_turn()  # both may have asked at once, so each steps back for its own while
            time.sleep(random.SystemRandom().uniform(0.001, 0.05))

    def end_turn(self) -> None:
        (self._folder / TURN).unlink()

    def remove(self) -> None:
        self._removed = True
        self._lock.close()
        for pause in disk.RETRY_PAUSES:  # a thread may still be finishing its file
            shutil.rmtree(self._folder, ignore_errors=True)
            if not os.path.exists(self._folder):
                return
            if disk.WINDOWS:  # which deletes no read-only file
                for path in self._folder.glob("*"):
                    with suppress(OSError):
                        path.chmod(stat.S_IWRITE)
            time.sleep(pause)

    def _others(self) -> list[Path]:
        return [path for path in self._parent.glob(f"{PREFIX}*.part") if path != self._folder]


def _is_abandoned(folder: Path) -> bool:
    if disk.is_link(folder) or _is_locked(folder):
        return False
    idle_seconds = time.time() - folder.stat().st_mtime
    if not (folder / LOCK).exists():
        return idle_seconds > SECONDS_TO_LOCK
    if (folder / LOCK).read_bytes() != _machine():
        return idle_seconds > SECONDS_ELSEWHERE
    return not _is_locked(folder)  # again, as its run may have locked and signed it just now


def _is_locked(folder: Path) -> bool:
    try:
        with (folder / LOCK).open("r+b") as lock:
            # An empty one is not locked yet, and trying it now could get in its owner's way.
            return os.fstat(lock.fileno()).st_size > 0 and not disk.try_lock(lock)
    except OSError:
        return False


def _machine() -> bytes:
    return os.fsencode(platform.node()) + b"\n"
