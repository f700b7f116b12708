"""Tables that list images, perhaps with other columns about them."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from gmmcolor.errors import GmmcolorError, UsageError
from gmmcolor.files.sheet import NumberCells, Sheet
from gmmcolor.files.table_columns import color_columns, named_columns, numeric_columns
from gmmcolor.files.text import unescape_bytes, unguard
from gmmcolor.images.finding import FoundPath
from gmmcolor.images.reading import IMAGE_SUFFIXES
from gmmcolor.inputs.choices import FeatureOptions
from gmmcolor.kinds import kind_class
from gmmcolor.kinds.base import Kind
from gmmcolor.settings import TableOptions

SAMPLE_ROWS = 50
# Where several columns hold image files, such as photos and their masks, in this order.
PATH_NAMES = (
    "path",
    "image",
    "image_path",
    "file",
    "filepath",
    "file_path",
    "filename",
    "file_name",
)

Wanted = Kind | FeatureOptions | None  # None: a command that takes only images


def path_column(sheet: Sheet) -> int | None:
    """The column that lists image files, if there is one."""
    listing = [index for index in range(len(sheet.header)) if _lists_images(sheet, index)]
    for name in PATH_NAMES:
        for index in listing:
            if sheet.header[index].casefold() == name:
                return index
    return listing[0] if listing else None


def is_manifest(sheet: Sheet, wanted: Wanted, options: TableOptions) -> bool:
    """Whether to read the images that a table lists, and not its numbers."""
    paths = None if options.columns else path_column(sheet)
    if paths is None:
        return False
    if wanted is None:
        return True
    kind: Kind | type[Kind] | None = wanted if isinstance(wanted, Kind) else None
    if isinstance(wanted, FeatureOptions) and wanted.features:
        kind = kind_class(wanted.features)
    if color_columns(sheet, ()):  # as `features` writes them
        return kind is not None and not kind.reads_tables
    if kind is not None:
        return kind.reads_images
    if numbers := _number_names(sheet, paths, options):
        raise UsageError(
            f"{sheet.path} lists images and also holds numbers; give --features mean to cluster "
            f"the images, or --columns {','.join(numbers)} to cluster the numbers"
        )
    return True


def listed_images(sheet: Sheet, folder: str, label: str | None) -> Iterator[FoundPath]:
    """Paths are relative to `folder`. With no `label`, each is labeled as if it had been named."""
    index = path_column(sheet)
    assert index is not None
    paths, lines = list(sheet.columns[index]), list(sheet.lines)
    if _is_image_name(sheet.header[index]):  # a bare list has no header
        paths, lines = [sheet.header[index], *paths], [0, *lines]
    labels: Sequence[str | None] = [None] * len(paths)
    if label:
        labels = sheet.columns[named_columns(sheet, [label], "--label")[0]]
    for cell, line, own in zip(paths, lines, labels, strict=True):
        if not cell.strip():
            yield FoundPath(f"{sheet.path}, line {line}", problem="it names no image")
            continue
        path = os.path.join(folder, unescape_bytes(unguard(cell.strip(), is_path=True)))
        if "\\" in path and not os.path.lexists(path):  # the table was made on Windows
            path = path.replace("\\", "/")
        yield FoundPath(path, label=None if own is None else unescape_bytes(unguard(own.strip())))


def _lists_images(sheet: Sheet, index: int) -> bool:
    if isinstance(sheet.columns[index], NumberCells):
        return False
    cells = [cell for cell in islice(sheet.columns[index], SAMPLE_ROWS) if cell.strip()]
    return 2 * sum(map(_is_image_name, cells)) > len(cells)


def _is_image_name(cell: str) -> bool:
    return cell.strip().lower().endswith(IMAGE_SUFFIXES)


def _number_names(sheet: Sheet, paths: int, options: TableOptions) -> list[str]:
    label = named_columns(sheet, [options.label], "--label")[0] if options.label else None
    try:
        return [sheet.header[index] for index in numeric_columns(sheet, {paths, label})]
    except GmmcolorError:  # there are none that could be used
        return []
