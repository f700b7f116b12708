"""A few thousand pixels that stand for a picture, or for its subject."""

from dataclasses import replace
from functools import cache
from statistics import NormalDist

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array, Bytes, Floats, Ints
from gmmcolor.color.counts import KEY_MASK, OPAQUE, PIXEL, count_pixels
from gmmcolor.images.backdrop import color_distance
from gmmcolor.images.picture import STRIP_PIXELS, Picture

LINES = 96  # rows, and columns; a share is then right to a hundredth or two
CENTER_SD = 0.15  # of the width and height; tuned on cars and products
LEAST_VISIBLE = 200  # samples; with fewer, the subject is too thin to be sampled
GOLDEN = (5**0.5 - 1) / 2  # steps of this share never fall in line with an image's rows

RIM_PLACES = np.linspace(0.02, 0.98, 10)
PLAIN_RIM = 0.6  # the share of it that a backdrop covers; a subject may run off one side
BACKDROP_LEVELS = 10
BACKDROP_WEIGHT = 0.1  # not 0: a white shirt on white is mostly the backdrop's color


def sampled_colors(picture: Picture, centered: bool) -> Array:
    """A table of sRGB colors.

    If `centered`, samples thin out from the middle as a Gaussian, and a backdrop hardly counts.
    """
    image = picture.stored
    left, top, right, bottom = 0, 0, *image.size
    if centered and image.mode == "RGBA":  # a cut-out's middle is that of what is visible
        left, top, right, bottom = image.getbbox() or (left, top, right, bottom)
    places = np.concatenate([_places(centered), RIM_PLACES])
    rows = top + (places * (bottom - top)).astype(np.intp)
    columns = left + (places * (right - left)).astype(np.intp)
    grid = _crossings(image, rows, columns)
    pixels = grid[:LINES, :LINES].copy()
    if np.count_nonzero(pixels > KEY_MASK) < LEAST_VISIBLE:
        return picture.count_colors()
    if centered:
        frame = grid[LINES:, LINES:]
        sides = np.array([frame[0], frame[-1], frame[:, 0], frame[:, -1]])
        _fade_backdrop(_channels(pixels), _channels(sides))
    if picture.profile:
        return replace(picture, samples=Image.fromarray(_channels(pixels))).count_colors()
    return count_pixels(pixels.ravel())


def _fade_backdrop(rgba: Bytes, sides: Bytes) -> None:
    """If one color runs around the rim, as in a studio, lower that color's alpha everywhere."""
    rim = sides.reshape(-1, 4)
    color = np.sort(rim[:, :3], axis=0)[len(rim) // 2]
    is_plain = (color_distance(sides, color) <= BACKDROP_LEVELS) & (sides[..., 3] == OPAQUE)
    if is_plain.mean() >= PLAIN_RIM and is_plain.any(axis=1).all():
        alpha = rgba[..., 3]
        near = color_distance(rgba, color) <= BACKDROP_LEVELS
        alpha[near] = np.ceil(alpha[near] * BACKDROP_WEIGHT)


def _channels(pixels: Ints) -> Bytes:
    return pixels.view(np.uint8).reshape(*pixels.shape, 4)


@cache
def _places(centered: bool) -> Floats:
    """From 0 to 1. Uneven, so as not to lock onto stripes; symmetric, so that turning is moot."""
    steps = np.arange(LINES // 2)
    half = (steps + 0.25 + steps * GOLDEN % 1 / 2) / LINES
    if centered:
        half = np.array([NormalDist(0.5, CENTER_SD).inv_cdf(share) for share in half]).clip(0.001)
    return np.concatenate([half, 1 - half[::-1]])


def _crossings(image: Image.Image, rows: Ints, columns: Ints) -> Ints:
    """The packed pixels at each row and column."""
    if image.width * image.height <= STRIP_PIXELS:
        return _packed(image).take(rows, axis=0).take(columns, axis=1)
    lines = (image.crop((0, row, image.width, row + 1)) for row in rows.tolist())
    return np.array([_packed(line)[0, columns] for line in lines])


def _packed(image: Image.Image) -> Ints:
    return np.frombuffer(image.convert("RGBA").tobytes(), PIXEL).reshape(image.height, -1)
