"""Appearance as the directions of edges. Color will not do: it is what varies.

Stored models hold these numbers, so a change here needs a new model format.
"""

import numpy as np

from gmmcolor.arrays import Array, Floats
from gmmcolor.models.shapes.geometry import angle_between

BINS = 8
CELL = 2  # pixels a side
# An edge also counts this much for the opposite way, since a backdrop may be lighter or darker.
OPPOSITE = 0.5
FLAT_SHARE = 0.35  # edges much weaker than this share of the mean count as flat
FLAT_LEVEL = 0.05  # in gray levels a pixel

_ANGLES = 2 * np.pi * np.arange(BINS) / BINS
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).astype(np.float32)


def orientations(gray: Array) -> Floats:
    """(BINS, h, w) from pixels (H, W): how much of each cell's edges face each way.

    Bin k takes |g| max(cos(angle of g - angle k), 0)^3 of a gradient g. Each cell is then
    brought to about unit length, and its mean over the bins is taken away.
    """
    gray = gray.astype(np.float32, copy=False)
    slopes = np.stack([gray[1:-1, 2:] - gray[1:-1, :-2], gray[2:, 1:-1] - gray[:-2, 1:-1]])
    along = np.maximum(_DIRECTIONS @ slopes.reshape(2, -1), 0).reshape(BINS, *slopes.shape[1:])
    votes = along * along
    votes *= along
    votes /= slopes[0] ** 2 + slopes[1] ** 2 + 1e-6
    cells = _pool(_pool(votes).swapaxes(1, 2)).swapaxes(1, 2)
    cells = cells + OPPOSITE * np.roll(cells, BINS // 2, axis=0)
    strength = np.sqrt((cells * cells).sum(axis=0))
    cells = cells / (strength + (FLAT_SHARE * strength.mean() + FLAT_LEVEL))
    return cells - cells.mean(axis=0)


def cell_centers(points: Array) -> Array:
    """Of the points (H, W) at which pixels were taken, those at the cells' centers."""
    return points[3:-3:CELL, 3:-3:CELL]


def turned(cells: Floats, angle: float, mirrored: bool) -> Floats:
    """The bins as they would be if the edges were mirrored and then turned. No cell moves."""
    before = np.pi - (_ANGLES - angle) if mirrored else _ANGLES - angle
    apart = angle_between(before[:, None], _ANGLES) / _ANGLES[1]
    return np.tensordot(np.maximum(1 - apart, 0), cells, 1)


def _pool(votes: Floats) -> Floats:
    """Every second row, after the binomial filter 1 4 6 4 1 down the rows."""
    end = votes.shape[1] - 4
    first, second, middle, fourth, last = (votes[:, n : end + n : CELL] for n in range(5))
    return (first + last + 4 * (second + fourth) + 6 * middle) / 16
