"""Connected regions of a label image. Pixels that touch at a corner are connected."""

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array

from gmmcolor.arrays import Bytes, Ints
from gmmcolor.settings import NO_CLASS, UNKNOWN

CORNERS_TOO = np.ones((3, 3), bool)


def _connected(labels: Bytes, label: int) -> tuple[Ints, Ints]:
    """The flat positions of a class's pixels, and which region (from 0) each belongs to."""
    mask = labels == label
    positions = np.flatnonzero(mask)
    return positions, ndimage.label(mask, CORNERS_TOO)[0].ravel()[positions] - 1


def drop_specks(labels: Bytes, classes: int, min_area: int) -> Bytes:
    """Give each region smaller than `min_area` to the larger ones around it."""
    padded = np.pad(labels, 1, constant_values=NO_CLASS)
    specks = []
    for label in (*range(classes), UNKNOWN):
        positions, regions = _connected(padded, label)
        specks.append(positions[np.bincount(regions)[regions] < min_area])
    flat, width = padded.ravel(), padded.shape[1]
    waiting = np.zeros(len(flat), bool)
    front = np.concatenate(specks)
    flat[front], waiting[front] = NO_CLASS, True
    steps = (-1, 1, -width, width)
    while len(front):  # each round fills the rim of what is left
        found = np.full(len(front), NO_CLASS, np.uint8)
        for step in steps:
            found = np.where(found == NO_CLASS, flat[front + step], found)
        filled = front[found != NO_CLASS]
        flat[filled], waiting[filled] = found[found != NO_CLASS], False
        front = np.unique(np.concatenate([(n := filled + step)[waiting[n]] for step in steps]))
    # What is left touches no large region. Islands large enough as a whole take their main class.
    positions, islands = _connected(waiting.reshape(padded.shape).view(np.uint8), 1)
    if len(positions):
        own = np.pad(labels, 1).ravel()[positions]
        votes = coo_array((np.ones(len(own)), (islands, own))).tocsr()
        large = np.bincount(islands) >= min(min_area, labels.size)
        flat[positions] = np.where(large, votes.argmax(axis=1).ravel(), NO_CLASS)[islands]
    return np.ascontiguousarray(padded[1:-1, 1:-1])
