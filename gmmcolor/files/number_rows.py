"""Lines that hold nothing but plain numbers, as programs write them.

They are one JSON array but for their separators. So no text is made of them, which would take
several times as long as all the rest of an `assign`.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, BinaryIO

import msgspec
import numpy as np

from gmmcolor.arrays import Floats, slices

BLOCK_BYTES = 1 << 18
_decode = msgspec.json.Decoder(list[float | None]).decode


def number_rows(stream: BinaryIO, delimiter: bytes, width: int) -> Floats | None:
    """The rest of the stream (N, width), exactly as written. None if any line is anything else."""
    blocks = []
    while block := stream.read(BLOCK_BYTES) + stream.readline():
        if delimiter != b",":
            block = block.translate(bytes.maketrans(delimiter + b",", b"," + delimiter))
        cells = block.removesuffix(b"\n").replace(b"\n", b",null,")  # a row's end becomes NaN
        try:
            numbers = _decode(b"[%s,null]" % cells)
            rows = np.fromiter(numbers, float, len(numbers)).reshape(-1, width + 1)
        except ValueError:
            return None
        is_end = np.isnan(rows)
        if b"n" in block or not is_end[:, -1].all() or np.count_nonzero(is_end) > len(rows):
            return None
        blocks.append(rows[:, :-1])
    return np.concatenate(blocks) if blocks else None


class LineCells(Sequence[str]):
    """One column of such lines, for those who ask how a number was spelled."""

    def __init__(self, cells_of: Callable[[int], list[bytes]], count: int, index: int) -> None:
        self._cells_of, self._rows, self._index = cells_of, range(count), index

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, row: Any) -> Any:
        return self._cells_of(self._rows[row])[self._index].strip().decode()


def line_columns(data: bytes, delimiter: bytes, width: int) -> list[LineCells]:
    """Of all the lines but the first."""
    codes = np.frombuffer(data, np.uint8)[:-1]
    parts = slices(len(codes), BLOCK_BYTES)
    breaks = [part.start + np.flatnonzero(codes[part] == ord("\n")) for part in parts]
    bounds = np.concatenate([*breaks, [len(data)]])

    @lru_cache(4)  # every column looks at the same first rows
    def cells_of(row: int) -> list[bytes]:
        return data[bounds[row] + 1 : bounds[row + 1]].split(delimiter)

    return [LineCells(cells_of, len(bounds) - 1, index) for index in range(width)]
