"""A table of distinct colors as weighted points."""

import numpy as np

from gmmcolor.arrays import Array, slices
from gmmcolor.color.counts import OPAQUE, unpack
from gmmcolor.color.spaces import from_srgb
from gmmcolor.em.points import BLOCK, Points


def color_points(table: Array, space: str) -> Points:
    """Each weighs its number of pixels. The table is merged and ordered already."""
    keys, columns = table["key"], np.empty((3, len(table)))
    for block in slices(len(table), BLOCK):
        columns[:, block] = from_srgb(unpack(keys[block]), space).T
    return Points(columns, table["weight"] / OPAQUE)
