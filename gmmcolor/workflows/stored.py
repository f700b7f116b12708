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
from gmmcolor.images.finding import Finder
from gmmcolor.settings import Recipe, names_in, require, require_choice
from gmmcolor.workflows.batches import Batch
from gmmcolor.workflows.run import Run
from gmmcolor.workflows.shards import are_disjoint, report_gaps

LARGEST_VALUE = 1e45  # so that products of squares stay within a model file's limits
TABLE_OPTIONS = ("columns", "scale", "decimal")

StoredInput = str | Array | Sheet


class Stored:
    def __init__(self, run: Run, items: list[StoredInput], label: str | None) -> None:
        self._run, self._items, options = run, items, run.options
        columns, scale, decimal = (options.get(name) for name in TABLE_OPTIONS)
        self._request = TableRequest(names_in(columns), None, label, scale, decimal)
        require_choice("--decimal", decimal or "point", ("point", "comma"))
        require(scale is None or scale > 0, "--scale must be above 0")
        self._headers = {
            item: read_header(item)
            for item in items
            if isinstance(item, str) and item.lower().endswith(".npz")
        }
        self.has_tables = len(self._headers) < len(items)
        for name in TABLE_OPTIONS:
            require(self.has_tables or name not in options, f"--{name} needs a table as input")
        require(self.has_tables or not label, "--label needs a table as input")
        self._first_table: DataTable | None = None  # kept, if it was read to find the recipe

    def __bool__(self) -> bool:
        return bool(self._items)

    def implied_recipe(self, kind: str | None) -> Recipe | None:
        """The features that these inputs hold. `kind` is what the user asked for, if anything."""
        if self._headers:
            return next(iter(self._headers.values())).features
        if not self._items:
            return None
        request = replace(self._request, color=True if kind else None)
        table = self._first_table = self._table(self._items[0], request)
        if table.is_color:
            return Recipe("pixels" if table.paths is None else "mean")
        return Recipe("table", columns=table.columns)

    def batches(self, recipe: Recipe, with_images: bool) -> Iterator[Batch]:
        """A batch for each input. Those that cannot give this recipe are refused at once."""
        self._require_fitting(recipe, with_images)
        shards = [header.shard for header in self._headers.values() if header.shard]
        report_gaps(self._run, shards)
        batches = self._read(recipe)
        one_split = len(shards) == len(self._items) and are_disjoint(shards)
        if with_images or (len(self._items) > 1 and not one_split):
            return _without_repeats(batches, self._run.finder if with_images else None)
        return batches

    def _require_fitting(self, recipe: Recipe, with_images: bool) -> None:
        require(
            not (recipe.kind == "table" and with_images),
            "a model of plain numbers applies to points and to .csv or .tsv files, not to images",
        )
        if self.has_tables:
            require(
                recipe.kind not in ("shares", "layout"),
                f"{recipe.kind} features come from images or .npz feature files, not from a table",
            )
            require(
                recipe.kind != "pixels" or not (with_images or self._headers),
                "a table of pixels cannot be mixed with images or feature files; give one kind",
            )
        for path, header in self._headers.items():
            if header.features.extraction != recipe.extraction:
                made, wanted = (_describe(r.extraction) for r in (header.features, recipe))
                raise GmmcolorError(
                    f"{path} was made with another recipe ({made}) than this run needs "
                    f"({wanted}); extract it again with the same options"
                )

    def _read(self, recipe: Recipe) -> Iterator[Batch]:
        plain, rows_read = recipe.kind == "table", 0
        columns = self._request.columns or recipe.columns
        request = replace(self._request, columns=columns, color=not plain)
        for index, item in enumerate(self._items):
            if isinstance(item, str) and item in self._headers:
                paths, labels, values = read_features(item, recipe)
                yield Batch(paths, values, labels)
                continue
            table = (self._first_table if index == 0 else None) or self._table(item, request)
            count, have = table.values.shape
            if plain and have != len(recipe.columns):
                need = len(recipe.columns)
                raise UsageError(
                    f"{table.source} has {have} feature columns; the model needs {need}"
                )
            yield Batch(table.paths or rows_read + 1 + np.arange(count), table.values, table.labels)
            rows_read += count

    def _table(self, item: StoredInput, request: TableRequest) -> DataTable:
        if isinstance(item, np.ndarray):
            require("columns" not in self._run.options, "an array has no column names")
            table = _points(item, request)
        else:
            table = read_table(read_sheet(item) if isinstance(item, str) else item, request)
        if not max(table.values.max(), -table.values.min()) < LARGEST_VALUE:
            raise UsageError(f"{table.source} holds NaN or a value beyond {LARGEST_VALUE:g}")
        if table.note:
            self._run.note(table.note)
        return table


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
                new = [
                    n
                    for n in new
                    if not os.path.isfile(p := paths[n]) or finder.is_new(p, os.stat(p))
                ]
            kept = [values[row] for row in new] if isinstance(values, list) else values[new]
            batch = Batch([paths[row] for row in new], kept, labels and [labels[r] for r in new])
        yield batch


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
