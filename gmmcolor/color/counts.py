"""Tables of distinct colors. Whatever depends only on color is worked out on these, not on pixels.

A pixel is packed as red + green << 8 + blue << 16 + alpha << 24; a key is that without alpha.
A table is an array of COUNTS, sorted by key. Weights are sums of alpha, so they are integers,
and add up to the same bits in any order.
"""

from collections.abc import Iterable

import numpy as np

from gmmcolor.arrays import Array, Bools, Bytes, Ints, slices

PIXEL = np.dtype("<u4")
COUNTS = np.dtype([("key", PIXEL), ("weight", "<i8")])
OPAQUE = 255  # the weight of one whole pixel
KEY_MASK = 0xFFFFFF
CELLS = 16**3  # of a coarse histogram
BLOCK = 1 << 17  # entries at once, so that temporaries stay in the cache
SORT_LIMIT = 3_000_000  # past this many entries, adding into a table of all colors is faster


def pack(rgb: Bytes, alpha: int = 0) -> Ints:
    """Keys (N,) for colors (N, 3); or, with an alpha, pixels."""
    levels, pixels = np.ascontiguousarray(rgb).ravel(), np.empty(len(rgb), PIXEL)
    if len(rgb):
        # Four bytes are read at each color, which is ten times as fast as copying three.
        np.bitwise_and(np.ndarray(len(rgb) - 1, PIXEL, levels, strides=3), KEY_MASK, pixels[:-1])
        pixels[-1] = int.from_bytes(levels[-3:].tobytes(), "little")
    if alpha:
        pixels |= alpha << 24
    return pixels


def mostly_opaque(pixels: Ints) -> Bools:
    return pixels >= (OPAQUE // 2 + 1) << 24


def unpack(keys: Ints) -> Bytes:
    """Colors (N, 3) for keys (N,). Each channel is contiguous, which keeps NumPy's loops long."""
    keys, channels = np.ascontiguousarray(keys), np.empty((3, len(keys)), np.uint8)
    for index, channel in enumerate(channels):
        np.right_shift(keys, 8 * index, out=channel, casting="unsafe")
    return channels.T


def distinct_keys(keys: Ints) -> Ints:
    """Each key once, in order."""
    ordered = np.sort(keys)
    return ordered[_run_starts(ordered)]


def count_pixels(pixels: Ints) -> Array:
    """The table for packed pixels (N,), which it overwrites. Transparent ones are left out."""
    pixels.sort()
    visible = pixels[pixels.searchsorted(PIXEL.type(KEY_MASK + 1)) :]
    if len(visible) and visible[0] >> 24 != visible[-1] >> 24:
        alphas = (visible >> 24).astype(np.uint8)
        visible <<= 8
        visible |= alphas
        visible.sort()  # by color, then alpha
        np.copyto(alphas, visible, "unsafe")
        visible >>= 8
        starts = _run_starts(visible)
        return _table(visible[starts], np.add.reduceat(alphas, starts, dtype=np.int64))
    starts = _run_starts(visible)
    table = np.empty(len(starts), COUNTS)
    np.bitwise_and(visible[starts], KEY_MASK, out=table["key"])
    weights = table["weight"]  # worked out in place, since fresh memory costs more than arithmetic
    np.subtract(starts[1:], starts[:-1], out=weights[:-1])
    weights[-1:] = len(visible) - starts[-1:]
    weights *= visible[:1] >> 24
    return table


def tabulate(keys: Ints, weights: Ints) -> Array:
    """The table for keys in any order, with repeats."""
    order = np.argsort(keys, kind="stable")  # quick on the sorted runs that it mostly gets
    ordered = keys[order]
    starts = _run_starts(ordered)
    return _table(ordered[starts], np.add.reduceat(weights[order], starts))


def thinned(table: Array, size: int) -> Array:
    """At most `size` colors of about the same weight in all: even steps along the sorted pixels."""
    if len(table) <= size:
        return table
    running = table["weight"].cumsum()
    places = (np.arange(size) + 0.5) * (running[-1] / size)
    picks = running.searchsorted(places.astype(np.int64), "right")
    return tabulate(table["key"][picks], np.full(size, running[-1] // size))


def coarsen(table: Array) -> Array:
    """The same weights on 16 levels a channel: 0, 17, ... 255."""
    totals = np.bincount(cell_numbers(table["key"]), table["weight"], CELLS)  # exact below 2**53
    used = np.flatnonzero(totals)
    return _table(cell_keys()[used], totals[used])


def cell_numbers(keys: Ints) -> Ints:
    return (keys >> 4 & 0xF) | (keys >> 8 & 0xF0) | (keys >> 12 & 0xF00)


def cell_keys() -> Ints:
    cells = np.arange(CELLS, dtype=PIXEL)
    return 17 * ((cells & 0xF) | (cells & 0xF0) << 4 | (cells & 0xF00) << 8)


class Tally:
    """A running sum of tables, in bounded memory."""

    def __init__(self) -> None:
        self._waiting: list[Array] = []
        self._entries = 0
        self._all_colors: Ints | None = None

    def add(self, table: Array) -> None:
        if len(table):
            self._waiting.append(table)
            self._entries += len(table)
        if self._all_colors is None and self._entries > SORT_LIMIT and len(self._waiting) > 1:
            self._all_colors = np.zeros(KEY_MASK + 1, np.int64)
        while self._all_colors is not None and self._waiting:
            waiting = self._waiting.pop()
            for part in (waiting[block] for block in slices(len(waiting), BLOCK)):
                # NumPy's fast loop needs aligned arrays, which a record's fields are not.
                np.add.at(self._all_colors, part["key"].astype(np.intp), part["weight"].copy())

    def total(self) -> Array:
        if self._all_colors is not None:
            self._waiting, self._all_colors = [_used_colors(self._all_colors)], None
        elif len(self._waiting) > 1:
            fields = (
                np.concatenate([t[name] for t in self._waiting]) for name in ("key", "weight")
            )
            self._waiting = [tabulate(*fields)]
        return self._waiting[0] if self._waiting else np.empty(0, COUNTS)


def merge(tables: Iterable[Array]) -> Array:
    tally = Tally()
    for table in tables:
        tally.add(table)
    return tally.total()


def _used_colors(weights: Ints) -> Array:
    """The table for a weight at every key."""
    table, filled = np.empty(np.count_nonzero(weights), COUNTS), 0
    for block in slices(len(weights), BLOCK):
        keys = np.flatnonzero(weights[block] != 0) + block.start
        part, filled = table[filled : filled + len(keys)], filled + len(keys)
        part["key"], part["weight"] = keys, weights[keys]
    return table


def _run_starts(ordered: Ints) -> Ints:
    changes = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return np.flatnonzero(changes)


def _table(keys: Ints, weights: Array) -> Array:
    table = np.empty(len(keys), COUNTS)
    table["key"], table["weight"] = keys, weights
    return table
