"""The name that each photo gets in a sorted folder: the same on every run, and its own."""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from gmmcolor.files.companions import Companions, beside
from gmmcolor.files.originals import Originals

LONGEST_STEM = 200  # bytes, so that a suffix still fits a file name


class Place(NamedTuple):
    path: Path
    present: bool  # the photo is there already


class Places:
    """Each name is looked at once, however many photos share a name and their content.

    Companions go by their photo's stem, so a stem that has any is not shared with a stranger.
    """

    def __init__(self, companions: Companions, originals: Originals) -> None:
        self._companions, self._originals = companions, originals
        self._stems: dict[str, str] = {}  # the first photo to take each
        self._claimed: set[str] = set()
        self._untried: dict[tuple[Path, str], Iterator[Path]] = {}  # by own name and content
        self._passed_links: dict[tuple[Path, str], Path] = {}  # by folder and original

    def claim(self, source: str, folder: Path) -> Place:
        """The photo's own name; failing that, one from its content."""
        own = folder / self._originals.name(source)
        if place := self._try(source, own):
            return place
        link = self._passed_links.pop((folder, os.path.realpath(source)), None)
        if link and (place := self._try(source, link)):
            return place
        content = self._originals.digest(source)
        untried = self._untried.setdefault((own, content), _other_names(own, content[:8]))
        while True:
            path = next(untried)
            if place := self._try(source, path):
                return place
            if path.is_symlink():  # its photo may yet come
                self._passed_links[folder, os.path.realpath(path)] = path

    def reconsider(self, source: str, place: Place) -> Place:
        """Where a photo goes if another run takes the place that it has claimed."""
        self._claimed.remove(_key(place.path))
        return self._try(source, place.path) or self.claim(source, place.path.parent)

    def _try(self, source: str, path: Path) -> Place | None:
        if _key(path) in self._claimed:
            return None
        taken = os.path.lexists(path)
        if taken and not self._originals.is_same(source, path):
            return None
        if not taken and not self._stem_suits(source, path):
            return None
        self._claimed.add(_key(path))
        self._stems.setdefault(_stem_key(path), source)
        return Place(path, taken)

    def _stem_suits(self, source: str, path: Path) -> bool:
        own = self._companions.of(source)
        first = self._stems.get(_stem_key(path))
        if first is not None:
            is_sibling = _stem_key(Path(first)) == _stem_key(Path(source))
            return is_sibling or not (own or self._companions.of(first))
        targets = {beside(path, companion): companion.path for companion in own}
        if any(there.path not in targets for there in self._companions.of(str(path))):
            return False
        taken = (target for target in targets if os.path.lexists(target))
        return all(self._originals.is_same(targets[target], Path(target)) for target in taken)


def _key(path: Path) -> str:
    return str(path).casefold()


def _stem_key(path: Path) -> str:
    return os.path.splitext(_key(path))[0]


def _other_names(own: Path, mark: str) -> Iterator[Path]:
    stem, suffix = os.path.splitext(own.name)
    stem = os.fsencode(stem)[:LONGEST_STEM].decode(errors="ignore")
    yield own.with_name(f"{stem}-{mark}{suffix}")
    for number in count(2):
        yield own.with_name(f"{stem}-{mark}-{number}{suffix}")
