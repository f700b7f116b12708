"""What a recipe does to a picture before anything is measured."""

import numpy as np

from gmmcolor.arrays import Ints
from gmmcolor.color.counts import PIXEL
from gmmcolor.images.backdrop import without_backdrops
from gmmcolor.images.picture import Picture
from gmmcolor.images.white_balance import balanced
from gmmcolor.settings import Recipe


def prepared(picture: Picture, recipe: Recipe) -> Picture:
    """White balance comes first, since its reference may be the backdrop."""
    return without_backdrops(balanced(picture, recipe), recipe.ignore)


def packed_pixels(picture: Picture) -> Ints:
    """Upright sRGB and alpha (H, W)."""
    return np.asarray(picture.upright().convert("RGBA")).view(PIXEL)[..., 0]
