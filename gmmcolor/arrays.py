"""Array types, and blocks. Docstrings give shapes: N points, K components, D dimensions."""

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
