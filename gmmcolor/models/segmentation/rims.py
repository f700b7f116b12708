"""Clusters of pixels that are no thing of their own: an object's rim, or a part of the backdrop.

Both raise the likelihood, so a search for K keeps them. Distances are along the line from one
cluster's mean to another's.
"""

from itertools import combinations

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.models.gaussian.mixture import Mixture

# A rim is spread along the line between two tighter clusters. These are shares of that line.
RIM_SPREAD = 0.15  # its standard deviation, at least
RIM_MARGIN = 0.15  # from its mean to either end, at least
RIM_OFFSET = 0.25  # from its mean to the line, at most
TIGHTER = 2.5  # times the standard deviation of either end
RIM_WEIGHT = 2.0  # times the weight of either end, at most
BACKDROP = 0.5  # of the pixels, at least
LEAST_PART = 0.1  # of the pixels; less may be a thing that lies on the backdrop
# The halves of an even gradient are 3.5 of their standard deviations apart.
PARTS_APART = 4.5
PARTS_ALONE = 3.0  # times that distance, to every other cluster
TINY = 1e-12  # two clusters may share a mean


def whole_things(mixture: Mixture) -> Mixture:
    """Without rims, and with a backdrop in one piece. A scene with no backdrop stays as it is."""
    count = len(mixture.weights)
    kept = list(range(count))
    for index in reversed(range(count)):
        ends = combinations([other for other in kept if other != index], 2)
        if any(_is_rim(mixture, index, *pair) for pair in ends):
            kept.remove(index)
    things = Mixture.join([mixture.select(np.array(kept))], [1])
    for parts in range(len(kept) - 1, 1, -1):
        if _are_one_backdrop(things, parts):
            return _merged(things, parts)
    return things if things.weights[0] > BACKDROP else mixture


def _is_rim(mixture: Mixture, index: int, one: int, other: int) -> bool:
    line, offset = mixture.means[[other, index]] - mixture.means[one]
    spreads, along = _spreads(mixture, line), offset @ line / (line @ line + TINY)
    return bool(
        RIM_MARGIN < along < 1 - RIM_MARGIN
        and np.linalg.norm(offset - along * line) < RIM_OFFSET * np.linalg.norm(line)
        and spreads[index] > max(RIM_SPREAD, TIGHTER * spreads[[one, other]].max())
        and mixture.weights[index] < RIM_WEIGHT * mixture.weights[[one, other]].min()
        and spreads[index] ** 2 * (line @ line) > np.trace(mixture.covariances[index]) / 3
    )


def _are_one_backdrop(mixture: Mixture, parts: int) -> bool:
    """Whether this many of the heaviest fill most of the picture, touch, and stand far off."""
    lines = mixture.means - mixture.means[0]
    distances = np.linalg.norm(lines, axis=1)
    spreads = [_spreads(mixture, lines[part])[[0, part]].mean() for part in range(1, parts)]
    return bool(
        mixture.weights[:parts].sum() > BACKDROP
        and mixture.weights[:parts].min() > LEAST_PART
        and PARTS_APART * min(spreads) > 1
        and distances[parts:].min() > PARTS_ALONE * distances[:parts].max()
    )


def _spreads(mixture: Mixture, line: Floats) -> Floats:
    """Each cluster's standard deviation along a line, as a share of its length."""
    return np.sqrt(mixture.covariances @ line @ line) / (line @ line + TINY)


def _merged(mixture: Mixture, parts: int) -> Mixture:
    """With one Gaussian for its first few."""
    weight, means = mixture.weights[:parts].sum(), mixture.means[:parts]
    shares = mixture.weights[:parts] / weight
    covariance = np.tensordot(shares, mixture.covariances[:parts], 1)
    covariance += np.cov(means.T, aweights=shares, bias=True)
    merged = Mixture(np.ones(1), (shares @ means)[None], covariance[None])
    rest = mixture.select(np.arange(parts, len(mixture.weights)))
    return Mixture.join([merged, rest], [weight, 1 - weight])
