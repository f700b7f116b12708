"""Array types, blocks and distances. Shapes are in N points, K components and D dimensions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]


def slices(length: int, size: int) -> list[slice]:
    """Consecutive blocks of `size` that cover `length`. The last may be shorter."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def squared_distances(rows: Floats, centers: Floats) -> Floats:
    """|x|² - 2 x·c + |c|² (N, K), for rows (N, D) and centers (K, D)."""
    squares = rows @ (-2 * centers.T)
    squares += np.square(centers).sum(axis=1)
    squares += np.square(rows).sum(axis=1, keepdims=True)
    return np.abs(squares, out=squares)
