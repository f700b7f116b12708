"""What a recipe does to a picture before anything is measured."""

import numpy as np

from gmmcolor.arrays import Array, Ints
from gmmcolor.color.counts import PIXEL
from gmmcolor.images.backdrop import without_backdrops
from gmmcolor.images.picture import Picture
from gmmcolor.images.white_balance import balanced
from gmmcolor.settings import Recipe


def prepared(picture: Picture, recipe: Recipe) -> Picture:
    """White balance comes first, since its reference may be the backdrop."""
    return without_backdrops(balanced(picture, recipe), recipe.ignore)


def packed_pixels(picture: Picture) -> Ints:
    """Upright sRGB and alpha (H, W). It is filled by strips, so nothing else is copied whole."""
    pixels = np.empty(upright_shape(picture), PIXEL)
    for rows, rgba in picture.srgb_strips():
        as_stored(pixels, picture.orientation)[rows] = rgba.view(PIXEL)[..., 0]
    return pixels


def upright_shape(picture: Picture) -> tuple[int, int]:
    width, height = picture.size
    return (width, height) if picture.orientation > 4 else (height, width)


def as_stored(upright: Array, orientation: int) -> Array:
    """A view of a plane (H, W), turned as the file with this EXIF orientation has it."""
    if orientation in (3, 4, 7, 8):
        upright = upright[::-1]
    if orientation in (2, 3, 6, 7):
        upright = upright[:, ::-1]
    return upright.T if orientation > 4 else upright
