"""One image's features: a small array that depends on no other image."""

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array
from gmmcolor.color.counts import COUNTS
from gmmcolor.errors import UnreadableImage
from gmmcolor.images.picture import Picture
from gmmcolor.settings import Recipe

MID_GRAY = (128, 128, 128)


def feature_dtype(recipe: Recipe) -> np.dtype[np.generic]:
    """`mean` is three floats, `layout` one record, and the other kinds a table of colors."""
    if recipe.kind == "layout":
        return np.dtype([("size", "<u4", 2), ("pixels", "u1", (recipe.size, recipe.size, 3))])
    return np.dtype("<f8") if recipe.kind == "mean" else COUNTS


def extract(recipe: Recipe, picture: Picture) -> Array:
    if recipe.kind == "mean":
        return picture.mean_color()
    if recipe.kind == "layout":
        thumbnail = flatten(picture.resized(recipe.size, recipe.size))
        return np.array([(picture.full_size, np.asarray(thumbnail))], feature_dtype(recipe))
    return picture.count_colors(coarse=recipe.kind == "shares")


def flatten(image: Image.Image) -> Image.Image:
    """An RGB image, with any transparency laid on mid-gray."""
    if image.mode != "RGBA":
        return image
    if not image.getbbox():
        raise UnreadableImage("every pixel is transparent")
    flat = Image.new("RGB", image.size, MID_GRAY)
    flat.paste(image, mask=image)
    return flat
