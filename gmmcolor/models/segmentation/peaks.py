"""The peaks of a height map that stand apart from all higher ones."""

import numpy as np
from scipy import ndimage

from gmmcolor.arrays import Floats, Ints
from gmmcolor.models.segmentation.regions import CORNERS_TOO

NEIGHBORS = (
    (np.s_[1:], np.s_[:-1]),
    (np.s_[:, 1:], np.s_[:, :-1]),
    (np.s_[1:, 1:], np.s_[:-1, :-1]),
    (np.s_[1:, :-1], np.s_[:-1, 1:]),
)


def prominent_peaks(heights: Floats, feet: Floats) -> Ints:
    """Number the caps, down to `feet` at their tops, that reach no higher ground (H, W).

    These are the maxima of scikit-image's `reconstruction(feet, heights)`, which relies on a
    deprecated part of NumPy.
    """
    from skimage.morphology import local_maxima
    from skimage.segmentation import watershed

    tops, count = ndimage.label(local_maxima(heights), CORNERS_TOO)
    hills = watershed(-heights, tops, 2)
    height, foot = np.zeros((2, count + 1))
    height[tops], foot[tops] = heights, feet
    summits = np.arange(count + 1)  # for each hill, the highest that it is joined to so far
    owners = summits.copy()  # the same, but a peak that stands apart keeps its own
    for one, other, level in _saddles(heights, hills):
        if height[summits[one]] > height[summits[other]]:
            one, other = other, one
        lower, higher = summits[one], summits[other]
        if lower != higher and level >= foot[lower]:
            owners[owners == lower] = owners[other]
        summits[summits == lower] = higher
    seeds = (tops > 0) & (owners[tops] == tops)
    caps = ndimage.binary_propagation(seeds, CORNERS_TOO, heights >= foot[owners[hills]])
    return np.asarray(ndimage.label(caps, CORNERS_TOO)[0])


def _saddles(heights: Floats, hills: Ints) -> list[tuple[int, int, float]]:
    """The highest pass between each two hills that touch, highest first."""
    pairs, levels = [], []
    for here, there in NEIGHBORS:
        crosses = hills[here] != hills[there]
        pairs.append(np.sort([hills[here][crosses], hills[there][crosses]], axis=0))
        levels.append(np.minimum(heights[here][crosses], heights[there][crosses]))
    level = np.concatenate(levels)
    order = np.argsort(-level, kind="stable")
    pair, level = np.hstack(pairs)[:, order], level[order]
    firsts = np.sort(np.unique(pair, axis=1, return_index=True)[1])
    return list(zip(*pair[:, firsts].tolist(), level[firsts].tolist(), strict=True))
