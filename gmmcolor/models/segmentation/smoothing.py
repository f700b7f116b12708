"""Clean a label image while following the picture's edges.

A Potts model charges for every length of boundary, but little where the picture has an edge.
Its convex relaxation is solved on a coarse grid (Chambolle and Pock, 2011). Along the boundaries
that it finds, each pixel's own color has the last word.

The charge follows how unreliable the labels look. Where they are already clean and sure, a
small region is a real one, such as a lesion, and only stray pixels go.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from gmmcolor.arrays import Array, Bytes, Floats, slices
from gmmcolor.em.moments import best_rows
from gmmcolor.settings import NO_CLASS, UNKNOWN

ColorProbabilities = Callable[[Bytes], Floats]  # each class's (K, N), for sRGB colors (N, 3)

CELLS = 40_000  # on the grid, where cells of up to WIDEST_CELL pixels allow it
WIDEST_CELL = 9
MOST_CELLS = 250_000
# Nats per cell of length, on flat color. Tuned on the scribbles and the training coffee leaves.
BOUNDARY_COST = 20.0
MESSY = 0.035  # labels this unreliable pay all of that
CLEAN = 0.02  # more reliable ones lose only their stray pixels
EDGE_COST = 0.03  # the share of that which even the sharpest edge keeps
DOUBT = 0.01  # added to every probability, so that no pixel is beyond persuasion
GRID_TRUST = 6.0  # nats by which a sure cell outweighs a pixel
STEPS = 150
BLOCK = 1 << 17


def smooth_labels(probabilities: ColorProbabilities, rgb: Bytes, labels: Bytes) -> Bytes:
    """New labels (H, W) for an sRGB image (H, W, 3). Patches with no class stay so."""
    height, width = labels.shape
    cell = min(math.sqrt(labels.size / CELLS), WIDEST_CELL)
    cell = max(round(max(cell, math.sqrt(labels.size / MOST_CELLS))), 1)
    stride = math.ceil(cell / 3)  # up to 3 x 3 pixels speak for a cell
    samples = math.ceil(cell / stride)
    cell = stride * samples
    unreliability = _unreliability(probabilities, rgb[::cell, ::cell], labels[::cell, ::cell])
    if unreliability < CLEAN:
        return _by_majority(labels)
    sample, given = rgb[::stride, ::stride], labels[::stride, ::stride]
    rows = max(BLOCK // sample.shape[1] // samples, 1) * samples
    bands = (
        _evidence(probabilities, sample[band], given[band]) for band in slices(len(sample), rows)
    )
    evidence = np.concatenate([_cell_means(band, samples) for band in bands], axis=1)
    # The median keeps a speck from counting as an edge that protects it.
    guide = Image.fromarray(sample).reduce(samples).filter(ImageFilter.MedianFilter(3))
    cost = BOUNDARY_COST * min(unreliability / MESSY, 1) ** 2
    beliefs = _relax(evidence, np.asarray(guide, np.float32), cost)

    def enlarged(grid: Array) -> Array:
        return grid.repeat(cell, axis=0).repeat(cell, axis=1)[:height, :width]

    winners = beliefs.argmax(axis=0).astype(np.uint8)
    smooth = enlarged(winners)
    if cell > 1:
        mixed = ndimage.maximum_filter(winners, 3) != ndimage.minimum_filter(winners, 3)
        near_boundary = np.flatnonzero(enlarged(mixed))
        for block in slices(len(near_boundary), BLOCK):
            y, x = np.divmod(near_boundary[block], width)
            at = (np.array([y, x]) + 0.5) / cell - 0.5
            held = [ndimage.map_coordinates(b, at, order=1, mode="nearest") for b in beliefs]
            votes = _evidence(probabilities, rgb[y, x], labels[y, x]) + GRID_TRUST * np.array(held)
            smooth[y, x] = votes.argmax(axis=0)
    unknown = labels == UNKNOWN
    if unknown.any():
        smooth[ndimage.uniform_filter(unknown * np.uint8(255), 2 * cell + 1) > 127] = UNKNOWN
    return np.where(labels == NO_CLASS, labels, smooth)


def _by_majority(labels: Bytes) -> Bytes:
    """A pixel joins the class that has at least 6 of the 9 pixels around it. Corners stay."""
    padded, result = np.pad(labels, 1, mode="edge"), labels.copy()
    for label in np.flatnonzero(Image.fromarray(labels).histogram()[:NO_CLASS]):
        own = (padded == label).view(np.uint8)
        rows = own[:-2] + own[1:-1] + own[2:]
        result[(rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:] >= 6) & (labels != NO_CLASS)] = label
    return result


def _unreliability(probabilities: ColorProbabilities, rgb: Bytes, labels: Bytes) -> float:
    """sqrt(the share of neighbors that disagree * the mean chance of an error)"""
    known = labels < UNKNOWN
    if not known.any():
        return 0
    down = (labels[1:] != labels[:-1]) & known[1:] & known[:-1]
    across = (labels[:, 1:] != labels[:, :-1]) & known[:, 1:] & known[:, :-1]
    roughness = (down.sum() + across.sum()) / (2 * known.sum())
    doubt = 1 - probabilities(rgb[known]).max(axis=0).mean()
    return math.sqrt(roughness * max(doubt, 0))


def _evidence(probabilities: ColorProbabilities, rgb: Bytes, labels: Bytes) -> Floats:
    """Log probabilities (K, ...) for colors (..., 3); all equal where there is no class."""
    chances = probabilities(rgb.reshape(-1, 3)).astype(np.float32)
    given, best = labels.ravel(), best_rows(chances)
    # Where the model has overruled a color, as by its surroundings, the two classes swap.
    at = np.flatnonzero((given != best) & (given < UNKNOWN))
    chances[given[at], at], chances[best[at], at] = chances[best[at], at], chances[given[at], at]
    evidence = np.log(chances + np.float32(DOUBT)) * (given < UNKNOWN)
    return evidence.reshape(-1, *labels.shape)


def _cell_means(planes: Floats, side: int) -> Floats:
    return np.array([np.asarray(Image.fromarray(plane).reduce(side)) for plane in planes])


def _relax(evidence: Floats, guide: Floats, cost: float) -> Floats:
    """Beliefs (K, h, w) that sum to 1 in each cell."""
    cost *= min(math.sqrt(evidence[0].size / CELLS), 1)
    gains = evidence.reshape(len(evidence), -1) / (2 * cost)
    beliefs = (gains == gains.max(axis=0)).astype(np.float32)
    beliefs /= beliefs.sum(axis=0)
    ahead, moved, level = beliefs / 8, np.empty_like(beliefs), np.zeros_like(beliefs[0])
    links = [
        (step, -limit, limit, np.zeros((len(gains), len(limit)), np.float32))
        for step, limit in _flow_limits(guide)
    ]
    for _ in range(STEPS):
        for label, own in enumerate(moved):  # a class at a time, and in place, to stay in the cache
            np.add(beliefs[label], gains[label], out=own)
            for step, least, most, flows in links:
                flow = flows[label]
                flow += ahead[label, step:] - ahead[label, :-step]
                np.minimum(np.maximum(flow, least, out=flow), most, out=flow)
                own[:-step] += flow
                own[step:] -= flow
        # One Newton step toward the level that projects onto the simplex; it carries over.
        level = np.minimum(level, moved.max(axis=0) - 1 / len(moved))
        count = (moved > level).view(np.uint8).sum(axis=0, dtype=np.uint8)
        level += (sum(np.maximum(own, level) - level for own in moved) - 1) / count
        for label, own in enumerate(moved):
            (own - level).clip(0, 1, out=own)
            np.multiply(own + own - beliefs[label], 1 / 8, out=ahead[label])
        beliefs, moved = moved, beliefs
    return beliefs.reshape(evidence.shape)


def _flow_limits(guide: Floats) -> Iterator[tuple[int, Floats]]:
    """For the cell below, and the next: how far it is in the flat grid, and each link's limit."""
    contrasts = [np.square(np.diff(guide, axis=axis)).sum(axis=2) for axis in (0, 1)]
    typical = 2 * float(sum(c.sum() for c in contrasts)) / max(sum(c.size for c in contrasts), 1)
    for step, contrast in zip((guide.shape[1], 1), contrasts, strict=True):
        limits = np.zeros(guide.shape[:2], np.float32)  # a row's end has no link to the next row
        limits[*map(slice, contrast.shape)] = (EDGE_COST + np.exp(-contrast / (typical + 1))) / 2
        yield step, limits.ravel()[:-step]
