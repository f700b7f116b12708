"""What a pixel classifier makes of colors that are unlike all of its examples.

Left alone, the broadest class wins them. But such a color is either a class in another light,
a blend of two classes along an edge, or something else altogether.
"""

from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Floats, Ints
from gmmcolor.em.points import Points
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.settings import UNKNOWN

LEAST_DEVIATIONS = 6.0
COVERED = 0.9999  # of the training pixels lie within the bound
# These trade a foreign object that is missed against a specimen in new light that is disowned.
LEVELS = 48.0
SHADING = (0.5, 1.4)  # times a component's color
SKETCH_SIZE = 4000


@dataclass(frozen=True)
class Bound:
    """A color is unknown if it is beyond both distances."""

    deviations: float  # Mahalanobis distance, from every component
    levels: float  # distance in sRGB, from every component's shades and blends
    shares_blends: bool  # a blend goes to the nearer class, since the examples held no edges

    @classmethod
    def of(cls, mixture: Mixture, classes: list[Points], shares_blends: bool) -> "Bound":
        deviations = LEAST_DEVIATIONS
        for points in classes:
            own = points.sketch(SKETCH_SIZE) if len(points) > SKETCH_SIZE else points
            distances = _deviations(mixture, own.columns.T)
            reach = np.quantile(distances, COVERED, weights=own.weights, method="inverted_cdf")
            deviations = max(deviations, float(reach))
        return cls(deviations, LEVELS, shares_blends)

    def relabel(
        self, labels: Ints, rgb: Floats, deviations: Floats, centers: Floats, classes: Ints
    ) -> Ints:
        """Labels (N,) for colors (N, 3) that are outliers. `centers` (K, 3) are in levels too."""
        nearest = _squared_distances(rgb, centers).argmin(axis=1)
        to_shade = _to_segments(rgb, SHADING[0] * centers, SHADING[1] * centers).min(axis=1)
        to_blend = np.full(len(rgb), np.inf)
        for component in np.unique(nearest):
            own, others = nearest == component, centers[classes != classes[component]]
            starts = np.broadcast_to(centers[component], others.shape)
            to_blend[own] = _to_segments(rgb[own], starts, others).min(axis=1)
        if self.shares_blends:
            labels = np.where(to_blend <= self.levels, classes[nearest], labels)
        far = (deviations > self.deviations) & (np.minimum(to_shade, to_blend) > self.levels)
        return np.where(far, UNKNOWN, labels)


def least_deviations(mixture: Mixture, log_joint: Floats) -> Floats:
    """Each point's Mahalanobis distance (N,) from its nearest component, from scores (K, N)."""
    peaks = mixture.log_joint(mixture.means).diagonal()
    return np.sqrt(2 * (peaks[:, None] - log_joint).min(axis=0).clip(0))


def _deviations(mixture: Mixture, rows: Floats) -> Floats:
    return least_deviations(mixture, mixture.log_joint(rows))


def _dots(colors: Floats, others: Floats) -> Floats:
    # Not `@`: BLAS rounds a color differently depending on how many come with it.
    return np.einsum("nc,kc->nk", colors, others)


def _squared_distances(colors: Floats, others: Floats) -> Floats:
    lengths = np.vecdot(colors, colors)[:, None] + np.vecdot(others, others)
    return lengths - 2 * _dots(colors, others)


def _to_segments(colors: Floats, starts: Floats, ends: Floats) -> Floats:
    """Distances (N, K) from colors (N, 3) to the lines from `starts` to `ends` (K, 3)."""
    steps = ends - starts
    lengths = np.vecdot(steps, steps) + 1e-9
    along = _dots(colors, steps) - np.vecdot(starts, steps)
    t = (along / lengths).clip(0, 1)
    return np.sqrt((_squared_distances(colors, starts) - t * (2 * along - t * lengths)).clip(0))
