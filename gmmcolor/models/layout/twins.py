"""Shifts are whole thumbnail pixels, so sharp images of one thing can split by their fractions."""

from itertools import combinations

import numpy as np

from gmmcolor.models.layout.geometry import pose_matrix, undo_pose
from gmmcolor.models.layout.mixture import LayoutMixture

EXPLAINED = 0.5


def has_twins(mixture: LayoutMixture) -> bool:
    """Whether two clusters differ mostly by a shift of under a pixel."""
    pairs = combinations(range(len(mixture.weights)), 2)
    is_stepped = mixture.geometry.shift > 0 and not mixture.geometry.warps
    return is_stepped and any(_explained(mixture, *p) > EXPLAINED for p in pairs)


def _explained(mixture: LayoutMixture, first: int, second: int) -> float:
    """The share of two means' squared difference, once aligned, that their slopes account for."""
    geometry, one = mixture.geometry, mixture.geometry.crop(mixture.means[first])
    placed = mixture.select(np.array([second])).evaluate(one.reshape(1, -1))
    assert placed.shifts is not None and placed.poses is not None
    pose = int(placed.poses[0])
    left, top = geometry.shift - pose_matrix(pose).T @ placed.shifts[0]
    one = undo_pose(one, pose)
    other = geometry.window(mixture.means[second], top * geometry.span + left)
    slopes = np.reshape(np.gradient(one + other, axis=(0, 1)), (2, -1)).T
    difference = (one - other).ravel()
    fitted = slopes @ np.linalg.lstsq(slopes, difference)[0]
    return float(fitted @ fitted / (difference @ difference + 1e-30))
