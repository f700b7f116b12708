"""A Gaussian mixture: parameters and scoring, with no data and no settings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike

from gmmcolor.arrays import Floats, Ints, slices
from gmmcolor.em.moments import TILE, Lift, best_rows
from gmmcolor.errors import UsageError
from gmmcolor.models.density import Density, Scores
from gmmcolor.settings import require

OUTLIER_TAIL = 0.001
DRAWN_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Mixture(Density):
    """Weights (K,), means (K, D) and whole covariance matrices (K, D, D)."""

    covariances: Floats

    def evaluate(self, points: ArrayLike) -> Scores:
        log_joint = self.log_joint(points)
        bound = self._log_peaks - chi_squared_bound(self.means.shape[1], OUTLIER_TAIL) / 2
        return Scores(log_joint, outlier=np.logical_and.reduce(log_joint < bound[:, None]))

    def log_joint(self, points: ArrayLike) -> Floats:
        """Log of weight times density (K, N), for points (N, D)."""
        rows = self._rows(points)
        result = np.empty((len(self.weights), len(rows)))
        for block, scores in self._scored_blocks(rows):
            result[:, block] = scores
        return result

    def predict(self, points: ArrayLike) -> Ints:
        rows = self._rows(points)
        result = np.empty(len(rows), np.intp)
        for block, scores in self._scored_blocks(rows):
            result[block] = best_rows(scores)
        return result

    def draw(self, components: Ints, rng: np.random.Generator) -> Floats:
        """Quick if they are sorted, since a run of one component is one product."""
        points = rng.standard_normal((len(components), self.means.shape[1]))
        roots = np.linalg.cholesky(self.covariances)
        starts = np.flatnonzero(np.diff(components, prepend=-1))
        for run, component in zip(np.split(points, starts)[1:], components[starts], strict=True):
            for block in slices(len(run), DRAWN_AT_ONCE):
                columns = roots[component] @ run[block].T  # long rows suit NumPy's loops
                columns += self.means[component, :, None]
                run[block] = columns.T
        return points

    def _rows(self, points: ArrayLike) -> Floats:
        rows = np.asarray(points, dtype=np.float64)
        if rows.ndim != 2 or rows.shape[1] != self.means.shape[1]:
            raise UsageError(f"points must have shape (N, {self.means.shape[1]}), not {rows.shape}")
        require(np.isfinite(rows).all(), "points must not hold NaN or infinity")
        return rows

    def _scored_blocks(self, rows: Floats) -> Iterator[tuple[slice, Floats]]:
        # A product for each whole tile sends every point through the same BLAS kernel, so its score
        # does not depend, even in the last bit, on which points it is batched with.
        size = self._lift.block_size(len(self.weights))
        for block in slices(len(rows), size):
            count = block.stop - block.start
            padded = np.zeros((rows.shape[1], math.ceil(count / TILE) * TILE))
            padded[:, :count] = rows[block].T
            lifted = self._lift(padded, self._center)
            scores = np.empty((len(self.weights), lifted.shape[1]))
            np.matmul(self._coefficients, _tiles(lifted), out=_tiles(scores))
            yield block, scores[:, :count]

    @cached_property
    def _lift(self) -> Lift:
        diagonal = np.count_nonzero(self.covariances) == self.means.size
        return Lift(self.means.shape[1], bool(diagonal))

    @cached_property
    def _center(self) -> Floats:
        """The median of the means, so that a wild component costs the others no precision."""
        order = self.means.argsort(axis=0)
        middle = (self.weights[order].cumsum(axis=0) < self.weights.sum() / 2).sum(axis=0)
        columns = np.arange(len(middle))
        return self.means[order[middle, columns], columns]

    @cached_property
    def _log_peaks(self) -> Floats:
        return np.log(self.weights) - np.linalg.slogdet(2 * np.pi * self.covariances)[1] / 2

    @cached_property
    def _coefficients(self) -> Floats:
        precisions = np.linalg.inv(self.covariances)
        return self._lift.coefficients(self._log_peaks, self.means - self._center, precisions)


def _tiles(columns: Floats) -> Floats:
    return columns.reshape(len(columns), -1, TILE).swapaxes(0, 1)


@cache
def chi_squared_bound(dimensions: int, tail: float) -> float:
    """The squared Mahalanobis distance that a share `tail` of a Gaussian's points exceed.

    SciPy has this, but importing it would add a fifth to the time of a typical run.
    """

    def share_beyond(bound: float) -> float:
        half = bound / 2
        powers = (dimensions / 2 - step for step in range(1, dimensions // 2 + 1))
        series = sum(math.exp(p * math.log(half) - half - math.lgamma(p + 1)) for p in powers)
        return series + dimensions % 2 * math.erfc(math.sqrt(half))

    low, high = 0.0, 2.0 * dimensions + 100
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if share_beyond(middle) > tail else (low, middle)
    return high
