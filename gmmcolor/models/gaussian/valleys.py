"""Whether a mixture's components are separate clusters, or pieces of one.

A flat or skewed cluster takes several Gaussians, and BIC rightly wants them all. Two clusters
that touch overlap just as much as those pieces do, but their density dips between them.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.em.covariance import compose
from gmmcolor.em.moments import best_rows
from gmmcolor.models.gaussian.bimodality import gap_evidence, valley_evidence
from gmmcolor.models.gaussian.problem import MixtureProblem

TOUCHING = 0.02  # of the smaller one's points are shared, as by Gaussians 4.7 deviations apart
NESTED = 6  # times narrower in every direction: a spot on a backdrop, and no mere core
CROSSING = 3  # times wider one way and narrower another: two bars, and no mere bend
BLUR = 8  # floors squared, added before shapes are compared: a row of rounded values is no bar
STRAYS = 20  # points at most, and a third of their neighbor's, may be its tail
REACH = 3  # standard deviations beyond each mean that a histogram spans
FINE_BINS = 16  # in each bin, so that rounded values are shared fairly among bins


class Valley(NamedTuple):
    evidence: float  # in nats; above 0 if the two components are separate clusters
    pair: tuple[int, ...]


def weakest_valley(problem: MixtureProblem, moments: Floats, counted: float) -> Valley:
    """The first pair of components that is one cluster, or else the pair that is most in doubt.

    The points count as `counted` independent ones in all.
    """
    weakest = Valley(math.inf, ())
    for valley in _Landscape(problem, moments, counted).valleys():
        weakest = min(weakest, valley)
        if weakest.evidence <= 0:
            break
    return weakest


class _Landscape:
    def __init__(self, problem: MixtureProblem, moments: Floats, counted: float) -> None:
        self._columns, points = problem.sample.columns, problem.sample.points
        self._weights, self._means, variances, axes, _ = problem.m_step(moments)
        self._covariances = compose(variances, axes)
        self._whitening = axes.mT / np.sqrt(variances[..., None])
        self._shares = problem.responsibilities(moments)
        self._counts = self._shares * (points.weights * (counted / points.total))
        self._mass = self._counts.sum(axis=1)

    def valleys(self) -> Iterator[Valley]:
        """Between the components that touch, most shared first, and then around the small ones."""
        smaller = np.minimum.outer(self._mass, self._mass)
        shared = np.triu(self._counts @ self._shares.T / smaller, 1)
        pairs = np.argwhere(shared > TOUCHING)
        for pair in pairs[np.argsort(-shared[*pairs.T], kind="stable")].tolist():
            if not self._differ_in_shape(*pair):
                yield Valley(valley_evidence(*self._profiles(pair)), tuple(pair))
        for small in np.flatnonzero(self._mass < STRAYS).tolist():
            yield self._gap(small)

    def _differ_in_shape(self, one: int, other: int) -> bool:
        own, others = self._covariances[[one, other]] + BLUR * np.eye(len(self._columns))
        whitening = np.linalg.inv(np.linalg.cholesky(own))
        ratios = np.linalg.eigvalsh(whitening @ others @ whitening.T)
        least, most = np.sqrt(ratios[[0, -1]].clip(1e-30))
        return bool(max(least, 1 / most) > NESTED or min(1 / least, most) > CROSSING)

    def _profiles(self, pair: list[int]) -> tuple[Floats, Floats]:
        """A pair's histogram and its fitted density, along Fisher's discriminant."""
        means, covariances = self._means[pair], self._covariances[pair]
        direction = np.linalg.solve(covariances.sum(axis=0), means[1] - means[0])
        direction = (
            direction / np.linalg.norm(direction)
            if direction.any()
            else self._whitening[pair[0], 0]
        )
        means, variances = means @ direction, covariances @ direction @ direction
        reaches = REACH * np.sqrt(variances)
        low, high = (means - reaches).min(), (means + reaches).max()
        bins = int(np.clip(3 * self._mass[pair].sum() ** (1 / 3), 8, 48))
        width, fine = (high - low) / bins, bins * FINE_BINS
        places = (direction @ self._columns - low) * (FINE_BINS / width) + 1
        counts = self._counts[pair].sum(axis=0)
        histogram = np.bincount(places.clip(0, fine + 1).astype(int), counts, fine + 2)[1:-1]
        # Blurred by the floor, which is 1, or rounded values would look like a row of valleys.
        blur = np.exp(-np.square(np.arange(1 - fine // 2, fine // 2) * (width / FINE_BINS)) / 2)
        blur = blur[blur > 1e-4]
        histogram = np.convolve(histogram, blur / blur.sum(), "same").reshape(bins, -1).sum(axis=1)
        offsets = low + width * (np.arange(bins)[:, None] + 0.5) - means
        variances += width**2 / 12
        heights = np.exp(-np.square(offsets) / variances / 2) / np.sqrt(variances)
        return histogram, heights @ self._weights[pair]

    def _gap(self, small: int) -> Valley:
        """Between a few points and the nearest of the components that are far larger."""
        labels, larger = best_rows(self._shares), np.flatnonzero(self._mass > 3 * self._mass[small])
        if not len(larger):
            return Valley(math.inf, ())
        offsets = self._whitening[larger] @ (self._means[small] - self._means[larger])[..., None]
        large = larger[np.square(offsets).sum(axis=(1, 2)).argmin()]

        def distances(label: int) -> Floats:
            own = self._columns[:, labels == label] - self._means[large, :, None]
            return np.linalg.norm(self._whitening[large] @ own, axis=0)

        nearest = distances(small).min() if small in labels else 0
        farthest = distances(large).max(initial=REACH)
        return Valley(gap_evidence(self._mass[small], nearest / farthest), (small, large))
