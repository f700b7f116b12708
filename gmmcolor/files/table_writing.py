"""Write tables as CSV, JSON or JSON Lines, a batch of rows at a time."""

import csv
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

import msgspec
import numpy as np

from gmmcolor.files.palette_file import PaletteWriter
from gmmcolor.files.table import Column, Table, as_list
from gmmcolor.files.text import escape_bytes, guard, printable
from gmmcolor.settings import TABLE_FORMATS, require, require_choice

PATH_COLUMNS = ("path", "labels", "destination", "aligned")
ROWS_AT_ONCE = 20_000


class TableWriter:
    def __init__(self, stream: TextIO, form: str) -> None:
        self._stream, self._form, self._started = stream, form, False
        self._escape = printable if stream.isatty() else escape_bytes

    def write(self, table: Table) -> None:
        for start in range(0, max(len(table), 1), ROWS_AT_ONCE):
            part = table[start : start + ROWS_AT_ONCE]
            self._stream.write(self._csv(part) if self._form == "csv" else self._json(part))
        self._stream.flush()

    def close(self) -> None:
        if self._form == "json":
            self._stream.write("\n]\n" if self._started else "[]\n")
        self._stream.flush()

    def _csv(self, table: Table) -> str:
        lines = _Lines()
        writer = csv.writer(lines)
        if not self._started:
            writer.writerow(guard(self._escape(name)) for name in table.columns)
        self._started = True
        writer.writerows(zip(*map(self._cells, table.columns.items()), strict=True))
        return "".join(lines)

    def _cells(self, named: tuple[str, Column]) -> Iterable[Any]:
        name, column = named
        values = as_list(column)
        if isinstance(column, np.ndarray) and column.dtype.kind in "fiu" and values:
            # The same shortest round-trip digits as repr(), ten times faster.
            return msgspec.json.encode(values).decode()[1:-1].split(",")
        cells: dict[Any, str] = {
            text: guard(self._escape(text), name in PATH_COLUMNS)
            for text in set(values)
            if isinstance(text, str)
        }
        if values and isinstance(values[0], bool):
            cells = {True: "true", False: "false"}
        return map(cells.get, values, values)

    def _json(self, table: Table) -> str:
        columns: dict[str, Column] = {
            name: [self._escape(v) if isinstance(v, str) else v for v in as_list(column)]
            for name, column in table.columns.items()
        }
        lines = msgspec.json.Encoder().encode_lines(list(Table(columns))).decode()
        if self._form == "jsonl" or not lines:
            return lines
        opening, self._started = ",\n" if self._started else "[\n", True
        return opening + lines[:-1].replace("\n", ",\n")


class _Lines(list[str]):
    """Takes csv's rows and ends them with LF. Told to do that itself, csv leaves CR unquoted."""

    def write(self, line: str) -> None:
        self.append(line[:-2] + "\n")


def writer_for(stream: TextIO, form: str) -> TableWriter | PaletteWriter:
    return (TableWriter if form in TABLE_FORMATS else PaletteWriter)(stream, form)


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
