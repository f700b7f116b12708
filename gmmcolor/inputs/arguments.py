"""Everything that can be an INPUT, sorted into images and stored features."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array
from gmmcolor.errors import UsageError
from gmmcolor.files.sheet import Sheet, frame_sheet, read_sheet, table_sheet
from gmmcolor.files.table import Table
from gmmcolor.files.table_reading import TABLE_SUFFIXES
from gmmcolor.images.archives import SEPARATOR, split_archive_path
from gmmcolor.images.finding import FoundPath, packs_in, paths_on_stdin
from gmmcolor.images.reading import check_image_array
from gmmcolor.images.source import Origin, Source
from gmmcolor.inputs.manifests import Manifests, Wanted, stands_for_images
from gmmcolor.inputs.stored import StoredInput
from gmmcolor.kinds.base import Kind
from gmmcolor.runtime.pipeline import Images
from gmmcolor.runtime.run import Run
from gmmcolor.settings import PathName, TableOptions, require

Input = PathName | Array | Image.Image
InputArgument = Input | Iterable[Input]

GROUP_FILES, GROUP_BYTES = 384, 32 << 20  # the bytes count where an archive is read ahead


class Arguments:
    """The inputs of one call, in order. Named files are checked now; all are read later."""

    def __init__(
        self,
        run: Run,
        given: InputArgument,
        wanted: Wanted = None,
        tables: TableOptions | None = None,
    ) -> None:
        """`wanted` and `tables` settle whether a table that lists images stands for them."""
        self._run = run
        self.in_memory: dict[str, Origin] = {}
        self.has_manifests = False
        items = [self._item(item) for item in _listed(given)]
        require(items, "no inputs were given")
        items = [each for item in items for each in _unpacked(item)]
        items = [item for item in items if not self._is_repeated_file(item)]
        if not isinstance(wanted, Kind) or wanted.reads_images:
            items = list(self._with_manifests_opened(items, wanted, tables or TableOptions()))
        self._items = items
        self.stored: list[StoredInput] = list(filter(_is_stored, items))
        self.has_images = len(self.stored) < len(items)

    def origin(self, name: str) -> Origin:
        """What to open for the image in a row's `path`."""
        if name in self.in_memory:
            return self.in_memory[name]
        if SEPARATOR not in name:
            return name
        from gmmcolor.images.archives.members import find_member

        return find_member(name) or name

    def images(self, command: str) -> Images:
        """For commands that need the pixels themselves."""
        require(not self.stored, f"{command} needs images, not tables, feature files or 2-D arrays")
        return self._images(self._items)

    def parts(self) -> Iterator[Images | None]:
        """Runs of images, with None in the place of each stored input."""
        for is_stored, items in groupby(self._items, _is_stored):
            if is_stored:
                yield from (None for _ in items)
            else:
                yield self._images(list(items))

    def _is_repeated_file(self, item: Any) -> bool:
        is_file = isinstance(item, str) and _is_stored(item)
        return is_file and not self._run.finder.is_new(item, os.stat(item))

    def _with_manifests_opened(
        self, items: list[Any], wanted: Wanted, tables: TableOptions
    ) -> Iterator[Any]:
        """After a table of numbers, the rest are taken for its like, and are read only in turn."""
        manifests = Manifests(self._run, tables.label)
        for position, item in enumerate(items):
            sheet = read_sheet(item) if _is_file(item, TABLE_SUFFIXES) else item
            if not isinstance(sheet, Sheet):
                yield item
            elif stands_for_images(sheet, wanted, tables):
                self.has_manifests = True
                yield from manifests.images(sheet)
            else:
                yield from (sheet, *items[position + 1 :])
                return

    def _item(self, item: Any) -> Any:
        if isinstance(item, str | os.PathLike):
            path = os.fsdecode(item)
            exists = path == "-" or os.path.lexists(path) or split_archive_path(path)
            require(exists, f"{path}: no such file or folder")
            return path
        if isinstance(item, Table):
            return table_sheet(item)
        if hasattr(item, "iloc") and item.ndim == 2:
            return frame_sheet(item)
        if isinstance(item, np.ndarray) and item.ndim == 2:
            return item
        if isinstance(item, np.ndarray):
            check_image_array(item)
        elif not isinstance(item, Image.Image):
            raise UsageError(f"an input is a path, an array or an image, not {type(item).__name__}")
        name = str(len(self.in_memory) + 1)
        self.in_memory[name] = item
        pixels = item.size if isinstance(item, np.ndarray) else item.width * item.height
        return Source(name, item, f"image-{name}", size=pixels // 4)

    def _images(self, items: list[str | FoundPath | Source]) -> Images:
        finder = self._run.finder
        entries: list[FoundPath | Source | None] = []  # None stands for standard input
        for item in items:
            if not isinstance(item, str):
                entries.append(item)
            else:
                entries += [None] if item == "-" else finder.expand(item)

        def arrivals() -> Iterator[list[Any]]:
            for is_stdin, group in groupby(entries, lambda entry: entry is None):
                if not is_stdin:
                    yield list(group)
                    continue
                for paths in paths_on_stdin(self._run.options.null):
                    yield [found for path in paths for found in finder.expand(path)]

        groups = (group for arrived in arrivals() for group in _groups(finder.sources(arrived)))
        archives = [e.path for e in entries if isinstance(e, FoundPath) and _is_archive(e)]
        total = len(entries) if all(entries) and not archives else None
        in_memory = all(isinstance(item, Source) and item.name in self.in_memory for item in items)
        return Images(groups, total, sum(map(os.path.getsize, archives)), in_memory)


def _groups(sources: Iterable[Source]) -> Iterator[list[Source]]:
    group, size = [], 0
    for source in sources:
        group.append(source)
        size += source.size
        if len(group) == GROUP_FILES or size > GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _unpacked(item: Any) -> list[Any]:
    """A folder of shards or of parts stands for them."""
    if isinstance(item, str) and os.path.isdir(item):
        return packs_in(item) or [item]
    return [item]


def _is_archive(entry: FoundPath) -> bool:
    return entry.root < 0 and split_archive_path(entry.path) == (entry.path, "")


def _listed(given: Any) -> list[Any]:
    if isinstance(given, str | os.PathLike | Image.Image) or hasattr(given, "columns"):
        return [given]
    if hasattr(given, "__array__"):
        array = np.asarray(given)
        one_column = array.ndim == 1 and array.dtype.kind in "fiub"
        require(not one_column, "points are a 2-D array; for one column, use reshape(-1, 1)")
        return list(array) if array.ndim in (1, 4) else [array]  # of paths, or of images
    if not isinstance(given, Iterable):
        raise UsageError(f"cannot read inputs of type {type(given).__name__}")
    return list(given)


def _is_stored(item: Any) -> bool:
    return isinstance(item, np.ndarray | Sheet) or _is_file(item, (".npz", *TABLE_SUFFIXES))


def _is_file(item: Any, suffixes: tuple[str, ...]) -> bool:
    return isinstance(item, str) and item.lower().endswith(suffixes) and os.path.isfile(item)
