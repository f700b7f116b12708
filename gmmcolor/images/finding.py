"""Turn folders, files and path lists into image sources, each once, in a stable order."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from gmmcolor.errors import GmmcolorError
from gmmcolor.images.archives import ARCHIVE_SUFFIXES, split_archive_path
from gmmcolor.images.reading import IMAGE_SUFFIXES
from gmmcolor.images.source import SYSTEM_FOLDERS, Source, stamp

OwnOutput = Callable[[str, list[str]], Iterable[str]]  # (folder, its entries) -> paths to pass over


class FoundPath(NamedTuple):
    """A path, not yet looked at."""

    path: str
    root: int = -1  # where the part below the searched folder begins, if one was searched
    label: str | None = None  # its class. A file that was named gets its folder's name
    problem: str | None = None


class Finder:
    """Remembers what it has seen, so that a file reached twice counts once."""

    def __init__(self, own_output: OwnOutput) -> None:
        self.destination: str | None = None  # the real path of the folder being written
        self.archives_passed: list[str] = []
        self._own_output = own_output
        self._folders: set[int | str] = set()
        self._files: set[int | str] = set()
        self._whole_archives: set[int | str] = set()
        self._members: set[tuple[int | str, str]] = set()  # that were named one by one

    def expand(self, path: str) -> list[FoundPath]:
        """The images in a folder, or its archives if it has none; or else the path itself."""
        if not os.path.isdir(path):
            return [FoundPath(path)]
        prefix = "" if path.rstrip("/" + os.sep) == "." else os.path.join(path, "")
        found, archives = list[FoundPath](), list[FoundPath]()
        for entry in self._search(prefix, len(prefix), None, set()):
            (archives if entry.root < 0 and not entry.problem else found).append(entry)
        if not found:
            return archives
        self.archives_passed += [entry.path for entry in archives]  # they may be backups
        if any(entry.label for entry in found):
            return found
        label = os.path.basename(os.path.abspath(path))
        return [entry._replace(label=label) for entry in found]

    def sources(self, found: Iterable[FoundPath | Source]) -> Iterator[Source]:
        for entry in found:
            if isinstance(entry, Source):
                yield entry
                continue
            path, root, label, problem = entry
            if root >= 0:
                relative = path[root:]
            elif inside := split_archive_path(path):
                yield from self._archive_sources(*inside, label)
                continue
            else:
                relative = os.path.basename(path)
                if label is None:
                    label = os.path.basename(os.path.dirname(os.path.abspath(path)))
            try:
                status = os.stat(path)
            except (OSError, ValueError) as error:
                problem = problem or _why_missing(path, error)
                yield Source(path, path, relative, problem=problem)
                continue
            if self.is_new(path, status):
                if not problem and not stat.S_ISREG(status.st_mode):
                    problem = "not a regular file"
                yield Source(path, path, relative, label, status.st_size, stamp(status), problem)

    def is_new(self, path: str, status: os.stat_result) -> bool:
        return _first_visit(self._files, path, status)

    def protect(self, path: str) -> None:
        """Count this file as an input, which no output may replace."""
        self.is_new(path, os.stat(path))

    def has_seen(self, path: os.PathLike[str]) -> bool:
        return os.path.exists(path) and _identity(path, os.stat(path)) in self._files

    def close(self) -> None:
        if self._whole_archives or self._members:
            from gmmcolor.images.archives.members import forget_archives

            forget_archives()

    def _archive_sources(self, path: str, inside: str, label: str | None) -> Iterator[Source]:
        from gmmcolor.images.archives.sources import archive_sources

        self.protect(path)
        archive = _identity(path, os.stat(path))
        if archive in self._whole_archives:
            return
        if not inside:
            self._whole_archives.add(archive)
        for source in archive_sources(path, inside):
            key = (archive, source.name[len(path) :])
            if key not in self._members:
                yield source if label is None else source._replace(label=label)
            if inside:
                self._members.add(key)

    def _search(
        self, prefix: str, root: int, label: str | None, own: set[str]
    ) -> Iterator[FoundPath]:
        folder = prefix or "."
        try:
            if not _first_visit(self._folders, folder, os.stat(folder)):
                return
            with os.scandir(folder) as listing:
                entries = sorted(map(_listed_name, listing))
        except OSError as error:
            yield FoundPath(folder, problem=f"cannot list this folder: {_why(error)}")
            return
        # A folder that is named as an input is searched whole, unless this run also writes it.
        if len(prefix) > root or os.path.realpath(folder) == self.destination:
            own.update(prefix + path for path in self._own_output(folder, entries))
        for name in entries:
            path = prefix + name
            plain = path.removesuffix(os.sep)
            if name[0] == "." or plain in own or name[:-1] in SYSTEM_FOLDERS:
                continue
            if path != plain:
                yield from self._search(path, root, label or name[:-1], own)
            elif name.lower().endswith(IMAGE_SUFFIXES):
                yield FoundPath(path, root, label)
            elif name.lower().endswith(ARCHIVE_SUFFIXES):
                yield FoundPath(path)


def feature_files_in(folder: str) -> list[str]:
    """Those at its top, unless it has an image there too."""
    paths = []
    with suppress(OSError), os.scandir(folder) as listing:
        for entry in listing:
            name = entry.name.lower()
            if name[0] != "." and name.endswith(IMAGE_SUFFIXES):
                return []
            if name[0] != "." and name.endswith(".npz"):
                paths.append(entry.path)
    return sorted(paths)


def paths_on_stdin(null: bool) -> Iterator[list[str]]:
    """Paths in groups, as they arrive."""
    separator, rest = b"\0" if null else b"\n", b""
    while True:
        chunk = os.read(sys.stdin.fileno(), 1 << 16)
        if b"\0" in chunk and not null:
            raise GmmcolorError("the paths on standard input hold NUL bytes; add -0, or use UTF-8")
        text = chunk if null else chunk.replace(b"\r", b"\n")
        *lines, rest = (rest + (text or separator)).split(separator)
        if not null:
            lines = [line.removeprefix(b"\xef\xbb\xbf") for line in lines]
        yield [_as_typed(os.fsdecode(line)) for line in lines if line.strip()]
        if not chunk:
            return


def _as_typed(path: str) -> str:
    """Drop stray spaces, and the quotes of Windows' "Copy as path", unless the file has them."""
    bare = path.strip().strip('"')
    return path if bare == path or os.path.lexists(path) else bare


def _identity(path: str | os.PathLike[str], status: os.stat_result) -> int | str:
    # Hard links are separate names that their owner made on purpose, so each one counts.
    by_number = status.st_ino and (status.st_nlink == 1 or stat.S_ISDIR(status.st_mode))
    return status.st_ino << 64 | status.st_dev if by_number else os.path.realpath(path)


def _first_visit(seen: set[int | str], path: str, status: os.stat_result) -> bool:
    identity = _identity(path, status)
    first = identity not in seen
    seen.add(identity)
    return first


def _listed_name(entry: os.DirEntry[str]) -> str:
    """A folder's ends with a separator."""
    try:
        return entry.name + os.sep if entry.is_dir() else entry.name
    except OSError:  # a link that loops
        return entry.name


def _why_missing(path: str, error: Exception) -> str:
    if os.path.islink(path):
        return "broken link"
    return "a web address is not fetched; download it first" if "://" in path else _why(error)


def _why(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).lower()
