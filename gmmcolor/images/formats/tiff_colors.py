"""Undo TIFF's own encodings of color: palettes, signed Lab and YCbCr."""

from typing import Any

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG

from gmmcolor.arrays import Array, Floats
from gmmcolor.images.picture import strip_rows
from gmmcolor.images.raster import Raster

_BT601_LUMA = (0.299, 0.587, 0.114)
_JPEGS = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)


def decode_colors(raster: Raster, page: Any) -> None:
    samples = np.asarray(raster.samples)
    if page.photometric == PHOTOMETRIC.PALETTE:
        colors = page.colormap.T
        colors = (colors >> 8 if colors.max() > 255 else colors).astype(np.uint8)
        raster.indices = samples[..., 0].astype(np.uint16 if samples.itemsize > 1 else np.uint8)
        raster.samples = np.dstack([colors[raster.indices], samples[..., 1:].astype(np.uint8)])
        raster.model, raster.white = "rgb", None
    elif page.photometric == PHOTOMETRIC.CIELAB:
        raster.samples = _unsigned_lab(samples)
    elif page.photometric == PHOTOMETRIC.YCBCR and not _converted_by_libjpeg(page):
        _ycbcr_to_rgb(samples, raster.white or np.iinfo(samples.dtype).max, page.tags)


def _converted_by_libjpeg(page: Any) -> bool:
    return page.compression in _JPEGS and page.planarconfig == PLANARCONFIG.CONTIG


def _unsigned_lab(samples: Array) -> Array:
    """ICC's form: a* and b* plus 128, and at 16 bits times 257, where TIFF has 256."""
    samples = samples.view(f"u{samples.itemsize}")
    chroma = samples[..., 1:3]
    chroma ^= 1 << (8 * samples.itemsize - 1)
    if samples.itemsize == 2:
        np.minimum(chroma, 255 * 256, out=chroma)
        chroma += chroma >> 8
    return samples


@np.errstate(divide="raise", invalid="raise")  # a tag that divides by zero is damaged
def _ycbcr_to_rgb(samples: Array, top: int, tags: Any) -> None:
    """In place, by the equations of TIFF 6.0, section 21."""
    red, green, blue = _fractions(tags, "YCbCrCoefficients", _BT601_LUMA)
    from_cb = np.array([0, -blue / green, 1]) * (2 - 2 * blue)
    from_cr = np.array([1, -red / green, 0]) * (2 - 2 * red)
    middle = (top + 1) // 2
    levels = _fractions(tags, "ReferenceBlackWhite", (0, top, middle, top, middle, top))
    black, white = levels.reshape(3, 2).T
    gains = (top, middle - 1, middle - 1) / (white - black)
    matrix = gains[:, None] * np.array([np.ones(3), from_cb, from_cr])
    height, width, _ = samples.shape
    for rows in strip_rows(width, height):
        samples[rows, :, :3] = np.rint(((samples[rows, :, :3] - black) @ matrix).clip(0, top))


def _fractions(tags: Any, name: str, default: tuple[float, ...]) -> Floats:
    terms = tags.valueof(name)
    return np.divide(terms[::2], terms[1::2]) if terms else np.array(default)
