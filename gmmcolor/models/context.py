"""What a fit takes from outside its own points, and the variance floor."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.settings import Listener

OrderedMap = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

TABLE_FLOOR = 1e-3  # of each column's spread
LEAST_FLOOR = 1e-6  # of the spread; any lower, and rounding would swamp the scores


@dataclass(frozen=True)
class Context:
    map: OrderedMap = map  # how blocks of points are spread over threads
    listener: Listener = field(default_factory=Listener)
    independent: float = math.inf  # BIC counts at most this many points
    spread: Floats | None = None  # for one class of several: that of all the data
    covariance: Floats | None = None  # likewise: the pooled one, for the prior
    steps: Iterator[int] = field(default_factory=count)

    def tick(self) -> None:
        """Tell the listener of one more EM step. How many there will be is not known."""
        self.listener.progress("EM steps", next(self.steps), None)


def least_sd(spread: Floats, min_sd: float | None, isotropic: bool) -> Floats:
    """The floor for each coordinate. A plain table's columns may be in unlike units."""
    if isotropic:
        spread = np.full_like(spread, np.sqrt(np.mean(np.square(spread))))
    return spread * TABLE_FLOOR if min_sd is None else np.maximum(min_sd, spread * LEAST_FLOOR)
