"""Each pixel's class."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from PIL import Image

from gmmcolor.arrays import Bytes, Floats, Ints
from gmmcolor.color.counts import KEY_MASK, OPAQUE, PIXEL
from gmmcolor.color.memo import ColorMemo
from gmmcolor.images.picture import STRIP_PIXELS, Picture
from gmmcolor.images.preparing import as_stored, packed_pixels, upright_shape
from gmmcolor.images.transforms import convert_colors
from gmmcolor.model import Model
from gmmcolor.models.segmentation.priors import reconsidered
from gmmcolor.settings import NO_CLASS, UNKNOWN


def label_pixels(model: Model, picture: Picture) -> Bytes:
    """Each pixel's cluster (H, W), upright. One that is mostly transparent has none."""
    labels = np.empty(upright_shape(picture), np.uint8)
    label_colors: Callable[[Ints], Bytes] = model.label_colors
    stored = picture
    if picture.profile and labels.size >= STRIP_PIXELS:  # one lookup a pixel, and not two
        label_colors, stored = _labeler(model, picture.profile), replace(picture, profile=None)
    for rows, rgba in stored.srgb_strips():
        own = label_colors(rgba.view(PIXEL).ravel() & KEY_MASK).reshape(rgba.shape[:2])
        if picture.has_alpha:
            own[rgba[..., 3] <= OPAQUE // 2] = NO_CLASS
        as_stored(labels, picture.orientation)[rows] = own
    if looks_at_whole_images(model):
        relabel = model.surroundings.label if model.surroundings else reconsidered
        for rows, better in relabel(model.cues, packed_pixels(picture)):
            np.copyto(labels[rows], better, where=(labels[rows] < UNKNOWN) & (better != NO_CLASS))
    return labels


@lru_cache(2)
def _labeler(model: Model, profile: bytes) -> Callable[[Ints], Bytes]:
    """As `model.label_colors`, for colors as they are stored under this profile."""

    def labels_from_1(keys: Ints) -> Bytes:
        return model.label_colors(convert_colors(profile, keys) & KEY_MASK) + 1

    memo = ColorMemo(labels_from_1, np.uint8)
    return lambda keys: memo(keys) - 1


def looks_at_whole_images(model: Model) -> bool:
    """Whether a pixel's class depends on more than its own color."""
    return bool(model.surroundings or (model.bound and model.bound.adapts_priors))


def count_labels(labels: Bytes) -> list[int]:
    return Image.fromarray(labels).histogram()


def picture_shares(model: Model, picture: Picture) -> Floats:
    """Each cluster's share (K,) of the pixels that have one."""
    # In a table, pixels count by their opacity, and a profile converts each color once.
    if (picture.has_alpha or picture.profile) and not looks_at_whole_images(model):
        return model.color_shares(picture.count_colors())
    counts = np.array(count_labels(label_pixels(model, picture))[: len(model.names)])
    return counts / max(counts.sum(), 1)
