"""What a pixel classifier makes of colors that are unlike all of its examples.

Left alone, the broadest class wins them. But such a color is either a class in another light,
a blend of two classes along an edge, or something else altogether.
"""

from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Bools, Bytes, Floats, Ints
from gmmcolor.color.counts import pack, unpack
from gmmcolor.settings import UNKNOWN

# These trade a foreign object that is missed against a specimen in new light that is disowned.
# Distances are in levels of sRGB: a broad component has a white tag within 4 standard deviations.
LEAST_RADIUS = 48.0
TYPICAL = 0.97  # of a class's training pixels; the rest may be strays in a swatch
MARGIN = 1.8  # times their reach, which covers all but 1 in 80,000 of a Gaussian
SHADING = (0.5, 1.3)  # times a component's color
# A class in shadow is broad, and would claim the blends along an edge, so that dark things shrink.
# It gives up a color that lies on a blend's line, unless that is near a component, or nearer to
# a line of shades by more than the leeway.
ON_BLEND, NEAR_COMPONENT, LEEWAY = 7.0, 24.0, 3.0


@dataclass(frozen=True)
class Bound:
    """A color is unknown if it is far from every class's shades, and is no blend of two."""

    radii: tuple[float, ...]  # of each class, around its components' shades
    shares_blends: bool  # a blend goes to the nearer class, since the examples held no edges
    adapts_priors: bool = False  # to each image, since the examples did not show them
    has_shades: bool = False  # the last components are the classes in shadow, one for each

    def relabel(
        self, labels: Ints, rgb: Bytes, outlier: Bools, centers: Floats, classes: Ints
    ) -> Ints:
        """For colors (N, 3) and their labels, given the components' colors (K, 3) and classes."""
        cells, cell_of = np.unique(pack(rgb) & 0xF8F8F8, return_inverse=True)  # far fewer
        colors = unpack(cells) + 3.5
        to_shades = _to_shades(colors, centers)
        is_shade = (to_shades <= np.take(self.radii, classes)).any(axis=1)
        if self.has_shades:
            centers, classes = centers[: -len(self.radii)], classes[: -len(self.radii)]
        to_blends = _to_blends(colors, centers, classes)
        is_blend = to_blends <= LEAST_RADIUS
        labels = np.where((is_shade | is_blend)[cell_of], labels, UNKNOWN)
        if self.shares_blends:
            if self.has_shades:
                is_far = _squared_distances(colors, centers).min(axis=1) > NEAR_COMPONENT**2
                is_on = to_blends < np.minimum(to_shades.min(axis=1) + LEEWAY, ON_BLEND)
                outlier = outlier | (is_far & is_on)[cell_of]
            shared = outlier & is_blend[cell_of]
            distances = _squared_distances(rgb[shared].astype(np.float64), centers)
            labels[shared] = classes[distances.argmin(axis=1)]
        return labels


def class_radius(colors: Floats, weights: Floats, centers: Floats) -> float:
    """From one class's pixels (N, 3) and components (K, 3), in levels."""
    distances = _to_shades(colors, centers).min(axis=1)
    reach = np.quantile(distances, TYPICAL, weights=weights, method="inverted_cdf")
    return max(MARGIN * float(reach), LEAST_RADIUS)


def _to_shades(colors: Floats, centers: Floats) -> Floats:
    return _to_segments(colors, SHADING[0] * centers, SHADING[1] * centers)


def _to_blends(colors: Floats, centers: Floats, classes: Ints) -> Floats:
    """Each color's distance (N,) from the blends of its nearest component with another class."""
    nearest = _squared_distances(colors, centers).argmin(axis=1)
    distances = np.empty(len(colors))
    for component in np.unique(nearest):
        own, others = nearest == component, centers[classes != classes[component]]
        starts = np.broadcast_to(centers[component], others.shape)
        distances[own] = _to_segments(colors[own], starts, others).min(axis=1)
    return distances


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
