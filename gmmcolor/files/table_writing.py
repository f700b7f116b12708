"""Write tables as CSV, JSON or JSON Lines, a batch of rows at a time."""

import os
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TextIO

import msgspec
import numpy as np

from gmmcolor.files.palette_file import PaletteWriter
from gmmcolor.files.table import Column, Table, as_list, number_texts
from gmmcolor.files.text import escape_bytes, guard, printable
from gmmcolor.settings import TABLE_FORMATS, require, require_choice

PATH_COLUMNS = ("path", "labels", "destination", "aligned")
ROWS_AT_ONCE = 2000
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


class TableWriter:
    def __init__(self, stream: TextIO, form: str) -> None:
        self._stream, self._form, self._started = stream, form, False
        self._escape = printable if stream.isatty() else escape_bytes

    def write(self, table: Table) -> None:
        for start in range(0, len(table) or 1, ROWS_AT_ONCE):  # with no rows, still a header
            part = table[start : start + ROWS_AT_ONCE]
            self._stream.write(self._csv(part) if self._form == "csv" else self._json(part))
        self._stream.flush()

    def close(self) -> None:
        if self._form == "json":
            self._stream.write("\n]\n" if self._started else "[]\n")
        self._stream.flush()

    def _csv(self, table: Table) -> str:
        rows = zip(*map(self._cells, table.columns, table.columns.values()), strict=True)
        header = [] if self._started else [self._cells("", list(table.columns))]
        self._started = True
        return "\n".join([*map(",".join, chain(header, rows)), ""])

    def _cells(self, name: str, column: Column) -> Iterable[str]:
        if isinstance(column, np.ndarray) and column.dtype.kind in "fiu":
            return number_texts(column)
        values = as_list(column)
        cells = {value: self._cell(value, name in PATH_COLUMNS) for value in set(values)}
        return map(cells.__getitem__, values)

    def _cell(self, value: object, is_path: bool) -> str:
        """The csv module would look at every character of every number, at thrice the cost."""
        if not isinstance(value, str):
            return "" if value is None else str(value).lower()
        text = guard(self._escape(value), is_path)
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

    def _json(self, table: Table) -> str:
        columns = dict(table.columns)
        for name, column in columns.items():
            if not isinstance(column, np.ndarray) or column.dtype.kind not in "fiub":
                values = as_list(column)
                texts = {text: self._escape(text) for text in set(values) if isinstance(text, str)}
                columns[name] = list(map(texts.get, values, values))
        lines = msgspec.json.Encoder().encode_lines(Table(columns)).decode()
        if self._form == "jsonl" or not lines:
            return lines
        opening = ",\n" if self._started else "[\n"
        self._started = True
        return opening + lines[:-1].replace("\n", ",\n")


def writer_for(stream: TextIO, form: str) -> TableWriter | PaletteWriter:
    return TableWriter(stream, form) if form in TABLE_FORMATS else PaletteWriter(stream, form)


def write_tables(path: Path, tables: Iterable[Table], form: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = writer_for(stream, form)
        for table in tables:
            writer.write(table)
        writer.close()


def table_format(
    form: str | None, path: str | os.PathLike[str] | None = None, more: tuple[str, ...] = ()
) -> str:
    """The form that was asked for, or else the one that the file's name implies."""
    forms, suffix = TABLE_FORMATS + more, Path(path or "").suffix[1:].lower()
    implied = suffix if suffix in forms else None
    require(not (form and implied) or form == implied, f"--format {form} does not match {path}")
    require(form or implied or not suffix, f"cannot write .{suffix}; use .{', .'.join(forms)}")
    require_choice("--format", form or "csv", forms)
    return form or implied or "csv"
