"""An archive's members: listed in order, found by name, and opened."""

import io
import os
import tarfile
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from typing import IO, NamedTuple

from gmmcolor.errors import GmmcolorError, UnreadableImage
from gmmcolor.images.archives import plain_name, split_archive_path, tar

MAX_MEMBER_BYTES = 512 << 20  # unpacked
READ_WHOLE_BYTES = 32 << 20  # a larger member is read as a stream, so its header can refuse it
OPEN_ARCHIVES = 4  # whose indexes are kept
SHARD_SIGN = 32  # a shard has a class among this many first members; other tars are read once
LONGEST_CLASS = 200  # bytes; LaTeX has .cls files too

_UTF8_FLAG = 0x800


class Archive(NamedTuple):
    path: str  # absolute, for other processes
    version: tuple[int, int]  # its size and time, so that nothing is remembered of an earlier one

    @classmethod
    def at(cls, path: str) -> "Archive":
        status = os.stat(path)
        return cls(os.path.abspath(path), (status.st_size, status.st_mtime_ns))

    @property
    def is_zip(self) -> bool:
        return self.path.lower().endswith(".zip")


class Member(NamedTuple):
    archive: Archive
    name: str
    place: int  # in a tar, the offset of its bytes; in a zip, its number
    size: int  # unpacked
    is_sequential: bool = False  # in a compressed tar, which is quick only from front to back
    data: bytes | None = None  # read ahead, for that reason
    problem: str | None = None


def members(
    archive: Archive, wanted: Callable[[str], bool], read_ahead: bool = False
) -> Iterator[Member]:
    """The files whose names are `wanted`, in the archive's order."""
    try:
        if archive.is_zip:
            yield from _zip_members(archive, wanted)
        else:
            yield from _tar_members(archive, wanted, read_ahead)
    except (*tar.DAMAGE, zipfile.BadZipFile) as error:
        reason = tar.CUT_OFF if isinstance(error, EOFError) else str(error)
        if isinstance(error, zipfile.BadZipFile):
            reason = "it is cut off, damaged, or not a zip"
        raise GmmcolorError(
            f"cannot read the archive {os.path.basename(archive.path)}: {reason}"
        ) from None


@lru_cache(OPEN_ARCHIVES)
def members_by_name(archive: Archive) -> dict[str, Member]:
    """Of two with one name, the later replaces the earlier, as it would on unpacking."""
    return {member.name: member for member in members(archive, bool)}


@lru_cache(OPEN_ARCHIVES)
def sample_classes(archive: Archive) -> dict[str, str]:
    """By `sample_key`, if this is a WebDataset shard: a tar whose samples have a `.cls` each."""
    if archive.is_zip or not any(map(_holds_class, islice(members(archive, bool), SHARD_SIGN))):
        return {}
    found = members(archive, lambda name: name.endswith(".cls"), read_ahead=True)
    return {
        sample_key(member.name): os.fsdecode(_from_tar(member)).strip()
        for member in filter(_holds_class, found)
    }


def sample_key(name: str) -> str:
    """What the files of one sample share: all before the first dot of their own names."""
    folder, slash, own = name.rpartition("/")
    return folder + slash + own.partition(".")[0]


def _holds_class(member: Member) -> bool:
    return member.name.endswith(".cls") and member.size <= LONGEST_CLASS


def find_member(path: str) -> Member | None:
    """The member that a path such as `photos.tar::cats/1.jpg` names."""
    if split := split_archive_path(path):
        return members_by_name(Archive.at(split[0])).get(split[1])
    return None


def with_data(member: Member) -> Member:
    """Read ahead, if it must be read in turn. Call this in the archive's order."""
    if not member.is_sequential or member.data is not None or member.size > READ_WHOLE_BYTES:
        return member
    stream, lock = _cursor(member.archive)
    with lock:
        stream.seek(member.place)
        return member._replace(data=stream.read(member.size))


@contextmanager
def open_member(member: Member) -> Iterator[IO[bytes]]:
    if member.problem:
        raise UnreadableImage(member.problem)
    if member.archive.is_zip:
        archive = _zip(member.archive)
        with archive.open(archive.filelist[member.place]) as file:
            # With no limit, `read` would inflate all that there is.
            yield io.BytesIO(file.read(member.size)) if member.size <= READ_WHOLE_BYTES else file
    elif member.size <= READ_WHOLE_BYTES:
        yield io.BytesIO(_from_tar(member))
    else:
        entry = tarfile.TarInfo(member.name)
        entry.offset_data, entry.size = member.place, member.size
        stream, _ = tar.open_tar(member.archive.path)
        with stream, tarfile.TarFile(fileobj=stream) as whole:
            yield whole.extractfile(entry) or io.BytesIO()


def _from_tar(member: Member) -> bytes:
    if member.is_sequential:
        return with_data(member).data or b""
    with open(member.archive.path, "rb", buffering=0) as file:
        file.seek(member.place)
        return file.read(member.size)


def _zip_members(archive: Archive, wanted: Callable[[str], bool]) -> Iterator[Member]:
    for number, entry in enumerate(_zip(archive).filelist):
        name = plain_name(_zip_name(entry).replace("\\", "/"))  # some Windows programs write these
        is_link = entry.external_attr >> 28 == 0o12
        if not entry.is_dir() and not is_link and wanted(name):
            problem = "it is encrypted" if entry.flag_bits & 1 else _size_problem(entry.file_size)
            yield Member(archive, name, number, entry.file_size, problem=problem)


def _tar_members(
    archive: Archive, wanted: Callable[[str], bool], read_ahead: bool
) -> Iterator[Member]:
    stream, compressed = tar.open_tar(archive.path)
    with stream:
        for entry in tar.entries(stream):
            name = plain_name(os.fsdecode(entry.name))
            if not wanted(name):
                continue
            is_link = entry.link is not None
            if entry.link is not None:
                entry = _link_targets(archive).get(entry.link, entry)
            problem = "it is a sparse file" if entry.is_sparse else _size_problem(entry.size)
            data = None
            if compressed and read_ahead and not is_link and entry.size <= READ_WHOLE_BYTES:
                data = stream.read(entry.size)
            yield Member(archive, name, entry.offset, entry.size, compressed, data, problem)


def _zip_name(entry: zipfile.ZipInfo) -> str:
    """Info-ZIP and macOS store UTF-8 without its flag, which `zipfile` then reads as CP437."""
    if not entry.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _size_problem(size: int) -> str | None:
    if size <= MAX_MEMBER_BYTES:
        return None
    return (
        f"it unpacks to more than the limit of {MAX_MEMBER_BYTES >> 20} MB for an archive's member"
    )


@lru_cache(OPEN_ARCHIVES)
def _link_targets(archive: Archive) -> dict[bytes, tar.Entry]:
    with tar.open_tar(archive.path)[0] as stream:
        return {entry.name: entry for entry in tar.entries(stream) if entry.link is None}


@lru_cache(OPEN_ARCHIVES)
def _zip(archive: Archive) -> zipfile.ZipFile:
    return zipfile.ZipFile(archive.path)


@lru_cache(OPEN_ARCHIVES)
def _cursor(archive: Archive) -> tuple[IO[bytes], threading.Lock]:
    return tar.open_tar(archive.path)[0], threading.Lock()


def forget_archives() -> None:
    """Drop the indexes, and with them the open files."""
    for remembered in (members_by_name, sample_classes, _link_targets, _zip, _cursor):
        remembered.cache_clear()
