"""Fair boundaries between the clusters of pixels.

A pixel on an edge is a blend of two colors, and the broader Gaussian wins all such blends. With
one covariance for all the clusters, each boundary lies about midway.
"""

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.em.points import Points
from gmmcolor.models.gaussian.mixture import Mixture

SKETCH_SIZE = 8000
MAX_STEPS = 200
TOL = 1e-4  # nats a pixel


def fair_boundaries(mixture: Mixture, points: Points, min_sd: float) -> Mixture | None:
    """The same clusters, refitted by EM with a tied covariance.

    None if they would not be the same: most of each one's pixels must have been its own before.
    """
    if len(mixture.weights) == 1 or (mixture.covariances == mixture.covariances[0]).all():
        return None
    if len(points) > SKETCH_SIZE:
        points = points.sketch(SKETCH_SIZE)
    rows, tied, previous = points.columns.T, mixture, -np.inf
    responsibilities, _ = mixture.evaluate(rows).posterior()
    for _ in range(MAX_STEPS):
        if not responsibilities.any(axis=1).all():
            return None
        tied = _tied_m_step(points, responsibilities, min_sd)
        responsibilities, log_densities = tied.evaluate(rows).posterior()
        likelihood = float(log_densities @ points.weights) / points.total
        if likelihood - previous < TOL:
            break
        previous = likelihood
    before, after, count = mixture.predict(rows), tied.predict(rows), len(mixture.weights)
    kept = np.bincount(after, points.weights * (before == after), count)
    return tied if (2 * kept > np.bincount(after, points.weights, count)).all() else None


def _tied_m_step(points: Points, responsibilities: Floats, min_sd: float) -> Mixture:
    """C = cov(x) - sum_k p_k (m_k - m)(m_k - m)ᵀ + min_sd² I, from responsibilities (K, N)."""
    masses = responsibilities * points.weights
    sizes = masses.sum(axis=1)
    weights, means = sizes / points.total, masses @ points.columns.T / sizes[:, None]
    offsets = means - points.mean
    within = points.covariance - (offsets.T * weights) @ offsets
    floor = max(min_sd**2, 1e-9 * points.covariance.trace())
    covariance = (within + within.T) / 2 + floor * np.eye(len(within))
    return Mixture(weights, means, np.tile(covariance, (len(weights), 1, 1)))
