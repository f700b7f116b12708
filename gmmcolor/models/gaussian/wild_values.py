"""Keep a mistyped value from taking a cluster, or from stretching one."""

import math

import numpy as np

from gmmcolor.arrays import Bools
from gmmcolor.em.points import Points
from gmmcolor.models.density import FitSummary
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.gaussian.selection import MixtureChooser
from gmmcolor.settings import ClusterCounts

MOST_WILD = 2  # rows; more may be a rare cluster
LEAST_ROWS = 40
TAIL = 0.02  # of a column's values, at each end, are left out of its span
WILD_SPANS = 3  # beyond it; for a Gaussian, that is 14 standard deviations out


class TableFitter(MixtureChooser):
    def fit(self, counts: ClusterCounts) -> tuple[Mixture, FitSummary]:
        """Without the wild rows, unless the given K has a cluster to spare for them."""
        points = self.whole.sample.points
        if not self.options.prior or self.distinct < LEAST_ROWS:
            return super().fit(counts)
        is_wild = self._wild_points()
        if not 0 < points.weights[is_wild].sum() <= MOST_WILD * points.weights.min():
            return super().fit(counts)
        rest = Points(points.columns[:, ~is_wild], points.weights[~is_wild])
        tame = MixtureChooser(rest, self.options, self.assumptions, self.whole.context)
        mixture, summary = tame.fit(counts)
        k = counts.values[0]
        if len(counts.values) == 1 and k > 1 and tame.fit_exactly(k - 1)[1].bic < summary.bic:
            return super().fit(counts)
        return mixture, summary

    def _wild_points(self) -> Bools:
        columns, ordered = self.whole.sample.points.columns, self.scale.values
        tail = max(math.ceil(TAIL * ordered.shape[1]), MOST_WILD)
        low, high = ordered[:, tail, None], ordered[:, -1 - tail, None]
        reach = WILD_SPANS * (high - low)
        is_beyond = (columns < low - reach) | (columns > high + reach)
        return np.logical_or.reduce(is_beyond & (reach > 0))
