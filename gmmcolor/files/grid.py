"""Cut delimited text into cells, by the `csv` module's rules, without making a string of each.

A cell is a pair of offsets into the text's bytes, so columns of numbers go straight to a parser.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from gmmcolor.arrays import Bytes, Floats, Ints, slices

NEWLINE, SPACE, COMMA = b"\n ,"
# Bytes that UTF-8 never uses stand for the marks inside quotes, so that all the others part cells.
# They are: the delimiter, the CR of a CRLF, a CR alone, and LF. Only the last two end a line.
_STAND_INS = b"\xfc\xfd\xfe\xff"
_FOR_JSON = {".": bytes.maketrans(b",", b"?"), ",": bytes.maketrans(b",.", b".?")}
_FLOATS = msgspec.json.Decoder(list[float])


@dataclass(frozen=True)
class Grid:
    """The rows that are not blank. Cell `i` of the text lies between `marks[i]` and the next."""

    data: bytes
    delimiter: bytes
    marks: Ints
    firsts: Ints  # each row's first cell
    counts: Ints  # how many cells it has
    lines: Ints  # the line on which it ends

    @classmethod
    def parse(cls, text: str, delimiter: str) -> "Grid":
        """A quote that is never closed is a ValueError."""
        data, broken_lines = _unquoted(text.encode(errors="replace"), delimiter.encode())
        codes = np.frombuffer(data, np.uint8)
        marks = _marks(codes, ord(delimiter))
        ends = np.flatnonzero(codes[marks] == NEWLINE)  # the mark at -1 is one too
        lines = np.arange(1, len(ends)) + np.searchsorted(broken_lines, marks[ends[1:]])
        grid = cls(data, delimiter.encode(), marks, ends[:-1], np.diff(ends), lines)
        opening = codes[marks[grid.firsts] + 1]
        may_be_blank = (opening <= SPACE) | (opening > 127) | (opening == ord(delimiter))
        doubtful = np.flatnonzero(may_be_blank)
        blank = doubtful[[not "".join(row).strip() for row in grid.rows(doubtful)]]
        return grid.select(np.delete(np.arange(len(grid)), blank)) if len(blank) else grid

    def __len__(self) -> int:
        return len(self.firsts)

    def select(self, rows: slice | Ints) -> "Grid":
        return replace(
            self, firsts=self.firsts[rows], counts=self.counts[rows], lines=self.lines[rows]
        )

    def rows(self, rows: slice | Ints) -> Iterator[list[str]]:
        firsts = self.firsts[rows]
        before, after = self.marks[firsts], self.marks[firsts + self.counts[rows]]
        for start, end in zip(before.tolist(), after.tolist(), strict=True):
            yield self.data[start + 1 : end].translate(self._restore).decode().split("\0")

    def column(self, index: int, rows: slice | list[int]) -> list[str]:
        """A row that is too short gives an empty cell."""
        firsts, counts = self.firsts[rows], self.counts[rows]
        before, after = (self.marks[firsts + np.minimum(i, counts)] for i in (index, index + 1))
        spans = zip(before.tolist(), after.tolist(), strict=True)
        joined = b"\0".join([self.data[start + 1 : end] for start, end in spans])
        return joined.translate(self._restore).decode().split("\0")

    def rows_beyond(self, width: int) -> Ints:
        """Those that have anything but delimiters after their first `width` cells."""
        rows = np.flatnonzero(self.counts > width)
        firsts, counts = self.firsts[rows], self.counts[rows]
        rest = self.marks[firsts + counts] - self.marks[firsts + width]
        return rows[rest > counts - width]

    def has_commas(self) -> bool:
        """Inside any cell."""
        return self._restore.index(COMMA) in self.data

    def plain_numbers(self, columns: Ints, rows: slice, decimal_mark: str) -> Floats | None:
        """Exactly as written (N, D), for columns in rising order. None if any cell has a frill.

        The rows become one JSON array: what lies between the wanted cells is made blank.
        """
        if self.counts[rows].min() <= columns[-1]:
            return None
        cells = (self.firsts[rows, None] + columns).ravel()
        offset = self.marks[cells[0]]
        before, after = self.marks[cells] - offset, self.marks[cells + 1] - offset
        table = self._restore.translate(_FOR_JSON[decimal_mark])
        text = bytearray(b"[") + self.data[offset + 1 : offset + after[-1] + 1].translate(table)
        codes = np.frombuffer(text, np.uint8)
        gaps = np.flatnonzero(before[1:] > after[:-1])
        codes[_ranges(after[gaps] + 1, before[gaps + 1] + 1)] = SPACE
        codes[after] = COMMA
        codes[-1] = ord("]")
        try:
            return np.fromiter(_FLOATS.decode(text), float, len(cells)).reshape(-1, len(columns))
        except ValueError:
            return None

    @cached_property
    def _restore(self) -> bytes:
        """Translates the stand-ins back, and the delimiters between cells to NUL."""
        return bytes.maketrans(_STAND_INS + self.delimiter, self.delimiter + b"\r\r\n\0")


class GridCells(Sequence[str]):
    """One column. Its cells become text only where someone asks for that."""

    def __init__(self, grid: Grid, index: int) -> None:
        self._grid, self._index = grid, index

    def __len__(self) -> int:
        return len(self._grid)

    def __getitem__(self, row: Any) -> Any:
        return self._grid.column(self._index, [row])[0]

    def __iter__(self) -> Iterator[str]:
        for rows in slices(len(self), 256):
            yield from self._grid.column(self._index, rows)


def _unquoted(data: bytes, delimiter: bytes) -> tuple[bytes, Ints]:
    """With no quotes around cells, and LF after each row; and the line breaks inside cells."""
    if end := data.rfind(b'"') + 1:
        # Four pieces for each: what precedes it, its mark, its content, and its closing quote.
        pieces = re.split(rb'([%s\r\n]) *"((?:[^"]++|"")*+)("?)' % delimiter, b"\n" + data[:end])
        if len(pieces) > 1 and not pieces[-2]:
            line = len(b"".join([*pieces[:-3], b"."]).splitlines()) - 1
            raise ValueError(f"line {line}: a quote is never closed")
        del pieces[3::4]
        contents = b"\0".join(pieces[2::3]).replace(b'""', b'"').replace(b"\r\n", b"\xfd\n")
        hide = bytes.maketrans(delimiter + b"\xfd\r\n", _STAND_INS)
        pieces[2::3] = contents.translate(hide).split(b"\0")[: len(pieces) // 3]
        data = b"".join(pieces)[1:] + data[end:]
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data.endswith(b"\n"):
        data += b"\n"
    return data, np.flatnonzero(np.frombuffer(data, np.uint8)[:end] >= 0xFE)


def _marks(codes: Bytes, delimiter: int) -> Ints:
    found = [np.array([-1])]
    for block in slices(len(codes), 1 << 18):
        is_mark = (codes[block] == delimiter) | (codes[block] == NEWLINE)
        found.append(block.start + np.flatnonzero(is_mark))
    return np.concatenate(found)


def _ranges(starts: Ints, stops: Ints) -> Ints:
    """All the numbers of several ranges."""
    lengths = stops - starts
    return np.repeat(stops - lengths.cumsum(), lengths) + np.arange(lengths.sum())
