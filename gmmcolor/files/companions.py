"""The files that belong with a photo: its edits, its RAW, and a Live Photo's video."""

import os
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from gmmcolor.images.archives import SEPARATOR, split_archive_path
from gmmcolor.images.archives.members import Archive, members_by_name
from gmmcolor.images.reading import RAW_SUFFIXES

SIDECAR_SUFFIXES = (".xmp", ".aae")
COMPANION_SUFFIXES = (*SIDECAR_SUFFIXES, *RAW_SUFFIXES, ".mov", ".mp4")


class Companion(NamedTuple):
    path: str
    ending: str  # what follows the photo's stem, such as `.CR2` or `.jpg.xmp`


class Companions:
    """Each folder is listed once. Letter case is ignored, as cameras and editors mix it."""

    def __init__(self) -> None:
        self._folders: dict[str, dict[str, list[str]]] = {}
        self._archives: set[str] = set()
        self.of = lru_cache(1024)(self._of)  # each step of sorting a photo asks again

    def _of(self, photo: str) -> list[Companion]:
        name = _own_name(photo)
        folder, stem = photo.removesuffix(name), os.path.splitext(name)[0]
        by_stem = self._listing(photo, folder)
        if not by_stem:
            return []
        own = [other for other in by_stem.get(stem.lower(), ()) if other != name]
        # darktable and digiKam add to the whole name: IMG_1.CR2.xmp.
        longer = (other for owner in (name, *own) for other in by_stem.get(owner.lower(), ()))
        own += [other for other in longer if other.lower().endswith(SIDECAR_SUFFIXES)]
        return [Companion(folder + n, n[len(stem) :]) for n in dict.fromkeys(own)]

    def _listing(self, photo: str, folder: str) -> dict[str, list[str]]:
        if folder not in self._folders:
            self._folders[folder] = defaultdict(list)
            for path in self._neighbors(photo, folder):
                name = _own_name(path)
                by_stem = self._folders.setdefault(path.removesuffix(name), defaultdict(list))
                by_stem[os.path.splitext(name)[0].lower()].append(name)
        return self._folders[folder]

    def _neighbors(self, photo: str, folder: str) -> list[str]:
        """The possible companions in a folder; or, just once, those in all of an archive."""
        if split := split_archive_path(photo):
            if split[0] in self._archives:
                return []
            self._archives.add(split[0])
            names = filter(_may_accompany, members_by_name(Archive.at(split[0])))
            return sorted(f"{split[0]}{SEPARATOR}{name}" for name in names)
        try:
            paths = [folder + name for name in filter(_may_accompany, os.listdir(folder or "."))]
        except OSError:  # not made yet, or it may be entered but not listed
            return []
        return sorted(filter(os.path.isfile, paths))


def _may_accompany(name: str) -> bool:
    return name.lower().endswith(COMPANION_SUFFIXES)


def _own_name(path: str) -> str:
    split = split_archive_path(path)
    return split[1].rpartition("/")[2] if split else os.path.basename(path)


def beside(photo: str | os.PathLike[str], companion: Companion) -> str:
    """The companion's path, for its photo at another."""
    return os.path.splitext(photo)[0] + companion.ending
