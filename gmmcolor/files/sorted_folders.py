"""The folders that `sort` fills. Files are only ever added: never moved, replaced or deleted."""

import errno
import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from gmmcolor.errors import GmmcolorError
from gmmcolor.files import disk
from gmmcolor.files.companions import Companions, beside
from gmmcolor.files.manifest import manifest_path, read_manifest, write_manifest
from gmmcolor.files.originals import Originals
from gmmcolor.files.places import Place, Places
from gmmcolor.files.scratch import Scratch
from gmmcolor.files.signals import uninterrupted
from gmmcolor.files.text import cluster_file_name

OUTLIERS = "outliers"
OTHER_VERSION = "another version of this companion is beside its photo, and is never replaced"

Photo = tuple[str, int]  # its path, and the number of its folder


class SortedFolders:
    """A folder for each cluster, and last one for outliers. Several runs may fill them at once."""

    def __init__(
        self, root: Path, names: tuple[str, ...], fingerprint: str, mode: str, force: bool
    ) -> None:
        self._root, self._fingerprint, self._mode = root, fingerprint, mode
        self._manifest = manifest_path(root, "sort")
        self.companions = Companions()
        self.originals = Originals()
        self._places = Places(self.companions, self.originals)
        self._scratch: Scratch | None = None
        self._changed: set[Path] = set()
        numbered = (cluster_file_name(number, name) for number, name in enumerate(names))
        self._folders = [*numbered, OUTLIERS]
        # Looked at before the manifest, which another run writes before it fills any folder.
        filled = [root / folder for folder in self._folders if _is_filled(root / folder)]
        self._is_ours = self._follow_manifest()
        if not self._is_ours and filled and not force:
            raise GmmcolorError(
                f"{filled[0]} was not made by sort; choose a new --into, or add with --force"
            )
        for folder in self._folders:
            for path in (*disk.folders_between(root, folder), root / folder):
                if disk.is_link(path):
                    raise GmmcolorError(
                        f"{path} is a link, and nothing outside --into is changed; "
                        "remove the link, or choose a new --into"
                    )

    def plan(self, photos: Sequence[Photo]) -> list[Place]:
        claim = self._places.claim
        return [self._usable(claim(path, self._root / self._folders[n])) for path, n in photos]

    def add(self, photos: Sequence[Photo]) -> list[Place]:
        """Copies are made aside and flushed together, so none is ever seen half made."""
        if not self._is_ours:
            self._write_manifest()
            self._follow_manifest()  # another run may have been first
            self._is_ours = True
        places = self.plan(photos)
        missing = {row: photos[row][0] for row, place in enumerate(places) if not place.present}
        copies = self._copies(list(missing.values()))
        for (row, source), copy in zip(missing.items(), copies, strict=True):
            places[row] = self._settle(source, copy, places[row])
        return places

    def add_companions(self, placed: Iterable[tuple[str, Place]]) -> list[tuple[str, str]]:
        """Put each photo's companions beside it. Returns those left behind, and why."""
        wanted = {
            Path(beside(place.path, companion)): companion.path
            for photo, place in placed
            for companion in self.companions.of(photo)
        }
        missing, left = {}, []
        for target, source in wanted.items():
            if not self.originals.is_readable(source):
                left.append((source, "this companion cannot be read"))
            elif not os.path.lexists(target):
                missing[target] = source
            elif not self.originals.is_same(source, target):
                left.append((source, OTHER_VERSION))
        copies = self._copies(list(missing.values()))
        for (target, source), copy in zip(missing.items(), copies, strict=True):
            was_free = self._put_if_free(source, copy, target)
            if not was_free and not self.originals.is_same(source, target):
                left.append((source, OTHER_VERSION))
        return left

    def finish(self) -> None:
        if self._changed:
            disk.flush_folders([*self._changed, self._root, self._root.parent])
        if self._scratch is None:
            Scratch(self._root).sweep()

    def close(self) -> None:
        if self._scratch:
            with uninterrupted():
                self._scratch.remove()

    def _aside(self) -> Scratch:
        if self._scratch is None:
            self._scratch = Scratch(self._root)
            self._scratch.create()
        return self._scratch

    def _follow_manifest(self) -> bool:
        earlier = read_manifest(self._manifest)
        if not earlier:
            return False
        if list(earlier.values()) != [[self._fingerprint]] * len(self._folders):
            raise GmmcolorError(f"{self._root} was filled from another model; choose a new --into")
        self._folders = list(earlier)  # as first named, so that editing names copies nothing
        return True

    def _write_manifest(self) -> None:
        staged = self._aside().new_path()
        write_manifest(staged, {name: [self._fingerprint] for name in self._folders})
        disk.flush_files([staged])
        self._move_if_free(staged, self._manifest)

    def _usable(self, place: Place) -> Place:
        if place.present and self._mode == "copy" and place.path.is_symlink():
            raise GmmcolorError(f"{place.path} is a link; for copies, choose a new --into")
        return place

    def _settle(self, source: str, copy: Path | None, place: Place) -> Place:
        """Put a photo in its place, or in the next if another run has taken that meanwhile."""
        while not place.present and not self._put_if_free(source, copy, place.path):
            place = self._usable(self._places.reconsider(source, place))
        return place

    def _copies(self, sources: list[str]) -> Sequence[Path | None]:
        """Made aside and flushed; or None for each, if links are wanted."""
        if self._mode != "copy":
            return [None] * len(sources)
        copies = [self.originals.copy(source, self._aside().new_path()) for source in sources]
        disk.flush_files(copies)
        for source, copy in zip(sources, copies, strict=True):
            if not self.originals.is_member(source):
                shutil.copystat(source, copy)  # only now, as Windows cannot flush a read-only file
                disk.clear_finder_lock(copy)
        return copies

    def _put_if_free(self, source: str, copy: Path | None, target: Path) -> bool:
        if target.parent not in self._changed:
            target.parent.mkdir(exist_ok=True)
            self._changed.add(target.parent)
        if copy:
            return self._move_if_free(copy, target)
        return _link_if_free(source, target, self._mode)

    def _move_if_free(self, staged: Path, target: Path) -> bool:
        if disk.try_link(staged, target):  # unlike a rename, this never replaces anything
            staged.unlink()
            return True
        self._aside().wait_for_turn()
        is_free = not os.path.lexists(target)
        if is_free:
            disk.move(staged, target, shown=target)
        self._aside().end_turn()
        return is_free


def _is_filled(path: Path) -> bool:
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


def _link_if_free(source: str, target: Path, mode: str) -> bool:
    try:
        (os.symlink if mode == "symlink" else os.link)(os.path.realpath(source), target)
    except FileExistsError:
        return False
    except OSError as error:
        why = "they are on different disks" if error.errno == errno.EXDEV else error.strerror
        other = "--mode symlink or --mode copy" if mode == "hardlink" else "--mode copy"
        raise GmmcolorError(
            f"cannot {mode} {source} into {target.parent}: {why}; use {other}"
        ) from None
    return True
