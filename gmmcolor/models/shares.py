"""Describe an image by how much of each color it holds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gmmcolor.arrays import Array, Floats, slices
from gmmcolor.color.counts import cell_keys, cell_numbers, unpack
from gmmcolor.color.digest import ImageColors, as_shares
from gmmcolor.color.spaces import from_srgb, to_srgb
from gmmcolor.em.points import Points
from gmmcolor.models.assumptions import Assumptions
from gmmcolor.models.context import Context
from gmmcolor.models.density import Fitted
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.gaussian.selection import MixtureChooser
from gmmcolor.settings import ClusterCounts, ModelOptions

HUES = (
    *("rose", "red", "orange", "yellow", "lime", "green"),
    *("teal", "cyan", "azure", "blue", "violet", "magenta"),
)
NEUTRALS = ("black", "gray", "white")
# These were tuned on cars, shop thumbnails and landscapes.
DULLEST, MOST_VIVID = 0.02, 0.2  # chromas between which a color goes from neutral to its hue
NEUTRAL_WEIGHT = 0.085  # of a gray pixel beside a vivid one, so that a car outvotes its road
NEUTRAL_EDGES, EDGE_WIDTH = (0.4, 0.8), 0.1  # in lightness
IMAGES_AT_ONCE = 256
FEW_IMAGES = 500  # fewer cannot support a covariance of 15 dimensions for each cluster


class Bins:
    """Twelve hues and three neutrals. An image's point is the square roots of its shares of them.

    The roots make distances the Hellinger distance, in which small shares count.
    """

    @property
    def axes(self) -> tuple[str, ...]:
        return HUES + NEUTRALS

    @property
    def colors(self) -> Floats:
        """Each bin's own sRGB color (B, 3)."""
        angles = np.linspace(0, 2 * np.pi, len(HUES), endpoint=False)
        lightness = 0.67 + 0.15 * np.sin(angles)  # yellows are light, and blues dark
        hues = np.column_stack([lightness, 0.16 * np.cos(angles), 0.16 * np.sin(angles)])
        return to_srgb(np.vstack([hues, [[0.2, 0, 0], [0.6, 0, 0], [0.95, 0, 0]]]), "oklab")

    def points(self, tables: Array) -> Floats:
        """(N, D) for tables of colors."""
        parts = (ImageColors.of(tables[part]) for part in slices(len(tables), IMAGES_AT_ONCE))
        rows = (self._placed(np.sqrt(self.shares(colors))) for colors in parts)
        return np.vstack([np.empty((0, len(self.axes))), *rows])

    def shares(self, colors: ImageColors) -> Floats:
        """Each bin's share (N, B) of each image."""
        return as_shares(self._totals(colors))

    def shares_at(self, points: Floats) -> Floats:
        """Each bin's share (N, B) in images at these points."""
        return as_shares(np.square(self._roots_at(points).clip(1e-9)))

    def _totals(self, colors: ImageColors) -> Floats:
        lightness, _, hue = colors.polar
        vivid = vividness(colors)
        position = hue * (len(HUES) / 360)
        below = position.astype(np.intp)
        onward = vivid * (position - below)
        hues = colors.totals(below % len(HUES), len(HUES), vivid - onward)
        hues += colors.totals((below + 1) % len(HUES), len(HUES), onward)

        dull = NEUTRAL_WEIGHT * (1 - vivid)
        upper = (lightness > np.mean(NEUTRAL_EDGES)).astype(np.intp)
        past_edge = ((lightness - np.take(NEUTRAL_EDGES, upper)) / EDGE_WIDTH + 0.5).clip(0, 1)
        neutrals = colors.totals(upper, len(NEUTRALS), dull * (1 - past_edge))
        neutrals += colors.totals(upper + 1, len(NEUTRALS), dull * past_edge)
        return np.hstack([hues, neutrals])

    def _placed(self, roots: Floats) -> Floats:
        return roots

    def _roots_at(self, points: Floats) -> Floats:
        return points


def vividness(colors: ImageColors) -> Floats:
    """From 0 for a neutral to 1."""
    return ((colors.polar[1] - DULLEST) / (MOST_VIVID - DULLEST)).clip(0, 1)


@dataclass(frozen=True, eq=False)
class Vocabulary(Bins):
    """The bins that a model may bring with it: a pixel mixture's components, and a projection."""

    space: str
    words: Mixture
    center: Floats  # (B,)
    directions: Floats  # (D, B)

    @property
    def axes(self) -> tuple[str, ...]:
        return tuple(f"pc{index + 1}" for index in range(len(self.directions)))

    @property
    def colors(self) -> Floats:
        return to_srgb(self.words.means, self.space)

    def _totals(self, colors: ImageColors) -> Floats:
        cells = cell_numbers(colors.keys)
        return np.hstack([colors.totals(0, 1, word.take(cells)) for word in self._memberships])

    def _placed(self, roots: Floats) -> Floats:
        return np.array([self.directions @ (row - self.center) for row in roots])

    def _roots_at(self, points: Floats) -> Floats:
        return self.center + points @ self.directions

    @cached_property
    def _memberships(self) -> Floats:
        """Of each cell of a coarse histogram, (B, CELLS)."""
        cells = from_srgb(unpack(cell_keys()), self.space)
        return np.ascontiguousarray(self.words.predict_proba(cells).T)


class SharesFitter:
    """Fits clusters of shares with the covariances that suit the job."""

    def __init__(
        self, points: Points, options: ModelOptions, assumptions: Assumptions, context: Context
    ) -> None:
        self.points, self.options, self.distinct = points, options, len(points)
        self.assumptions, self.context = assumptions, context

    def fit(self, counts: ClusterCounts) -> Fitted:
        if len(counts.values) > 1:
            # Most variances sit on the floor, yet BIC charges for each, and would stop at 1 or 2.
            return self._with("spherical").fit(counts)
        return self._with("tied" if self.points.total < FEW_IMAGES else "full").fit(counts)

    def refit(self, start: Mixture) -> Fitted:
        return self._with("full").refit(start)

    def _with(self, covariance: str) -> MixtureChooser:
        options = replace(self.options, covariance=covariance)
        return MixtureChooser(self.points, options, self.assumptions, self.context)
