"""Find how common each class is in one image, where the examples could not say.

With equal priors, a rare class wins too many of the colors that it shares with a common one. So
the priors w are fitted to the image by EM:

    w <- the mean over pixels of w p / sum(w p)
"""

from collections.abc import Iterator

import numpy as np

from gmmcolor.arrays import Bytes, Floats, Ints, slices
from gmmcolor.color.counts import mostly_opaque
from gmmcolor.em.moments import best_rows
from gmmcolor.models.segmentation.surroundings import STRIP_PIXELS, color_cells
from gmmcolor.settings import NO_CLASS

SAMPLED_PIXELS = 50_000
STEPS = 15
LEAST_PRIOR = 0.01  # so that a small thing of a clear color is still found


def reconsidered(cues: Floats, pixels: Ints) -> Iterator[tuple[slice, Bytes]]:
    """Some rows of packed pixels (H, W), and their new classes; NO_CLASS where nothing changes.

    `cues` is the `cue_table` under equal priors.
    """
    step = max(round((pixels.size / SAMPLED_PIXELS) ** 0.5), 1)
    sample = pixels[::step, ::step]
    cells, counts = np.unique(color_cells(sample[mostly_opaque(sample)]), return_counts=True)
    chances = cues[:-3]
    priors = image_priors(chances[:, cells], counts / counts.sum())
    before, after = best_rows(chances), best_rows(chances * priors[:, None].astype(np.float32))
    changes = np.where(after == before, NO_CLASS, after).astype(np.uint8)
    for rows in slices(len(pixels), max(STRIP_PIXELS // pixels.shape[1], 1)):
        yield rows, changes.take(color_cells(pixels[rows]))


def image_priors(probabilities: Floats, shares: Floats) -> Floats:
    """(K,), from colors' probabilities (K, N) under equal priors, and their shares (N,)."""
    chances, priors = probabilities.astype(np.float64), np.ones(len(probabilities))
    for _ in range(STEPS):
        priors = np.maximum(priors * (chances @ (shares / (priors @ chances))), LEAST_PRIOR)
    return priors
