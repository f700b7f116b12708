"""Each pixel's class."""

import numpy as np
from PIL import Image

from gmmcolor.arrays import Bytes, Floats
from gmmcolor.color.counts import KEY_MASK, OPAQUE, PIXEL
from gmmcolor.images.picture import Picture
from gmmcolor.images.preparing import as_stored, packed_pixels, upright_shape
from gmmcolor.model import Model
from gmmcolor.models.segmentation.priors import reconsidered
from gmmcolor.settings import NO_CLASS, UNKNOWN


def label_pixels(model: Model, picture: Picture) -> Bytes:
    """Each pixel's cluster (H, W), upright. One that is mostly transparent has none."""
    labels = np.empty(upright_shape(picture), np.uint8)
    for rows, rgba in picture.srgb_strips():
        own = model.label_colors(rgba.view(PIXEL).ravel() & KEY_MASK).reshape(rgba.shape[:2])
        if picture.has_alpha:
            own[rgba[..., 3] <= OPAQUE // 2] = NO_CLASS
        as_stored(labels, picture.orientation)[rows] = own
    if looks_at_whole_images(model):
        relabel = model.surroundings.label if model.surroundings else reconsidered
        for rows, better in relabel(model.cues, packed_pixels(picture)):
            np.copyto(labels[rows], better, where=(labels[rows] < UNKNOWN) & (better != NO_CLASS))
    return labels


def looks_at_whole_images(model: Model) -> bool:
    """Whether a pixel's class depends on more than its own color."""
    return bool(model.surroundings or (model.bound and model.bound.adapts_priors))


def count_labels(labels: Bytes) -> list[int]:
    return Image.fromarray(labels).histogram()


def picture_shares(model: Model, picture: Picture) -> Floats:
    """Each cluster's share (K,) of the pixels that have one."""
    if not looks_at_whole_images(model):
        return model.color_shares(picture.count_colors())
    counts = np.array(count_labels(label_pixels(model, picture))[: len(model.names)])
    return counts / max(counts.sum(), 1)
