"""Inputs that hold features already: tables, arrays of points and feature files."""

import os
from collections import Counter
from dataclasses import replace

import numpy as np

from gmmcolor.arrays import Array
from gmmcolor.errors import GmmcolorError, UsageError
from gmmcolor.files import feature_file
from gmmcolor.files.model_file import recipe_fields
from gmmcolor.files.sheet import Sheet, read_sheet
from gmmcolor.files.table import Column
from gmmcolor.files.table_reading import DataTable, TableRequest, color_scale, read_table
from gmmcolor.models.model import Features
from gmmcolor.settings import Recipe, names_in, require, require_choice
from gmmcolor.workflows.run import Run

LARGEST_VALUE = 1e45  # so that products of squares stay within a model file's limits


class Stored:
    def __init__(self, run: Run, items: list[str | Array | Sheet], label: str | None) -> None:
        self._run, self._items = run, items
        options = run.options
        self._request = TableRequest(
            names_in(options.get("columns")),
            None,
            label,
            options.get("scale"),
            options.get("decimal"),
        )
        require_choice("--decimal", self._request.decimal or "point", ("point", "comma"))
        require(options.get("scale", 1) > 0, "--scale must be above 0")
        self._headers = {
            index: feature_file.read_header(item)
            for index, item in enumerate(items)
            if isinstance(item, str) and item.lower().endswith(".npz")
        }
        self.has_tables = len(self._headers) < len(items)
        for name in ("columns", "scale", "decimal"):
            require(self.has_tables or name not in options, f"--{name} needs a table as input")
        require(self.has_tables or not label, "--label needs a table as input")
        self._tables: dict[int, DataTable] = {}
        self._rows_read = 0
        self._seen: set[tuple[str, int]] = set()

    def __bool__(self) -> bool:
        return bool(self._items)

    @property
    def has_rows_of_pixels(self) -> bool:
        return any(table.is_color and table.paths is None for table in self._tables.values())

    def implied_recipe(self, kind: str | None) -> Recipe | None:
        """The features that these inputs hold. `kind` is what the user asked for, if anything."""
        if self._headers:
            return next(iter(self._headers.values())).features
        if not self._items:
            return None
        table = self._table(0, replace(self._request, color=True if kind else None))
        if table.is_color:
            return Recipe("pixels" if table.paths is None else "mean")
        return Recipe("table", columns=table.columns)

    def check(self, recipe: Recipe, with_images: bool) -> None:
        """Refuse inputs that cannot give this recipe's features, and point out odd shards."""
        require(
            not (recipe.kind == "table" and with_images),
            "a model of plain numbers applies to tables and points, not to images",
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
        for index, header in self._headers.items():
            if header.features.extraction != recipe.extraction:
                made, wanted = (_describe(r.extraction) for r in (header.features, recipe))
                raise GmmcolorError(
                    f"{self._items[index]} was made with another recipe ({made}) than this run "
                    f"needs ({wanted}); extract it again with the same options"
                )
        self._with_images = with_images
        self._check_shards()

    def read(self, index: int, recipe: Recipe) -> tuple[Column, Features, list[str | None] | None]:
        """Names, features and labels."""
        if index in self._headers:
            paths, folders, values = feature_file.read_features(str(self._items[index]), recipe)
            return self._new_rows(paths, values, folders)
        plain = recipe.kind == "table"
        columns = self._request.columns or recipe.columns
        table = self._table(index, replace(self._request, columns=columns, color=not plain))
        if plain and table.values.shape[1] != len(recipe.columns):
            have, need = table.values.shape[1], len(recipe.columns)
            raise UsageError(f"{table.source} has {have} feature columns; the model needs {need}")
        first, self._rows_read = self._rows_read + 1, self._rows_read + len(table.values)
        labels = None if table.labels is None else list[str | None](table.labels)
        if table.paths:
            return self._new_rows(table.paths, table.values, labels)
        return np.arange(first, self._rows_read + 1), table.values, labels

    def _table(self, index: int, request: TableRequest) -> DataTable:
        if index not in self._tables:
            item = self._items[index]
            if isinstance(item, np.ndarray):
                require("columns" not in self._run.options, "an array has no column names")
                table = _points(item, request)
            else:
                table = read_table(read_sheet(item) if isinstance(item, str) else item, request)
            if not max(table.values.max(), -table.values.min()) < LARGEST_VALUE:
                raise UsageError(f"{table.source} holds NaN or a value beyond {LARGEST_VALUE:g}")
            if table.note:
                self._run.note(table.note)
            self._tables[index] = table
        return self._tables[index]

    def _new_rows(
        self, paths: list[str], values: Features, labels: list[str | None] | None
    ) -> tuple[Column, Features, list[str | None] | None]:
        """Leave out the images that an earlier input has given already."""
        if not self._may_overlap:
            return paths, values, labels
        keys = [(path, hash(row.tobytes())) for path, row in zip(paths, values, strict=True)]
        new = [row for row, key in enumerate(keys) if key not in self._seen]
        self._seen.update(keys)
        if self._with_images:
            is_new = self._run.finder.is_new
            new = [n for n in new if not os.path.isfile(p := paths[n]) or is_new(p, os.stat(p))]
        kept = [values[row] for row in new] if isinstance(values, list) else values[new]
        return [paths[row] for row in new], kept, labels and [labels[row] for row in new]

    def _check_shards(self) -> None:
        shards = Counter(header.shard or (0, 1) for header in self._headers.values())
        totals = {total for _, total in shards}
        one_split = not self.has_tables and len(totals) == 1 and max(shards.values()) == 1
        self._may_overlap = self._with_images or (len(self._items) > 1 and not one_split)
        if len(totals) > 1 and totals - {1} != {max(totals)}:
            self._run.note(f"the parts come from different splits, into {sorted(totals)} shards")
        for total in sorted(totals - {1}):
            for (number, _), count in sorted(s for s in shards.items() if s[0][1] == total):
                if count > 1:
                    self._run.skip(f"shard {number}/{total}", "repeated; its images count once")
            present = {number for number, own in shards if own == total}
            if missing := total - len(present):
                first = [n for n in range(min(total, len(present) + 10)) if n not in present]
                listed = ", ".join(f"{n}/{total}" for n in first) + ", ..." * (missing > len(first))
                self._run.skip(f"shard {listed}", "missing from the inputs")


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
