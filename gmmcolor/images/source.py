"""An image that is still to be read."""

import os
import time
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from PIL import Image

from gmmcolor.arrays import Array

if TYPE_CHECKING:
    from gmmcolor.images.archives.members import Member

Origin: TypeAlias = "str | Array | Image.Image | Member"

# Thumbnail stores of file servers and archivers, which are hidden in all but name.
SYSTEM_FOLDERS = ("@eaDir", "__MACOSX", "$RECYCLE.BIN", "System Volume Information")


class Source(NamedTuple):
    name: str
    origin: Origin
    relative: str  # to the searched folder; for any other file, its own name
    label: str | None = None
    size: int = 0  # in bytes
    stamp: bytes | None = None  # differs whenever the content may; None if that is not sure
    problem: str | None = None  # why it cannot be read
    mask: Any = None  # its labels, for `train` and `evaluate`: a path, or outlines


def stamp(status: os.stat_result) -> bytes | None:
    """A file's identity, size and change times. None while the clock is still on their tick."""
    changed = status.st_ctime_ns
    tick = 20_000_000 if changed % 1_000_000_000 else 2_000_000_000
    if not status.st_ino or abs(time.time_ns() - changed) < tick:
        return None
    facts = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, changed)
    return b"%d %d %d %d %d" % facts


def read_ahead(origin: Origin) -> Origin:
    """A compressed tar is quick only from front to back, so call this in `reading_order`."""
    if not isinstance(origin, tuple) or not origin.is_sequential:
        return origin
    from gmmcolor.images.archives.members import with_data

    return with_data(origin)


def reading_order(origin: Origin) -> tuple[str, int]:
    return (origin.archive.path, origin.place) if isinstance(origin, tuple) else ("", 0)
