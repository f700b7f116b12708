"""The E-step as two matrix products.

A point x is lifted to f = (1, x, upper triangle of x xᵀ). Each component's log density is then
linear in f, and its mass, sum and scatter are one weighted sum of f. Those sums, a row per
component, are the moments (K, F). They add, so blocks and threads are one map and one sum.
Several starts can go through as one, along a first axis.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from gmmcolor.arrays import Floats, Ints

# By bytes a number. They keep exp() and the products that follow out of the slow denormal range.
LEAST_EXPONENTS = {8: -100.0, 4: -50.0}
BLOCK_SCORES = 120_000  # near cache size, yet few handovers of the GIL
BLOCK_PRODUCTS = 1_000_000  # up to this, OpenBLAS multiplies in place, up to four times as fast
LEAST_BLOCK = 1000  # points; with fewer, lifting them is all overhead
# Far from the center, a variance is a small difference of large numbers. Raising each mean square
# by this share keeps rounding from making it negative, or from swamping the scores.
ROUNDING_GUARD = 1e-12
TILE = 192  # a multiple of every BLAS kernel's width


@dataclass(frozen=True)
class Lift:
    """The lifted features for D dimensions. A diagonal lift leaves out the cross products."""

    dimensions: int
    diagonal: bool = False

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        each = np.arange(self.dimensions)
        rows, columns = (each, each) if self.diagonal else np.triu_indices(self.dimensions)
        return rows, columns

    @cached_property
    def _pair_factors(self) -> Floats:
        return np.where(self.pairs[0] == self.pairs[1], -0.5, -1.0)

    @cached_property
    def _matrix_places(self) -> Ints:
        """(D, D): where among the features each product is. One that is left out gets 0."""
        places = np.zeros((self.dimensions, self.dimensions), np.intp)
        places[self.pairs] = places.T[self.pairs] = np.arange(1 + self.dimensions, self.width)
        return places

    @cached_property
    def _guards(self) -> Floats:
        return 1 + ROUNDING_GUARD * np.eye(self.dimensions)

    @cached_property
    def _pair_places(self) -> Ints:
        return np.ravel_multi_index(self.pairs, (self.dimensions, self.dimensions))

    @property
    def width(self) -> int:
        return 1 + self.dimensions + len(self.pairs[0])

    def block_size(self, components: int) -> int:
        scores = min(BLOCK_SCORES, BLOCK_PRODUCTS // self.width)
        least = min(LEAST_BLOCK, BLOCK_PRODUCTS // self.width)
        return max(scores // max(components, 4), least, TILE) // TILE * TILE

    def __call__(self, columns: Floats, center: Floats, unit: Floats | None = None) -> Floats:
        """Features (F, N) of points (D, N), taken from `center` and in this `unit`."""
        lifted = np.empty((self.width, columns.shape[1]))
        row = 1 + self.dimensions
        lifted[0] = 1
        centered = np.subtract(columns, center[:, None], out=lifted[1:row])
        if unit is not None:
            centered *= 1 / unit[:, None]
        if self.diagonal:
            np.square(centered, out=lifted[row:])
            return lifted
        for index, x in enumerate(centered):
            np.multiply(x, centered[index:], out=lifted[row : row + self.dimensions - index])
            row += self.dimensions - index
        return lifted

    def coefficients(self, log_peaks: Floats, means: Floats, precisions: Floats) -> Floats:
        """W (K, F) such that W f is each component's log of weight times density.

        `log_peaks` is that value at the component's own mean.
        """
        pull = (precisions @ means[..., None])[..., 0]
        constant = log_peaks - 0.5 * np.vecdot(pull, means)
        pairs = precisions.reshape(*log_peaks.shape, -1).take(self._pair_places, axis=-1)
        return np.concatenate([constant[..., None], pull, pairs * self._pair_factors], axis=-1)

    def unpack(self, moments: Floats) -> tuple[Floats, Floats, Floats]:
        """Each component's mass (K,), mean (K, D) and covariance (K, D, D)."""
        averages = moments / moments[..., :1]
        means = averages[..., 1 : 1 + self.dimensions]
        covariances = averages.take(self._matrix_places, axis=-1)
        covariances *= self._guards
        covariances -= means[..., :, None] * means[..., None, :]
        if self.diagonal:
            covariances *= np.eye(self.dimensions)
        return moments[..., 0], means, covariances


def exponentiate(log_joint: Floats) -> tuple[Floats, Floats]:
    """Turn scores (K, N) into unnormalized responsibilities, in place.

    Returns their column sums and each point's log density.
    """
    top = log_joint.max(axis=-2)
    log_joint -= top[..., None, :]
    log_joint.clip(LEAST_EXPONENTS[log_joint.itemsize], 0.0, out=log_joint)
    np.exp(log_joint, out=log_joint)
    totals = log_joint.sum(axis=-2)
    top += np.log(totals)
    return totals, top


def expect(
    coefficients: Floats, lifted: Floats, weights: Floats, precision: DTypeLike = np.float64
) -> tuple[Floats, Floats]:
    """The weighted sum of one block's log densities, and its moments.

    The scores are differences of large numbers, so only what follows them may be less precise.
    """
    responsibilities = (coefficients @ lifted).astype(precision, copy=False)
    totals, log_densities = exponentiate(responsibilities)
    scale = np.divide(weights, totals, out=totals)[..., None, :]
    lifted = lifted.astype(precision, copy=False)
    if coefficients.shape[-2] > len(lifted):  # either side can take it; the smaller one does
        lifted = lifted * scale
    else:
        responsibilities *= scale
    return log_densities @ weights, (responsibilities @ lifted.mT).astype(np.float64, copy=False)


def best_rows(scores: Floats) -> Ints:
    """As `scores.argmax(axis=0)`, which would transpose them, at several times the cost."""
    countdown = np.arange(len(scores), 0, -1, dtype=np.min_scalar_type(len(scores)))
    first = ((scores == scores.max(axis=0)) * countdown[:, None]).max(axis=0)
    return np.subtract(len(scores), first + (first == 0), dtype=np.intp)  # NaN equals no maximum
