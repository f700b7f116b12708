"""The files that belong with a photo: its edits, its RAW, and a Live Photo's video."""

import os
from collections import defaultdict
from typing import NamedTuple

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

    def of(self, photo: str) -> list[Companion]:
        folder, name = os.path.split(photo)
        by_stem, stem = self._listing(folder), os.path.splitext(name)[0]
        own = [other for other in by_stem.get(stem.lower(), ()) if other != name]
        # darktable and digiKam add to the whole name: IMG_1.CR2.xmp.
        longer = (other for owner in (name, *own) for other in by_stem.get(owner.lower(), ()))
        own += [other for other in longer if other.lower().endswith(SIDECAR_SUFFIXES)]
        return [Companion(os.path.join(folder, n), n[len(stem) :]) for n in dict.fromkeys(own)]

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._folders:
            by_stem = defaultdict(list)
            try:
                names = os.listdir(folder or ".")
            except OSError:  # not made yet, or it may be entered but not listed
                names = []
            for name in sorted(n for n in names if n.lower().endswith(COMPANION_SUFFIXES)):
                if os.path.isfile(os.path.join(folder, name)):
                    by_stem[os.path.splitext(name)[0].lower()].append(name)
            self._folders[folder] = by_stem
        return self._folders[folder]


def beside(photo: str | os.PathLike[str], companion: Companion) -> str:
    """The companion's path, for its photo at another."""
    return os.path.splitext(photo)[0] + companion.ending
