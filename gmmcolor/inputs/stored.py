"""Inputs that hold features already: tables, arrays of points and feature files."""

import os
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gmmcolor.arrays import Array
from gmmcolor.errors import GmmcolorError, UsageError
from gmmcolor.files.feature_file import read_features, read_header
from gmmcolor.files.model_file import recipe_fields
from gmmcolor.files.sheet import Sheet, read_sheet
from gmmcolor.files.table_reading import DataTable, TableRequest, color_scale, read_table
from gmmcolor.files.text import unescape_bytes
from gmmcolor.images.finding import Finder
from gmmcolor.inputs.choices import FeatureOptions
from gmmcolor.inputs.shards import are_disjoint, report_gaps
from gmmcolor.inputs.table_paths import located_paths
from gmmcolor.kinds import kind_of
from gmmcolor.kinds.base import Kind
from gmmcolor.runtime.batches import Batch
from gmmcolor.runtime.run import Run
from gmmcolor.settings import Recipe, TableOptions, changed_options, names_in, require

LARGEST_VALUE = 1e45  # so that products of squares stay within a model file's limits

StoredInput = str | Array | Sheet


class FeatureInputs:
    """Also settles the `kind` of all the inputs, which these may imply."""

    def __init__(
        self,
        run: Run,
        items: list[StoredInput],
        wanted: Kind | FeatureOptions,
        options: TableOptions,
    ) -> None:
        self._run, self._options = run, options
        self._headers = {
            item: read_header(item, _check_recipe)
            for item in items
            if isinstance(item, str) and item.lower().endswith(".npz")
        }
        self.has_tables = len(self._headers) < len(items)
        for name in sorted(changed_options(options)):
            require(self.has_tables, f"--{name} needs a table as input")
        self._items: list[StoredInput | DataTable] = list(items)
        if isinstance(wanted, Kind):
            self.kind = wanted
        elif self._headers:
            self.kind = wanted.kind(next(iter(self._headers.values())).features)
        elif items:
            if len(names_in(options.columns)) not in (0, 3):  # they cannot be colors
                wanted = replace(wanted, features=None)
            _require_tables(wanted.kind(None))
            self._items[0] = first = self._table(items[0], (), True if wanted.features else None)
            self.kind = wanted.kind(_recipe_of(first))
        else:
            self.kind = wanted.kind(None)

    def batches(self, with_images: bool) -> Iterator[Batch]:
        """A batch for each input. Those that cannot give this kind are refused at once."""
        self._require_fitting(with_images)
        headers = list(self._headers.values())
        report_gaps(self._run, headers)
        for path, reason in dict.fromkeys(each for header in headers for each in header.skipped):
            self._run.skip(unescape_bytes(path), unescape_bytes(reason))
        batches = self._read()
        one_split = not self.has_tables and are_disjoint(headers)
        if with_images or (len(self._items) > 1 and not one_split):
            return _without_repeats(batches, self._run.finder if with_images else None)
        return batches

    def _require_fitting(self, with_images: bool) -> None:
        kind, recipe = self.kind, self.kind.recipe
        require(
            kind.reads_images or not with_images,
            "a model of plain numbers applies to points and to .csv or .tsv files, not to images",
        )
        if self.has_tables:
            _require_tables(kind)
            require(
                not kind.per_pixel or not (with_images or self._headers),
                "a table of pixels cannot be mixed with images or feature files; give one kind",
            )
        for path, header in self._headers.items():
            if header.features.extraction != recipe.extraction:
                made, wanted = (_describe(r.extraction) for r in (header.features, recipe))
                raise GmmcolorError(
                    f"{path} was made with another recipe ({made}) than this run needs "
                    f"({wanted}); extract it again with the same options"
                )

    def _read(self) -> Iterator[Batch]:
        kind, columns, rows_read = self.kind, self.kind.recipe.columns, 0
        for item in self._items:
            if isinstance(item, str) and item in self._headers:
                paths, labels, values = read_features(item, kind.check_features)
                yield Batch(paths, values, labels)
                continue
            table = self._table(item, columns, kind.reads_images)
            count, have = table.values.shape
            if columns and have != len(columns):
                raise UsageError(
                    f"{table.source} has {have} feature columns; the model needs {len(columns)}"
                )
            names = table.paths or rows_read + 1 + np.arange(count)
            yield Batch(names, table.values, table.labels, from_table=True)
            rows_read += count

    def _table(
        self, item: StoredInput | DataTable, columns: tuple[str, ...], color: bool | None
    ) -> DataTable:
        """`columns` are used if the call names none."""
        if isinstance(item, DataTable):  # the first, which has settled the kind
            return item
        options = self._options
        columns = names_in(options.columns) or columns
        request = TableRequest(columns, color, options.label, options.scale, options.decimal)
        if isinstance(item, np.ndarray):
            require(options.columns is None, "an array has no column names")
            table = _points(item, request)
        else:
            sheet = read_sheet(item) if isinstance(item, str) else item
            table = read_table(sheet, request)
            if table.paths:
                table = replace(table, paths=located_paths(sheet, table.paths))
        if not max(table.values.max(), -table.values.min()) < LARGEST_VALUE:
            raise UsageError(f"{table.source} holds NaN or a value beyond {LARGEST_VALUE:g}")
        if table.note:
            self._run.note(table.note)
        return table


def _require_tables(kind: Kind) -> None:
    require(
        kind.reads_tables,
        f"{kind.recipe.kind} features come from images or .npz feature files, not from a table",
    )


def _check_recipe(recipe: Recipe) -> None:
    if not kind_of(recipe).reads_images:
        raise ValueError(f"features of kind {recipe.kind}")


def _recipe_of(table: DataTable) -> Recipe:
    """Colors with paths are images' mean colors, and without they are picked pixels."""
    if table.is_color:
        return Recipe("pixels" if table.paths is None else "mean")
    return Recipe("table", columns=table.columns)


def _without_repeats(batches: Iterator[Batch], finder: Finder | None) -> Iterator[Batch]:
    """Leave out the images that an earlier batch has given, or that `finder` has seen."""
    seen: set[tuple[str, int]] = set()
    for batch in batches:
        paths, values, labels = batch.names, batch.features, batch.labels
        if isinstance(paths, list):
            keys = [(path, hash(row.tobytes())) for path, row in zip(paths, values, strict=True)]
            new = [row for row, key in enumerate(keys) if key not in seen]
            seen.update(keys)
            if finder:
                new = [row for row in new if _is_unseen(finder, paths[row])]
            kept_labels = labels and [labels[row] for row in new]
            batch = replace(
                batch, names=[paths[row] for row in new], features=values[new], labels=kept_labels
            )
        yield batch


def _is_unseen(finder: Finder, path: str) -> bool:
    return not os.path.isfile(path) or finder.is_new(path, os.stat(path))


def _points(array: Array, request: TableRequest) -> DataTable:
    require(array.size and array.dtype.kind in "fiub", "points must be a non-empty numeric array")
    require(not request.label, "--label names a column of a table file")
    if not request.color:
        columns = tuple(f"x{index}" for index in range(array.shape[1]))
        return DataTable("the array", array.astype(np.float64, copy=False), columns, False)
    require(array.shape[1] == 3, f"colors have 3 columns, not {array.shape[1]}")
    values = array.astype(np.float64) / (request.scale or color_scale(array, "the array"))
    require(values.min() >= 0 and values.max() <= 1, "the array's colors are out of range")
    return DataTable("the array", values, ("r", "g", "b"), True)


def _describe(recipe: Recipe) -> str:
    return ", ".join(f"{k} {v}" for k, v in recipe_fields(recipe).items() if k != "space")
