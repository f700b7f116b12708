"""Many colors as few: a sample of the pixels, and the cells of a grid."""

from collections.abc import Iterable

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints
from gmmcolor.color.counts import OPAQUE, tabulate

FITTED_PIXELS = 20_000
_PLACE_VALUES = np.array([2.0**34, 2.0**17, 1])  # a cell's three indices, as one exact number


def sample_pixels(table: Array) -> Array:
    """Pixels at even steps along the sorted colors, if there are many colors."""
    if len(table) <= FITTED_PIXELS:
        return table
    running = table["weight"].cumsum()
    places = (np.arange(FITTED_PIXELS) + 0.5) * (running[-1] / FITTED_PIXELS)
    picks = running.searchsorted(places.astype(np.int64), "right")
    return tabulate(table["key"][picks], np.full(FITTED_PIXELS, OPAQUE))


def grid_cells(columns: Floats, side: float) -> Ints:
    """For points (3, N), a number from 0 for the cube that each lies in."""
    return np.unique(_PLACE_VALUES @ np.rint(columns / side), return_inverse=True)[1]


def sums_by(labels: Ints, rows: Iterable[Floats]) -> Floats:
    """Rows (R, N), summed over the points of each label that occurs: (R, K)."""
    return np.array([np.bincount(labels, row) for row in rows])
