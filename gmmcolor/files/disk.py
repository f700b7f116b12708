"""File operations whose rules differ between Linux, macOS and Windows."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from gmmcolor.errors import GmmcolorError

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

WINDOWS = sys.platform == "win32"
RETRY_PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6)  # seconds; a virus scanner lets go within these
FLUSHES_AT_ONCE = 8  # a disk serves many waiting flushes with one write of its journal

_IN_USE = (5, 32, 33)  # Windows: access denied, sharing violation, lock violation
_JUNCTION = 0xA0000003  # Windows: the reparse tag of a link to a folder
_CANNOT_FLUSH = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS)
_ACCESS_LIST = "system.posix_acl_access"


def flush_files(paths: Sequence[Path]) -> None:
    """Wait until the disk holds these files, so that a power cut cannot leave them empty."""
    if len(paths) < FLUSHES_AT_ONCE:
        _flush(paths)
    else:
        shares = [paths[first::FLUSHES_AT_ONCE] for first in range(FLUSHES_AT_ONCE)]
        with ThreadPoolExecutor(FLUSHES_AT_ONCE) as threads:
            list(threads.map(_flush, shares))
    if sys.platform == "darwin" and paths:
        # There, fsync stops at the drive's cache. One slow call empties that for all the files.
        with suppress(OSError), paths[0].open("rb") as file:
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)


def flush_folders(folders: Iterable[Path]) -> None:
    """Make renames last. Windows does not let a folder be opened for that."""
    if WINDOWS:
        return
    for folder in folders:
        with suppress(PermissionError):  # one that we may write in, but not list
            _flush([folder])


def _flush(paths: Sequence[Path]) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDWR if WINDOWS else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in _CANNOT_FLUSH:
                raise
        finally:
            os.close(descriptor)


def move(source: Path, target: Path, shown: Path) -> None:
    """Rename, replacing the target. `shown` is the one of the two that the user knows."""
    _patiently(lambda: os.replace(source, target), shown)


def write_whole(target: Path, data: bytes) -> None:
    """Write a file aside and rename it, so that a failure leaves an earlier one as it was."""
    target.parent.mkdir(parents=True, exist_ok=True)
    aside = target.with_name(f".gmmcolor-{os.urandom(8).hex()}.part")
    try:
        aside.write_bytes(data)
        if target.is_file():
            copy_permissions(target, aside)
        flush_files([aside])
        move(aside, target, target)
    finally:
        aside.unlink(missing_ok=True)


def require_closed(path: Path) -> None:
    """Windows cannot replace a file that is open, as in Excel, nor rename it to its own name."""
    if WINDOWS:
        _patiently(lambda: os.rename(path, path), path)


def _patiently(rename: Callable[[], None], shown: Path) -> None:
    for pause in (0, *RETRY_PAUSES):
        if pause:
            time.sleep(pause)
        try:
            return rename()
        except OSError as error:
            if getattr(error, "winerror", None) not in _IN_USE:
                raise GmmcolorError(f"{shown}: {error.strerror}") from error
    raise GmmcolorError(
        f"{shown} is open in another program, or is protected; close it, or write elsewhere"
    )


def try_link(source: Path, target: Path) -> bool:
    """Give a file a second name, if that is free and the disk has hard links."""
    if WINDOWS:  # a name could not be removed again while the file is open or read-only
        return False
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):
        return False
    return True


def try_lock(file: BinaryIO) -> bool:
    """Lock a file until it is closed. False if another holds it; OSError if the disk cannot."""
    try:
        if sys.platform == "win32":
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def copy_permissions(old: Path, new: Path) -> None:
    """The owner, group, access list and mode, each as far as the disk and our rights allow."""
    status = old.stat()
    if sys.platform != "win32":
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, owner, group)
    if sys.platform == "linux":
        with suppress(OSError):
            os.setxattr(new, _ACCESS_LIST, os.getxattr(old, _ACCESS_LIST))
    with suppress(OSError):
        new.chmod(status.st_mode & 0o777)


def clear_finder_lock(path: Path) -> None:
    """On macOS, the copy of a locked photo is locked too, and could not be renamed."""
    if hasattr(os, "chflags"):
        with suppress(OSError):
            os.chflags(path, 0)


def is_link(path: Path) -> bool:
    """A symbolic link, or a Windows junction."""
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def folders_between(root: Path, name: str) -> list[Path]:
    """The folders below `root` on the way to `root / name`, outermost first."""
    return [root / parent for parent in reversed(Path(name).parents[:-1])]
