"""One image's main colors."""

import numpy as np

from gmmcolor.arrays import Array, Floats
from gmmcolor.color.counts import unpack
from gmmcolor.color.spaces import from_srgb, to_srgb
from gmmcolor.em.points import Points
from gmmcolor.models.context import Context
from gmmcolor.models.learning import color_points
from gmmcolor.models.mixture_fitting import MixtureFitter
from gmmcolor.settings import ModelOptions

SOFTNESS = 0.05  # the components' standard deviation, as a share of the image's own
STARTS = 6
TOL = 3e-3


def main_palette(table: Array, k: int, space: str, seed: int) -> tuple[Floats, Floats]:
    """K distinct 8-bit sRGB colors (as 0 to 1) and their shares, largest first.

    Small, round components of equal weight keep each color close to its pixels. Long ones
    would stretch from shadow to highlight, and average to mud.
    """
    points = color_points(table, space)
    colors = unpack(table["key"])
    if len(table) > k:
        min_sd = SOFTNESS * float(np.linalg.norm(points.sd))
        options = ModelOptions("fixed", True, STARTS, seed, TOL, min_sd=min_sd, prior=0)
        mixture, _ = MixtureFitter(points, options, Context()).fit(k)
        colors = np.rint(to_srgb(mixture.means, space) * 255).astype(np.uint8)
    while True:
        shares, errors = _nearest(points, from_srgb(colors, space))
        colors, shares = colors[shares > 0], shares[shares > 0]
        if len(colors) == min(k, len(table)):
            order = np.argsort(-shares, kind="stable")
            return colors[order] / 255, shares[order]
        # Two means rounded to one color: add the color that is worst served.
        colors = np.vstack([colors, unpack(table["key"])[errors.argmax()]])


def _nearest(points: Points, centers: Floats) -> tuple[Floats, Floats]:
    """The share of weight nearest to each center, and each point's weighted squared error."""
    least, labels = np.full(len(points), np.inf), np.zeros(len(points), np.intp)
    for index, center in enumerate(centers):
        distances = sum(np.square(x - c) for x, c in zip(points.columns, center, strict=True))
        np.putmask(labels, distances < least, index)
        np.minimum(least, distances, out=least)
    return np.bincount(labels, points.weights, len(centers)) / points.total, least * points.weights
