"""The folders that `sort` fills. Files are only ever added: never moved, replaced or deleted."""

import errno
import filecmp
import json
import os
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from gmmcolor.errors import GmmcolorError
from gmmcolor.files.staging import PREFIX, file_hash, manifest_path, read_manifest
from gmmcolor.files.text import cluster_file_name

OUTLIERS = "outliers"
LONGEST_STEM = 200  # bytes, so that a suffix still fits a file name


class Shelves:
    """A folder for each cluster, and last one for outliers."""

    def __init__(self, root: Path, names: tuple[str, ...], fingerprint: str, force: bool) -> None:
        self._root, self._fingerprint = root, fingerprint
        self._manifest = manifest_path(root, "sort")
        self._claimed: set[str] = set()
        numbered = (cluster_file_name(number, name) for number, name in enumerate(names))
        self.folders = [*numbered, OUTLIERS]
        if earlier := read_manifest(self._manifest):
            if list(earlier.values()) != [[fingerprint]] * len(self.folders):
                raise GmmcolorError(f"{root} was filled from another model; choose a new --into")
            self.folders = list(earlier)  # as first named, so that editing names copies nothing
        elif not force:
            for path in (root / folder for folder in self.folders):
                if path.exists() and (not path.is_dir() or any(path.iterdir())):
                    raise GmmcolorError(
                        f"{path} was not made by sort; choose a new --into, or add with --force"
                    )

    def find_place(self, source: str, shelf: int) -> tuple[Path, bool]:
        """Where this photo belongs, and whether it is there already."""
        for name in _candidate_names(source):
            target = self._root / self.folders[shelf] / name
            if (key := str(target).casefold()) in self._claimed:
                continue
            taken = os.path.lexists(target)
            if not taken or _same_photo(source, target):
                self._claimed.add(key)
                return target, taken
        raise AssertionError("the names never run out")

    def add(self, source: str, target: Path, mode: str) -> None:
        if not self._manifest.exists():
            self._root.mkdir(parents=True, exist_ok=True)
            self._partial.write_text(
                json.dumps({name: [self._fingerprint] for name in self.folders})
            )
            self._partial.replace(self._manifest)
        target.parent.mkdir(exist_ok=True)
        if mode != "copy":
            _link(source, target, mode)
            return
        try:
            shutil.copy2(source, self._partial)
            if os.path.lexists(target):
                raise GmmcolorError(f"{target} appeared during the run; run sort again")
            self._partial.rename(target)
        except BaseException:
            self._partial.unlink(missing_ok=True)
            raise

    def tidy(self) -> None:
        """Remove the half-made copy that a killed run may have left."""
        for abandoned in self._root.glob(f"{PREFIX}sort-*.part"):
            abandoned.unlink(missing_ok=True)

    @property
    def _partial(self) -> Path:
        return self._root / f"{PREFIX}sort-{os.getpid()}.part"


def _candidate_names(source: str) -> Iterator[str]:
    """A photo's own name; failing that, one from its content, the same on every run."""
    name = os.path.basename(source)
    yield name
    stem, suffix = os.path.splitext(name)
    stem = os.fsencode(stem)[:LONGEST_STEM].decode(errors="ignore")
    mark = file_hash(Path(source))[:8]
    yield f"{stem}-{mark}{suffix}"
    yield from (f"{stem}-{mark}-{number}{suffix}" for number in count(2))


def _same_photo(source: str, target: Path) -> bool:
    if not target.is_file():
        return False
    if target.samefile(source):
        return True
    return not target.is_symlink() and filecmp.cmp(source, target, shallow=False)


def _link(source: str, target: Path, mode: str) -> None:
    try:
        (os.symlink if mode == "symlink" else os.link)(os.path.realpath(source), target)
    except OSError as error:
        why = "they are on different disks" if error.errno == errno.EXDEV else error.strerror
        other = "--mode symlink or --mode copy" if mode == "hardlink" else "--mode copy"
        raise GmmcolorError(
            f"cannot {mode} {source} into {target.parent}: {why}; use {other}"
        ) from None
