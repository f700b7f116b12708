"""Read the files inside zip and tar archives, without unpacking them."""

import os
import re

SEPARATOR = "::"  # as in photos.tar::cats/1.jpg
_TAR_ENDINGS = "tar tar.gz tgz tar.bz2 tbz2 tbz tar.xz txz tar.zst tzst"
ARCHIVE_SUFFIXES = (".zip", *(f".{ending}" for ending in _TAR_ENDINGS.split()))
_LEADING_DOTS = re.compile(r"^(?:\.(?:/+|$))+")


def split_archive_path(path: str) -> tuple[str, str] | None:
    """The archive that a path names, and the name inside it, which is empty for all of it."""
    if SEPARATOR not in path or os.path.lexists(path):
        return (path, "") if _is_archive(path) else None
    pieces = path.split(SEPARATOR)
    for count in range(1, len(pieces)):
        if _is_archive(archive := SEPARATOR.join(pieces[:count])):
            return archive, plain_name(SEPARATOR.join(pieces[count:]))
    return None


def plain_name(name: str) -> str:
    """A member's name without the `./` that `tar cf photos.tar .` puts before it."""
    return _LEADING_DOTS.sub("", name)


def _is_archive(path: str) -> bool:
    return path.lower().endswith(ARCHIVE_SUFFIXES) and os.path.isfile(path)
