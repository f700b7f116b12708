"""Find junk by its lack of neighbors.

The mixture cannot: EM grows a broad component around a few blank or tinted frames, and they
then lie well inside its ellipsoid.
"""

from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Bools, Floats, slices, squared_distances
from gmmcolor.em.points import Points
from gmmcolor.em.seeding import lloyd

LEAST_POINTS, MOST_POINTS = 30, 2000  # with fewer, every point is lonely; more are sketched
NEIGHBORS = 15  # so that a few junk frames cannot vouch for each other
NEIGHBOR_SHARE = 0.1  # at most, so that a small collection's groups can
MOST_CELLS, POINTS_PER_CELL = 128, 5
LEAST_CELL = 3  # distinct points; a smaller cell would give a user's row away
LLOYD_STEPS = 3
# The radius is the largest of these. It flags about 1.3% of ordinary photos.
USUAL_DISTANCES, QUANTILE, FLOORS = 3, 0.983, 20
MARGIN = 8  # over the count, is added to that quantile: of a few photos, it would flag the last one
BLOCK = 2000


@dataclass(frozen=True, eq=False)
class Isolation:
    """A point is isolated if under `neighbors` training points lie within `radius` of it.

    The training points are kept only as cells: `centers` (M, D) and `counts` (M,).
    """

    centers: Floats
    counts: Floats
    neighbors: float
    radius: float

    @classmethod
    def of(cls, points: Points, min_sd: float) -> "Isolation | None":
        if min(len(points), points.total) < LEAST_POINTS:
            return None
        if len(points) > MOST_POINTS:
            points = points.sketch(MOST_POINTS)
        weights = points.weights * min(MOST_POINTS / points.total, 1)
        centers, counts = _cells(points.columns, weights)
        neighbors = min(NEIGHBORS, NEIGHBOR_SHARE * counts.sum())
        squares = squared_distances(points.columns.T, centers)
        order = squares.argsort(axis=1)
        enough = np.count_nonzero(counts[order].cumsum(axis=1) < neighbors, axis=1)
        rows = np.arange(len(squares))
        distances = np.sqrt(squares[rows, order[rows, enough]])
        usual, rare = np.quantile(
            distances, [0.5, QUANTILE], weights=weights, method="inverted_cdf"
        )
        radius = max(USUAL_DISTANCES * usual, rare * (1 + MARGIN / counts.sum()), FLOORS * min_sd)
        return cls(centers, counts, float(neighbors), float(radius) * (1 + 1e-6))  # past rounding

    def flags(self, points: Floats) -> Bools:
        """Whether each of the points (N, D) is isolated."""
        result = np.empty(len(points), bool)
        for block in slices(len(points), BLOCK):
            near = squared_distances(points[block], self.centers) <= self.radius**2
            result[block] = near @ self.counts < self.neighbors
        return result


def _cells(columns: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Centers and whole counts, by a few steps of k-means from evenly spaced points."""
    count = min(len(weights) // POINTS_PER_CELL, MOST_CELLS)
    seeds = columns.T[np.linspace(0, len(weights) - 1, count).astype(int)]
    nearest = squared_distances(columns.T, seeds).argmin(axis=1)
    members = (nearest == np.arange(count)[:, None]).astype(np.float32)
    members = lloyd(columns - seeds.mean(axis=0)[:, None], weights, members[None], LLOYD_STEPS)[0]
    members = members[members.sum(axis=1) >= LEAST_CELL] * weights
    totals = members.sum(axis=1)
    return members @ columns.T / totals[:, None], np.ceil(totals)
