"""Each class as it looks in a shadow, which its examples seldom show.

Without that, a shadow on the backdrop goes to the broadest class, which is often the lesions'.
"""

import numpy as np

from gmmcolor.arrays import Ints
from gmmcolor.color.spaces import from_srgb, to_srgb
from gmmcolor.models.gaussian.mixture import Mixture

# These trade shadows that count as lesions against gray lesions that count as backdrop. They were
# tuned on the training coffee leaves, with swatches and with one and five masks.
SHARE = 0.05  # of a class's weight
LIGHT = (0.4, 0.9)  # times its color
TINT = 8 / 255  # the standard deviation, in each channel, that nearby things add
SAMPLES = 4000


def with_shades(mixture: Mixture, classes: Ints, space: str) -> tuple[Mixture, Ints]:
    """One more component for each class, after all the others; and every component's class."""
    rng, priors = np.random.default_rng(0), np.bincount(classes, mixture.weights)
    means, covariances = [], []
    for label in range(len(priors)):
        points, _ = mixture.select(np.flatnonzero(classes == label)).sample_in_groups(SAMPLES, rng)
        lit = to_srgb(points, space)
        shaded = lit * rng.uniform(*LIGHT, (SAMPLES, 1)) + rng.normal(0, TINT, lit.shape)
        points = from_srgb(shaded.clip(0, 1), space)
        means.append(points.mean(axis=0))
        covariances.append(np.cov(points.T))
    shades = Mixture(priors.astype(np.float64), np.array(means), np.array(covariances))
    return Mixture.join([mixture, shades], [1 - SHARE, SHARE]), np.append(
        classes, range(len(priors))
    )
