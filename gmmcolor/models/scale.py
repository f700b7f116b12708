"""Where each column's values lie, how widely, and how finely, whatever a wild value does."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.em.points import Points
from gmmcolor.settings import ModelOptions

SAMPLE = 2000  # points, evenly spaced along the sorted ones
TAIL = 0.02  # of the points, at each end, may be wild
TABLE_FLOOR = 1e-3  # of a column's spread where its values are densest
LEAST_FLOOR = 1e-7  # of its spread; --min-sd 0 would leave nothing to divide by
LEAST_GRID_GAPS = 4  # fewer equal gaps may be chance, or the clusters themselves


@dataclass(frozen=True)
class Scale:
    values: Floats  # (D, n): a sample, with each column sorted on its own
    count: float  # of the rows that the sample stands for, with their repeats
    center: Floats  # (D,): the median
    spread: Floats  # (D,): the standard deviation, with wild values pulled in

    @classmethod
    def of(cls, points: Points) -> "Scale":
        """A column that is constant borrows the largest spread."""
        sampled = slice(None, None, len(points) // SAMPLE + 1)
        values, count = np.sort(points.columns[:, sampled], axis=1), points.weights[sampled].sum()
        tail = int(np.ceil(TAIL * (values.shape[1] - 3)))
        low, high = values[:, tail, None], values[:, -1 - tail, None]
        tamed = np.where(high > low, values.clip(2 * low - high, 2 * high - low), values)
        spread, varies = tamed.std(axis=1), values[:, -1] > values[:, 0]
        spread[~varies] = spread[varies].max() if varies.any() else 1.0
        return cls(values, count, values[:, values.shape[1] // 2], spread)

    def floor(self, options: ModelOptions, isotropic: bool) -> Floats:
        """Each column's least standard deviation: `min_sd`, or else one in its own units.

        That is far below the narrowest cluster, but not below half of the step that values are
        rounded to, where a component would fit the rounding, as a spike on one value. With no
        prior, plain maximum likelihood is wanted, spikes and all.
        """
        if options.min_sd is None:
            densest, steps = self._spacings
            floor = TABLE_FLOOR * np.minimum(self.spread, densest)
            if options.prior:
                floor = np.maximum(floor, steps / 2)
            return np.full_like(floor, floor.min()) if isotropic else floor
        floor = np.maximum(options.min_sd, LEAST_FLOOR * self.spread)
        return np.full_like(floor, floor.max()) if isotropic else floor

    @property
    def is_rounded(self) -> bool:
        """Whether every column that varies is, so that rows may repeat by chance."""
        densest, steps = self._spacings
        return bool(((steps > 0) | np.isinf(densest)).all())

    @cached_property
    def _spacings(self) -> Floats:
        return np.transpose([_spacing(column, self.count) for column in self.values])


def _spacing(values: Floats, count: float) -> tuple[float, float]:
    """For sorted values: five times the span of their densest fifth, and their step or 0."""
    gaps = values[1:] - values[:-1]
    distinct, gaps = values[np.append(True, gaps > 0)], gaps[gaps > 0]
    if not len(gaps):
        return np.inf, 0.0
    fifth = len(distinct) // 5 + 1
    densest = 5 * (distinct[fifth:] - distinct[:-fifth]).min()
    if 2 * len(distinct) <= count:
        usual = np.sort(gaps)[(len(gaps) - 1) // 2]
        on_grid = np.count_nonzero(np.abs(gaps - usual) < usual / 100)
        if on_grid >= max(len(gaps) / 2, LEAST_GRID_GAPS):
            return densest, usual
    return densest, 1.0 if (distinct == np.rint(distinct)).all() else 0.0
