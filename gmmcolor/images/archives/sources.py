"""An archive's images as sources, labeled and named as if it had been unpacked."""

import os
import posixpath
import re
from collections.abc import Iterator

from gmmcolor.images.archives import ARCHIVE_SUFFIXES, SEPARATOR
from gmmcolor.images.archives.members import (
    Archive,
    Member,
    members,
    members_by_name,
    sample_classes,
    sample_key,
)
from gmmcolor.images.reading import IMAGE_SUFFIXES
from gmmcolor.images.source import SYSTEM_FOLDERS, Source, stamp

_HIDDEN = re.compile(rf"(?:^|/)(?:\.(?!\.?/)|(?:{'|'.join(map(re.escape, SYSTEM_FOLDERS))})/)")
_LEAVES_FOLDER = re.compile(r"(?:^|/)\.{0,2}(?:/|$)|[\\:\x00]")


def archive_sources(path: str, inside: str) -> Iterator[Source]:
    """The images of the archive at `path`: all, or one member, or those in one of its folders."""
    archive, own_stamp = Archive.at(path), stamp(os.stat(path))
    classes = sample_classes(archive)

    def source(member: Member, relative: str, label: str) -> Source:
        if classes:
            label = classes.get(sample_key(member.name), "")
        key = own_stamp and b"%s %d" % (own_stamp, member.place)
        name = f"{path}{SEPARATOR}{member.name}"
        return Source(
            name, member, _inside_folder(relative), label, member.size, key, member.problem
        )

    stem = _stem(os.path.basename(path))
    if not inside:
        root = _common_folder(archive)
        found = members(archive, _is_image, read_ahead=True)
    elif member := members_by_name(archive).get(inside):
        folder, name = posixpath.split(inside)
        yield source(member, name, posixpath.basename(folder) or stem)
        return
    else:
        root = inside.rstrip("/") + "/"
        inner = [m for m in members_by_name(archive).values() if m.name.startswith(root)]
        if not inner:
            name = f"{path}{SEPARATOR}{inside}"
            yield Source(name, name, "", problem="the archive has no such member")
        found = (member for member in inner if _is_image(member.name[len(root) :]))
    unfiled = posixpath.basename(root.rstrip("/")) or stem
    for member in found:
        relative = member.name[len(root) :]
        folder, has_folder, _ = relative.partition("/")
        yield source(member, relative, folder if has_folder else unfiled)


def _is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES) and not _HIDDEN.search(name)


def _common_folder(archive: Archive) -> str:
    """The folders that hold every image, as `tar cf photos.tar photos/` makes them, with a slash.

    They are no labels. One folder that holds the images themselves is.
    """
    common = None
    for member in members(archive, _is_image):
        folders = member.name.split("/")[:-1]
        if common is None:
            common = folders[:-1]  # so that a flat archive is not listed twice
        while common != folders[: len(common)]:
            common.pop()
        if not common:
            break
    return "".join(f"{folder}/" for folder in common or ())


def _inside_folder(relative: str) -> str:
    """A path that stays below any folder that it is joined to, whatever the archive said."""
    if not _LEAVES_FOLDER.search(relative):
        return relative
    parts = (part for part in re.split(r"[/\\]", relative) if part.strip("."))
    return "/".join(re.sub(r"[:\x00]", "_", part) for part in parts)


def _stem(name: str) -> str:
    suffix = max((end for end in ARCHIVE_SUFFIXES if name.lower().endswith(end)), key=len)
    return name[: -len(suffix)]
