"""Tables that list images, perhaps with other columns about them."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from gmmcolor.errors import GmmcolorError, UsageError
from gmmcolor.files.path_list import are_mostly_images
from gmmcolor.files.sheet import NumberCells, Sheet
from gmmcolor.files.table_columns import color_columns, named_columns, numeric_columns
from gmmcolor.files.table_reading import label_texts
from gmmcolor.files.text import original_texts
from gmmcolor.images.finding import FoundPath
from gmmcolor.inputs.choices import FeatureOptions
from gmmcolor.inputs.table_paths import located_paths
from gmmcolor.kinds import kind_class
from gmmcolor.kinds.base import Kind
from gmmcolor.runtime.run import Run
from gmmcolor.settings import TableOptions

SAMPLE_ROWS = 50
# Where several columns hold image files, such as photos and their masks, in this order.
_PHOTO_NAMES = ("^path$", "^image$", "photo|image|img|picture", "^file", "")
_MASK_NAME = re.compile(r"mask|label|seg|annot|truth|trimap|matte|(?<![a-z])gt(?![a-z])")
_CLASS_NAME = re.compile(r"label|class|category|target", re.IGNORECASE)

Wanted = Kind | FeatureOptions | None  # None: a command that takes only images


def path_column(sheet: Sheet) -> int | None:
    """The column that lists image files, if there is one."""
    listing = _image_columns(sheet)
    return min(listing, key=lambda index: _preference(sheet.header[index]), default=None)


def stands_for_images(sheet: Sheet, wanted: Wanted, options: TableOptions) -> bool:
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
        classes = [] if options.label else list(filter(_CLASS_NAME.search, numbers))
        as_classes = f"--label {classes[0]} if those are their classes, " if classes else ""
        raise UsageError(
            f"{sheet.path} lists images and also holds numbers; give {as_classes}--features mean "
            f"to cluster the images, or --columns {','.join(numbers)} to cluster the numbers"
        )
    return True


class Manifests:
    """Those of one call, which must agree on each image's class."""

    def __init__(self, run: Run, label: str | None) -> None:
        """With no `label` column, each image is labeled as if it had been named."""
        self._run, self._label = run, label
        self._classes: dict[str, str] = {}

    def images(self, sheet: Sheet) -> Iterator[FoundPath]:
        index = path_column(sheet)
        assert index is not None
        if others := [sheet.header[other] for other in _image_columns(sheet) if other != index]:
            self._run.note(
                f"{sheet.path}: using the images in column {sheet.header[index]}; "
                f"not {', '.join(others)}"
            )
        paths = located_paths(sheet, original_texts(sheet.columns[index], is_path=True))
        labels: Sequence[str | None] = [None] * len(paths)
        if self._label:
            labels = label_texts(sheet.columns[named_columns(sheet, [self._label], "--label")[0]])
        for row, (path, label) in enumerate(zip(paths, labels, strict=True)):
            if not path:
                yield FoundPath(f"{sheet.path}, {sheet.place(row)}", problem="it names no image")
                continue
            if label and (first := self._classes.setdefault(os.path.abspath(path), label)) != label:
                raise GmmcolorError(
                    f"{sheet.path}: {sheet.place(row)}: {path} is listed as {first!r} and again "
                    f"as {label!r}; give each image one class"
                )
            yield FoundPath(path, label=label)


def _image_columns(sheet: Sheet) -> list[int]:
    return [index for index, cells in enumerate(sheet.columns) if _lists_images(cells)]


def _preference(heading: str) -> tuple[bool, int]:
    """Lowest for the column that is likeliest to hold the photos."""
    name = heading.casefold()
    rank = next(rank for rank, pattern in enumerate(_PHOTO_NAMES) if re.search(pattern, name))
    return bool(_MASK_NAME.search(name)), rank


def _lists_images(cells: Sequence[str]) -> bool:
    if isinstance(cells, NumberCells):
        return False
    return are_mostly_images([cell for cell in islice(cells, SAMPLE_ROWS) if cell.strip()])


def _number_names(sheet: Sheet, paths: int, options: TableOptions) -> list[str]:
    label = named_columns(sheet, [options.label], "--label")[0] if options.label else None
    try:
        return [sheet.header[index] for index in numeric_columns(sheet, {paths, label})]
    except GmmcolorError:  # there are none that could be used
        return []
