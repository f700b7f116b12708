"""The E-step as two matrix products.

A point x is lifted to f = (1, x, upper triangle of x xᵀ). Each component's log density is then
linear in f, and its mass, sum and scatter are one weighted sum of f. Those sums, a row per
component, are the moments (K, F). They add, so blocks and threads are one map and one sum.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmmcolor.arrays import Floats, Ints

LEAST_EXPONENT = -100.0  # keeps exp() and the products that follow out of the slow denormal range
BLOCK_NUMBERS = 300_000  # features plus scores of a block: near cache size, yet few GIL handovers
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

    @property
    def width(self) -> int:
        return 1 + self.dimensions + len(self.pairs[0])

    def block_size(self, components: int) -> int:
        return max(BLOCK_NUMBERS // (self.width + components) // TILE, 1) * TILE

    def __call__(self, columns: Floats) -> Floats:
        """Features (F, N) of points (D, N)."""
        lifted = np.empty((self.width, columns.shape[1]))
        row = 1 + self.dimensions
        lifted[0], lifted[1:row] = 1, columns
        if self.diagonal:
            np.square(columns, out=lifted[row:])
            return lifted
        for index, x in enumerate(columns):
            np.multiply(x, columns[index:], out=lifted[row : row + self.dimensions - index])
            row += self.dimensions - index
        return lifted

    def coefficients(self, log_peaks: Floats, means: Floats, precisions: Floats) -> Floats:
        """W (K, F) such that W f is each component's log of weight times density.

        `log_peaks` is that value at the component's own mean.
        """
        result = np.empty((len(means), self.width))
        pull = (precisions @ means[:, :, None])[:, :, 0]
        result[:, 0] = log_peaks - 0.5 * (pull * means).sum(axis=1)
        result[:, 1 : 1 + self.dimensions] = pull
        result[:, 1 + self.dimensions :] = precisions[:, *self.pairs] * self._pair_factors
        return result

    def unpack(self, moments: Floats) -> tuple[Floats, Floats, Floats]:
        """Each component's mass (K,), mean (K, D) and covariance (K, D, D)."""
        rows, columns = self.pairs
        mass = moments[:, 0]
        averages = moments[:, 1:] / mass[:, None]
        means, products = averages[:, : self.dimensions], averages[:, self.dimensions :]
        covariances = np.zeros((len(mass), self.dimensions, self.dimensions))
        centered = products - means[:, rows] * means[:, columns]
        covariances[:, rows, columns] = covariances[:, columns, rows] = centered
        return mass, means, covariances


def exponentiate(log_joint: Floats) -> tuple[Floats, Floats]:
    """Turn scores (K, N) into unnormalized responsibilities, in place.

    Returns their column sums and each point's log density.
    """
    top = log_joint.max(axis=0)
    log_joint -= top
    np.exp(log_joint.clip(LEAST_EXPONENT, 0.0, out=log_joint), out=log_joint)
    totals = log_joint.sum(axis=0)
    top += np.log(totals)
    return totals, top


def expect(coefficients: Floats, lifted: Floats, weights: Floats) -> tuple[float, Floats]:
    """The weighted sum of one block's log densities, and its moments."""
    responsibilities = coefficients @ lifted
    totals, log_densities = exponentiate(responsibilities)
    responsibilities *= np.divide(weights, totals, out=totals)
    return float(weights @ log_densities), responsibilities @ lifted.T
