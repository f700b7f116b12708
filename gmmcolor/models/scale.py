"""Where each column's values lie, how widely, and how finely, whatever a wild value does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmmcolor.arrays import Floats, slices
from gmmcolor.em.points import Points
from gmmcolor.settings import ModelOptions

SAMPLE = 2000  # points, evenly spaced along the sorted ones
SAMPLE_VALUES, LEAST_SAMPLE = 200_000, 500  # a wide table's is smaller
BLOCK_VALUES = 1 << 15  # their temporaries stay in the cache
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
        size = min(max(SAMPLE_VALUES // len(points.columns), LEAST_SAMPLE), SAMPLE)
        sampled = slice(None, None, len(points) // size + 1)
        values, count = points.columns[:, sampled].copy(), points.weights[sampled].sum()
        values.sort(axis=1)
        blocks = slices(len(values), BLOCK_VALUES // values.shape[1])
        spread = np.concatenate([_tamed_sd(values[block]) for block in blocks])
        varies = values[:, -1] > values[:, 0]
        spread[~varies] = spread[varies].max() if varies.any() else 1.0
        return cls(values, count, values[:, values.shape[1] // 2], spread)

    def floor(self, options: ModelOptions, isotropic: bool) -> Floats:
        """Each column's least standard deviation: `min_sd`, or else one in its own units.

        That is far below the narrowest cluster, but not below half of the step that values are
        rounded to, where a component would fit the rounding, as a spike on one value. With no
        prior, plain maximum likelihood is wanted, spikes and all.
        """
        if options.min_sd is None:
            floor = TABLE_FLOOR * np.minimum(self.spread, self._densest)
            if options.prior:
                floor = np.maximum(floor, self._steps / 2)
            return np.full_like(floor, floor.min()) if isotropic else floor
        floor = np.maximum(options.min_sd, LEAST_FLOOR * self.spread)
        return np.full_like(floor, floor.max()) if isotropic else floor

    @property
    def is_rounded(self) -> bool:
        """Whether every column that varies is, so that rows may repeat by chance."""
        return bool(((self._steps > 0) | (self.values[:, -1] == self.values[:, 0])).all())

    @cached_property
    def _densest(self) -> Floats:
        return self._of_distinct(_densest_spans)

    @cached_property
    def _steps(self) -> Floats:
        return self._of_distinct(lambda distinct: _rounding_steps(distinct, self.count))

    def _of_distinct(self, measure: Callable[[Floats], Floats]) -> Floats:
        """A measure of each column's distinct values. Columns with equally many go together."""
        is_new = np.ones(self.values.shape, bool)
        np.greater(self.values[:, 1:], self.values[:, :-1], out=is_new[:, 1:])
        distinct, counts = self.values[is_new], np.count_nonzero(is_new, axis=1)
        starts, measures = counts.cumsum() - counts, np.empty(len(counts))
        for count in set(counts.tolist()):
            alike = counts == count
            measures[alike] = measure(distinct[starts[alike, None] + np.arange(count)])
        return measures


def _tamed_sd(values: Floats) -> Floats:
    """Of each row of sorted values, with wild ones pulled in."""
    tail = int(np.ceil(TAIL * (values.shape[1] - 3)))
    low, high = values[:, tail, None], values[:, -1 - tail, None]
    reach = np.where(high > low, high - low, np.inf)
    tamed = values.clip(low - reach, high + reach)
    tamed -= tamed.mean(axis=1, keepdims=True)
    return np.sqrt(np.vecdot(tamed, tamed) / values.shape[1])


def _densest_spans(distinct: Floats) -> Floats:
    """Five times the span of the densest fifth of each row of sorted values."""
    fifth = distinct.shape[1] // 5 + 1
    return 5 * (distinct[:, fifth:] - distinct[:, :-fifth]).min(axis=1, initial=np.inf)


def _rounding_steps(distinct: Floats, count: float) -> Floats:
    """For each row of sorted values, the step that `count` values were rounded to, or 0."""
    gap_count = distinct.shape[1] - 1
    if not gap_count:
        return np.zeros(len(distinct))
    steps = np.where((distinct == np.rint(distinct)).all(axis=1), 1.0, 0.0)
    if 2 * distinct.shape[1] > count:
        return steps
    gaps = np.sort(distinct[:, 1:] - distinct[:, :-1], axis=1)
    usual = gaps[:, (gap_count - 1) // 2, None]
    on_grid = (np.abs(gaps - usual) < usual / 100).sum(axis=1)
    return np.where(on_grid >= max(gap_count / 2, LEAST_GRID_GAPS), usual[:, 0], steps)
