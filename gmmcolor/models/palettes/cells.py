"""Many colors as few: the cells of a grid."""

from collections.abc import Iterable

import numpy as np

from gmmcolor.arrays import Floats, Ints

FITTED_PIXELS = 20_000  # a palette's colors come from this many
_PLACE_VALUES = np.array([2.0**34, 2.0**17, 1])  # a cell's three indices, as one exact number


def grid_cells(columns: Floats, side: float) -> Ints:
    """For points (3, N), a number from 0 for the cube that each lies in."""
    return np.unique(_PLACE_VALUES @ np.rint(columns / side), return_inverse=True)[1]


def sums_by(labels: Ints, rows: Iterable[Floats]) -> Floats:
    """Rows (R, N), summed over the points of each label that occurs: (R, K)."""
    return np.array([np.bincount(labels, row) for row in rows])
