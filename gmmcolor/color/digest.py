"""A table of colors cut down to a few dozen, and many such tables handled as one."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints
from gmmcolor.color.counts import COUNTS, PIXEL, pack, tabulate, unpack
from gmmcolor.color.spaces import from_srgb, to_polar

MOST_COLORS = 32  # trades a cached image's 400 bytes, and the time to score it, against detail
LIGHTNESSES, HUES = 10, 18
CHROMA_EDGES = (0.03, 0.07, 0.13)
CHROMA_EMPHASIS = np.array([1.0, 2.5, 2.5])


def digest(table: Array) -> Array:
    """At most MOST_COLORS colors with all the table's weight, each the mean of like colors."""
    if len(table) <= MOST_COLORS:
        return table
    keys, weights = table["key"], table["weight"].astype(np.float64)
    cell_of, centers, vividness = _cells()
    cells = cell_of.take((keys >> 3 & 0x1F) | (keys >> 6 & 0x3E0) | (keys >> 9 & 0x7C00))
    totals = np.bincount(cells, weights, len(centers))
    used = np.flatnonzero(totals)
    kept = used[np.argsort(-totals[used] * vividness[used], kind="stable")[:MOST_COLORS]]
    nearest = np.zeros(len(centers), np.intp)
    nearest[used] = _cell_distances()[used][:, kept].argmin(axis=1)
    groups = nearest.take(cells)
    totals = np.bincount(groups, weights)
    sums = np.array([np.bincount(groups, weights * channel) for channel in unpack(keys).T])
    return tabulate(pack(np.rint(sums / totals).T.astype(np.uint8)), totals.astype(np.int64))


@cache
def _cells() -> tuple[Ints, Floats, Floats]:
    """The OkLCh cell of each color at 32 levels a channel; each cell's center and vividness."""
    levels = np.indices((32, 32, 32), np.uint8).reshape(3, -1)[::-1].T * 8 + 4
    oklab = from_srgb(levels, "oklab")
    lightness, chroma, hue = to_polar(oklab)
    ring = np.digitize(chroma, CHROMA_EDGES)
    sector = (hue * HUES / 360).astype(int) * (ring > 0)
    numbers = (ring * (HUES + 1) + sector) * LIGHTNESSES + (lightness * LIGHTNESSES).astype(int)
    cells = (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]
    centers = np.column_stack([np.bincount(cells, axis) / np.bincount(cells) for axis in oklab.T])
    return cells, centers, 0.03 + to_polar(centers)[1]


@cache
def _cell_distances() -> Floats:
    centers = _cells()[1] * CHROMA_EMPHASIS
    return np.square(centers[:, None] - centers).sum(axis=2)


@dataclass(frozen=True, eq=False)
class ImageColors:
    """The tables of `count` images, end to end. Each array has an entry for each color."""

    count: int
    images: Ints
    keys: Ints
    weights: Floats

    @classmethod
    def of(cls, tables: Array) -> "ImageColors":
        # np.concatenate would compare the record types of every pair of tables.
        joined = np.frombuffer(b"".join([table.tobytes() for table in tables]), COUNTS)
        images = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        return cls(len(tables), images, joined["key"].astype(PIXEL), joined["weight"].astype(float))

    @cached_property
    def oklab(self) -> Floats:
        return from_srgb(unpack(self.keys), "oklab")

    @cached_property
    def polar(self) -> tuple[Floats, Floats, Floats]:
        return to_polar(self.oklab)

    def totals(self, bins: Ints | int, size: int, factors: Floats | float = 1.0) -> Floats:
        """Each image's weight (count, size) in each bin, when each color counts by its factor."""
        totals = np.bincount(self.images * size + bins, self.weights * factors, self.count * size)
        return totals.astype(np.float64, copy=False).reshape(self.count, size)


def as_shares(totals: Floats) -> Floats:
    return totals / totals.sum(axis=-1, keepdims=True)
