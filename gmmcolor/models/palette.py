"""One image's main colors."""

import numpy as np

from gmmcolor.arrays import Array, Bytes, Floats, slices
from gmmcolor.color.counts import OPAQUE, tabulate, unpack
from gmmcolor.color.spaces import from_srgb, to_srgb
from gmmcolor.em.moments import best_rows
from gmmcolor.em.points import BLOCK
from gmmcolor.models.assumptions import Assumptions
from gmmcolor.models.color_points import color_points
from gmmcolor.models.context import Context
from gmmcolor.models.gaussian.fitting import MixtureFitter
from gmmcolor.settings import ModelOptions

SOFTNESS = 0.01  # the components' standard deviation, as a share of the image's own
STARTS = 6
TOL = 0.075
FITTED_PIXELS = 20_000  # the colors are fitted to this many; their shares count every pixel


def main_palette(table: Array, k: int, space: str, seed: int) -> tuple[Floats, Floats]:
    """K distinct 8-bit sRGB colors (as 0 to 1) and their shares, largest first.

    Small, round components of equal weight keep each color close to its pixels. Long ones
    would stretch from shadow to highlight, and average to mud. Softer ones would pay to put
    two on a plain backdrop.
    """
    fitted = sample_pixels(table)
    colors = unpack(fitted["key"])
    if len(fitted) > k:
        points = color_points(fitted, space)
        min_sd = SOFTNESS * float(np.linalg.norm(points.sd))
        options = ModelOptions("fixed", True, STARTS, seed, TOL, min_sd=min_sd, prior=0)
        mixture, _ = MixtureFitter(points, options, Assumptions(), Context()).fit_exactly(k)
        colors = np.rint(to_srgb(mixture.means, space) * 255).astype(np.uint8)
    while True:
        shares, worst = _nearest(table, colors, space)
        colors, shares = colors[shares > 0], shares[shares > 0]
        if len(colors) == min(k, len(table)):
            order = np.argsort(-shares, kind="stable")
            return colors[order] / 255, shares[order]
        colors = np.vstack([colors, worst])  # such as when two means rounded to one color


def sample_pixels(table: Array) -> Array:
    """Pixels at even steps along the sorted colors, if there are many colors."""
    if len(table) <= FITTED_PIXELS:
        return table
    running = table["weight"].cumsum()
    places = (np.arange(FITTED_PIXELS) + 0.5) * (running[-1] / FITTED_PIXELS)
    picks = running.searchsorted(places.astype(np.int64), "right")
    return tabulate(table["key"][picks], np.full(FITTED_PIXELS, OPAQUE))


def _nearest(table: Array, colors: Bytes, space: str) -> tuple[Floats, Bytes]:
    """The share of weight nearest to each color, and the table's color that is worst served."""
    centers, weights, worst = from_srgb(colors, space), np.zeros(len(colors)), (-1.0, 0)
    for block in slices(len(table), BLOCK):
        points = color_points(table[block], space)
        nearness = 2 * centers @ points.columns - np.square(centers).sum(axis=1, keepdims=True)
        labels = best_rows(nearness)
        weights += np.bincount(labels, points.weights, len(colors))
        errors = np.square(points.columns - centers.T.take(labels, 1)).sum(axis=0) * points.weights
        worst = max(worst, (errors.max(), block.start + errors.argmax()))
    return weights / weights.sum(), unpack(table["key"][[worst[1]]])
