"""Work out a function of color once for each color, and look it up ever after."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from gmmcolor.arrays import Array, Ints
from gmmcolor.color.counts import KEY_MASK, distinct_keys


class ColorMemo:
    """`function` takes keys (N,), and must give no zero: that marks a color not yet met.

    Threads may share one, since they can only write the same answer twice.
    """

    def __init__(self, function: Callable[[Ints], Array], dtype: DTypeLike) -> None:
        self._function, self._known = function, np.zeros(KEY_MASK + 1, dtype)

    def __call__(self, keys: Ints) -> Array:
        found = self._known.take(keys)
        if found.all():
            return found
        unknown = distinct_keys(keys[found == 0])
        self._known[unknown] = self._function(unknown)
        return self._known.take(keys)
