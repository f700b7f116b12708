"""Everything that can be an INPUT, sorted into images and stored features."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array, slices
from gmmcolor.errors import UsageError
from gmmcolor.files.sheet import Sheet, frame_sheet, table_sheet
from gmmcolor.files.table import Table
from gmmcolor.files.table_reading import TABLE_SUFFIXES
from gmmcolor.images.finding import FoundPath, Source, paths_on_stdin
from gmmcolor.images.reading import Origin, check_image_array
from gmmcolor.inputs.stored import StoredInput
from gmmcolor.runtime.pipeline import Images
from gmmcolor.runtime.run import Run
from gmmcolor.settings import PathName, require

Input = PathName | Array | Image.Image
InputArgument = Input | Iterable[Input]

GROUP = 256


class Arguments:
    """The inputs of one call, in order. Named files are checked now; all are read later."""

    def __init__(self, run: Run, given: InputArgument) -> None:
        self._run = run
        self.in_memory: dict[str, Origin] = {}
        items = [self._item(item) for item in _listed(given)]
        require(items, "no inputs were given")
        self._parts: list[list[str | Source] | None] = []  # None stands for a stored input
        self.stored: list[StoredInput] = []
        for is_stored, group in groupby(items, _is_stored):
            if not is_stored:
                self._parts.append(list(group))
                continue
            for item in group:
                if not isinstance(item, str) or run.finder.is_new(item, os.stat(item)):
                    self._parts.append(None)
                    self.stored.append(item)
        self.has_images = any(self._parts)

    def origin(self, name: str) -> Origin:
        return self.in_memory.get(name, name)

    def images(self, command: str) -> Images:
        """For commands that need the pixels themselves."""
        require(not self.stored, f"{command} needs images, not tables, feature files or 2-D arrays")
        return self._images(self._parts[0] or [])

    def parts(self) -> Iterator[Images | None]:
        """Runs of images, with None in the place of each stored input."""
        return (None if part is None else self._images(part) for part in self._parts)

    def _item(self, item: Any) -> Any:
        if isinstance(item, str | os.PathLike):
            path = os.fsdecode(item)
            require(path == "-" or os.path.lexists(path), f"{path}: no such file or folder")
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

    def _images(self, items: list[str | Source]) -> Images:
        finder = self._run.finder
        entries: list[FoundPath | Source | None] = []  # None stands for standard input
        for item in items:
            if isinstance(item, Source):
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

        groups = (
            list(finder.sources(arrived[group]))
            for arrived in arrivals()
            for group in slices(len(arrived), GROUP)
        )
        return Images(groups, len(entries) if all(entries) else None)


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
    if isinstance(item, str):
        return item.lower().endswith((".npz", *TABLE_SUFFIXES)) and os.path.isfile(item)
    return isinstance(item, np.ndarray | Sheet)
