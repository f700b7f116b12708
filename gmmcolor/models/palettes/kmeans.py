"""Exactly K colors that reproduce an image best: k-means.

A Gaussian's free covariance would stretch from shadow to highlight, and average to mud.
"""

import numpy as np

from gmmcolor.arrays import Array, Bytes, Floats, slices
from gmmcolor.color.counts import thinned, unpack
from gmmcolor.color.spaces import from_srgb, to_srgb
from gmmcolor.em.moments import best_rows
from gmmcolor.em.points import BLOCK
from gmmcolor.em.seeding import euclidean, lloyd, seed_clusters
from gmmcolor.models.color_points import color_points
from gmmcolor.models.palettes.cells import FITTED_PIXELS, grid_cells, sums_by

STARTS = 6
RACE_STEPS, FINAL_STEPS = 8, 6
CELLS_PER_SD = 5  # for one color; more colors need a finer grid


def main_palette(table: Array, k: int, space: str, seed: int) -> tuple[Floats, Floats]:
    """K distinct 8-bit sRGB colors (as 0 to 1) and their shares of all pixels, largest first."""
    fitted = thinned(table, FITTED_PIXELS)
    colors = unpack(fitted["key"])
    if len(fitted) > k:
        points = color_points(fitted, space)
        centers = _centers(points.columns, points.weights, k, seed)
        colors = np.rint(to_srgb(centers, space) * 255).astype(np.uint8)
    while True:
        shares, worst = _nearest(table, colors, space)
        colors, shares = colors[shares > 0], shares[shares > 0]
        if len(colors) == min(k, len(table)):
            order = np.argsort(-shares, kind="stable")
            return colors[order] / 255, shares[order]
        colors = np.vstack([colors, worst])  # such as when two means rounded to one color


def _centers(columns: Floats, weights: Floats, k: int, seed: int) -> Floats:
    """At most K (K, 3). Starts race on the cells of a grid; the winner goes on with the points."""
    mean = columns @ weights / weights.sum()
    columns = columns - mean[:, None]
    terms = np.array([weights, *(columns * weights)])
    sd = np.sqrt(np.vdot(columns, terms[1:]) / weights.sum())
    cell_of = grid_cells(columns, sd / (CELLS_PER_SD * k ** (1 / 3)))
    winner = _best_partition(sums_by(cell_of, terms), k, seed)
    totals = lloyd(columns, weights, winner.take(cell_of, axis=1)[None], FINAL_STEPS)[0] @ terms.T
    totals = totals[totals[:, 0] > 0]
    return mean + totals[:, 1:] / totals[:, :1]


def _best_partition(sums: Floats, k: int, seed: int) -> Floats:
    """Memberships (K, M), for cells with these sums (4, M) of weight and of each coordinate."""
    mass, cells = sums[0], sums[1:] / sums[0]
    k, rngs = min(k, len(mass)), [np.random.default_rng(seed)] * STARTS
    _, labels = seed_clusters(euclidean(cells, np.ones((STARTS, 3))), mass, k, rngs)
    members = lloyd(cells, mass, labels[:, None] == np.arange(k)[:, None], RACE_STEPS)
    totals = members @ sums.T
    explained = np.square(totals[..., 1:]).sum(axis=2) / np.maximum(totals[..., 0], 1e-30)
    return members[explained.sum(axis=1).argmax()]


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
