"""Clean a label image while following the picture's edges.

A Potts model charges for every length of boundary, but little where the picture has an edge.
Its convex relaxation is solved on a coarse grid (Chambolle and Pock, 2011). Along the boundaries
that it finds, each pixel's own color has the last word.
"""

import math

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from gmmcolor.arrays import Array, Bytes, Floats
from gmmcolor.models.model import Model
from gmmcolor.settings import NO_CLASS

CELLS = 40_000  # on the grid, where cells of up to WIDEST_CELL pixels allow it
WIDEST_CELL = 9
MOST_CELLS = 250_000
BOUNDARY_COST = 16.0  # nats per cell of length, on flat color
EDGE_COST = 0.03  # the share of that which even the sharpest edge keeps
DOUBT = 0.01  # added to every probability, so that no pixel is beyond persuasion
GRID_TRUST = 6.0  # nats by which a sure cell outweighs a pixel
STEPS = 150
BLOCK = 1 << 17


def smooth_labels(model: Model, rgb: Bytes, labels: Bytes) -> Bytes:
    """New labels (H, W) for an sRGB image (H, W, 3). Pixels with no class stay so."""
    height, width = labels.shape
    cell = min(math.sqrt(labels.size / CELLS), WIDEST_CELL)
    cell = max(round(max(cell, math.sqrt(labels.size / MOST_CELLS))), 1)
    stride = math.ceil(cell / 3)  # up to 3 x 3 pixels speak for a cell
    samples = math.ceil(cell / stride)
    cell = stride * samples
    sample, visible = rgb[::stride, ::stride], labels[::stride, ::stride] != NO_CLASS
    rows = max(BLOCK // sample.shape[1] // samples, 1) * samples
    evidence = np.concatenate(
        [
            _cell_means(
                _evidence(model, sample[top : top + rows]) * visible[top : top + rows], samples
            )
            for top in range(0, len(sample), rows)
        ],
        axis=1,
    )
    # The median keeps a speck from counting as an edge that protects it.
    guide = Image.fromarray(sample).reduce(samples).filter(ImageFilter.MedianFilter(3))
    beliefs = _relax(evidence, np.asarray(guide, np.float32))

    def enlarged(grid: Array) -> Array:
        return grid.repeat(cell, axis=0).repeat(cell, axis=1)[:height, :width]

    winners = beliefs.argmax(axis=0).astype(np.uint8)
    smooth = enlarged(winners)
    if cell > 1:
        mixed = ndimage.maximum_filter(winners, 3) != ndimage.minimum_filter(winners, 3)
        near_boundary = np.flatnonzero(enlarged(mixed))
        for start in range(0, len(near_boundary), BLOCK):
            y, x = np.divmod(near_boundary[start : start + BLOCK], width)
            at = (np.array([y, x]) + 0.5) / cell - 0.5
            held = [ndimage.map_coordinates(b, at, order=1, mode="nearest") for b in beliefs]
            votes = _evidence(model, rgb[y, x]) + GRID_TRUST * np.array(held)
            smooth[y, x] = votes.argmax(axis=0)
    return np.where(labels == NO_CLASS, labels, smooth)


def _evidence(model: Model, rgb: Bytes) -> Floats:
    """Log probabilities (K, ...) for colors (..., 3)."""
    probabilities = model.probabilities(model.points(rgb.reshape(-1, 3))).astype(np.float32)
    return np.log(probabilities + np.float32(DOUBT)).reshape(-1, *rgb.shape[:-1])


def _cell_means(planes: Floats, side: int) -> Floats:
    return np.array([np.asarray(Image.fromarray(plane).reduce(side)) for plane in planes])


def _relax(evidence: Floats, guide: Floats) -> Floats:
    """Beliefs (K, h, w) that sum to 1 in each cell."""
    cost = BOUNDARY_COST * min(math.sqrt(evidence[0].size / CELLS), 1)
    contrasts = [np.square(np.diff(guide, axis=axis)).sum(axis=2) for axis in (0, 1)]
    typical = 2 * float(sum(c.sum() for c in contrasts)) / max(sum(c.size for c in contrasts), 1)
    limits = [cost * (EDGE_COST + np.exp(-c / (typical + 1))) for c in contrasts]

    beliefs = (evidence == evidence.max(axis=0)).astype(np.float32)
    beliefs /= beliefs.sum(axis=0)
    ahead, level = beliefs, np.zeros_like(beliefs[0])
    down, right = (np.zeros_like(np.diff(beliefs, axis=axis)) for axis in (1, 2))
    for _ in range(STEPS):
        for flow, limit, axis in ((down, limits[0], 1), (right, limits[1], 2)):
            flow += cost / 4 * np.diff(ahead, axis=axis)
            np.minimum(np.maximum(flow, -limit, out=flow), limit, out=flow)
        push = evidence.copy()
        push[:, :-1] += down
        push[:, 1:] -= down
        push[:, :, :-1] += right
        push[:, :, 1:] -= right
        moved = beliefs + push / (2 * cost)
        # One Newton step toward the level that projects onto the simplex; it carries over.
        top = moved.max(axis=0)
        level = np.minimum(level, top - 1 / len(moved))
        above = moved > level
        level = ((moved * above).sum(axis=0) - 1) / above.sum(axis=0, dtype=np.float32)
        projected = (moved - level).clip(0, 1)
        ahead, beliefs = 2 * projected - beliefs, projected
    return beliefs
