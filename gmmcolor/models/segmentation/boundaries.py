"""Fair boundaries between the clusters of pixels.

A pixel on an edge is a blend of two colors, and the broader Gaussian wins all such blends. With
one covariance for all the clusters, each boundary lies about midway.
"""

import numpy as np

from gmmcolor.em.points import Points
from gmmcolor.models.assumptions import Assumptions
from gmmcolor.models.context import Context
from gmmcolor.models.gaussian.fitting import MixtureFitter
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.settings import ModelOptions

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
    options = ModelOptions("tied", tol=TOL, max_iter=MAX_STEPS, min_sd=0, prior=0, ridge=min_sd**2)
    tied, _ = MixtureFitter(points, options, Assumptions(), Context()).refit(mixture)
    rows = points.columns.T
    before, after, count = mixture.predict(rows), tied.predict(rows), len(mixture.weights)
    kept = np.bincount(after, points.weights * (before == after), count)
    return tied if (2 * kept > np.bincount(after, points.weights, count)).all() else None
