"""Describe an image by how much of each color it holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmmcolor.arrays import Array, Floats
from gmmcolor.color.counts import CELLS, cell_keys, cell_numbers, unpack
from gmmcolor.color.spaces import BLACK_TO_WHITE, from_srgb
from gmmcolor.em.points import Points, merge_points
from gmmcolor.models.assumptions import Assumptions
from gmmcolor.models.context import Context
from gmmcolor.models.gaussian.fitting import MixtureFitter
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.settings import ModelOptions

WORDS = 16
DIMENSIONS = 10
IMAGES_PER_DIMENSION = 15  # a small collection cannot support ten-dimensional covariances
WORD_FLOOR = 0.022  # of the range from black to white: about a histogram cell's own blur
IMAGE_WEIGHT = 1 << 20  # every image weighs this much, in whole numbers so that order is moot


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A pixel mixture whose components are color words, and a projection of their shares."""

    space: str
    words: Mixture
    center: Floats  # (W,)
    axes: Floats  # (D, W)

    def points(self, histograms: Array) -> Floats:
        """(N, D) for coarse color histograms."""
        rows = [self.axes @ (self.root_shares(table) - self.center) for table in histograms]
        return np.array(rows).reshape(len(rows), len(self.axes))

    def root_shares(self, histogram: Array) -> Floats:
        """Square roots make distances the Hellinger distance, in which small shares count."""
        weights = histogram["weight"] / histogram["weight"].sum()
        return np.sqrt(weights @ self._memberships.take(cell_numbers(histogram["key"]), axis=0))

    def shares_at(self, point: Floats) -> Floats:
        """Each word's share (W,) in an image at this point."""
        shares = np.square((self.center + point @ self.axes).clip(0))
        return shares / shares.sum()

    @cached_property
    def _memberships(self) -> Floats:
        return np.ascontiguousarray(self.words.predict_proba(_cell_colors(self.space)))


def learn_vocabulary(
    histograms: Array, weights: Floats | None, space: str, seed: int
) -> Vocabulary:
    """An image counts as many times as its weight says, and no more for being large."""
    repeats = np.ones(len(histograms)) if weights is None else weights
    totals = np.zeros(CELLS)
    for table, times in zip(histograms, repeats, strict=True):
        shares = np.ceil(table["weight"] * (IMAGE_WEIGHT / table["weight"].sum()))
        totals[cell_numbers(table["key"])] += np.ceil(times * shares)
    cells = Points(np.ascontiguousarray(_cell_colors(space)[totals > 0].T), totals[totals > 0])
    options = ModelOptions(starts=3, seed=seed, tol=1e-4, min_sd=WORD_FLOOR * BLACK_TO_WHITE[space])
    words, _ = MixtureFitter(cells, options, Assumptions(), Context()).fit_exactly(WORDS)

    count = len(words.weights)
    unprojected = Vocabulary(space, words, np.zeros(count), np.eye(count))
    roots = merge_points(unprojected.points(histograms), weights)
    dimensions = min(max(int(repeats.sum()) // IMAGES_PER_DIMENSION, 2), DIMENSIONS)
    axes = np.linalg.eigh(roots.covariance)[1].T[::-1][:dimensions]
    return Vocabulary(space, words, roots.mean, np.ascontiguousarray(axes))


def _cell_colors(space: str) -> Floats:
    return from_srgb(unpack(cell_keys()), space)
