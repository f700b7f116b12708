"""TIFF through tifffile, which reads every depth and layout."""

import math
import re
from itertools import chain, islice
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from gmmcolor.arrays import Array
from gmmcolor.errors import UnreadableImage
from gmmcolor.images.formats import Request
from gmmcolor.images.formats.exif import read_exif
from gmmcolor.images.formats.tiff_colors import decode_colors
from gmmcolor.images.profiles import ColorTags
from gmmcolor.images.raster import CHANNELS, FIRST_FRAME_NOTE, ZERO_ROWS, ZERO_ROWS_NOTE, Raster
from gmmcolor.images.reasons import RAW, STACK, TRUNCATED, unsupported

MAX_TILE_SIDE = 4096  # a tile is decoded whole, however little of it the image uses
MAX_SAMPLES = 64  # for each pixel

_MODELS = {
    PHOTOMETRIC.MINISWHITE: "gray",
    PHOTOMETRIC.MINISBLACK: "gray",
    PHOTOMETRIC.PALETTE: "gray",  # one sample, until it is looked up
    PHOTOMETRIC.RGB: "rgb",
    PHOTOMETRIC.YCBCR: "rgb",
    PHOTOMETRIC.SEPARATED: "cmyk",
    PHOTOMETRIC.CIELAB: "lab",
}
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_SENSOR_DATA = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)


def decode(file: BinaryIO, request: Request) -> Raster:
    with tifffile.TiffFile(file) as tiff:
        page = _main_page(tiff)
        pixel_bytes = math.ceil(page.samplesperpixel * np.max(page.bitspersample) / 8)
        width, height, depth = map(int, (page.imagewidth, page.imagelength, page.imagedepth))
        request.admit(width, height * depth, pixel_bytes)
        model, alpha = _model(tiff, page)
        stored = _samples(tiff, page)
        others = _companions(tiff, page)
        file.seek(0)
        raster = Raster(
            stored[..., : CHANNELS[model] + (alpha is not None)],
            model,
            ColorTags(page.iccprofile, adobe_rgb=read_exif(file).adobe_rgb),
            int(page.tags.valueof("Orientation", 1)),
            white=_white(page, stored),
            inverted=page.photometric == PHOTOMETRIC.MINISWHITE,
            premultiplied=alpha == EXTRASAMPLE.ASSOCALPHA,
            missing=_missing(tiff, page, others, stored[..., : CHANNELS[model]]),
        )
        if page.imagedepth > 1 or any(map(_is_image, others)):
            raster.notes.append(FIRST_FRAME_NOTE)
        if page.compression == COMPRESSION.NONE and _ends_in_zeros(page, stored, raster.missing):
            raster.notes.append(ZERO_ROWS_NOTE)
        decode_colors(raster, page)
    return raster


def _main_page(tiff: tifffile.TiffFile) -> Any:
    """The first image that is not a preview. It may hang below one, as a RAW file's does."""
    if not tiff.pages:
        raise UnreadableImage(TRUNCATED)
    first = tiff.pages.first
    below = _pages_below(first)
    pages = chain([first], below, (page.aspage() for page in tiff.pages))
    main = next(filter(_is_image, pages), None)
    is_raw = any(page.photometric in _SENSOR_DATA for page in (main or first, *below))
    if is_raw or (first.is_dng and main is None):
        raise UnreadableImage(RAW)
    return main or first


def _pages_below(page: Any) -> list[Any]:
    return [other.aspage() for other in page.pages] if page.subifds else []


def _companions(tiff: tifffile.TiffFile, page: Any) -> list[Any]:
    """The image's masks and overviews, and the next image if there is one."""
    found = _pages_below(page)
    for later in islice(tiff.pages, page.treeindex[0] + 1, None):
        found.append(later.aspage())
        if _is_image(found[-1]):
            break
    return found


def _is_image(page: Any) -> bool:
    return not page.is_reduced and not page.is_mask


def _samples(tiff: tifffile.TiffFile, page: Any) -> Array:
    """(H, W, samples), of the first slice if the page is a volume."""
    if page.samplesperpixel > MAX_SAMPLES:
        raise UnreadableImage(STACK)
    # One tile may hold a whole image, rounded up to a power of two each way.
    tile_pixels = page.tilewidth * page.tilelength * page.tiledepth
    if tile_pixels > max(MAX_TILE_SIDE**2, 4 * page.imagewidth * page.imagelength):
        raise UnreadableImage(
            f"its tiles of {page.tilewidth} x {page.tilelength} pixels are over the limit, which "
            f"is {MAX_TILE_SIDE} x {MAX_TILE_SIDE} or four times the image"
        )
    ends = np.add(page.dataoffsets, page.databytecounts)
    if len(ends) < math.prod(page.chunked) or ends.max() > tiff.filehandle.size:
        raise UnreadableImage(TRUNCATED)
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (planes, H, W, samples)
    return np.moveaxis(planes[..., 0], 0, 2) if len(planes) > 1 else planes[0]


def _missing(tiff: tifffile.TiffFile, page: Any, others: list[Any], colors: Array) -> Array | None:
    """Where a mask page is 0, or else where every channel has GDAL's no-data value."""
    for other in others:
        if other.is_mask and other.shaped[1:] == (1, *colors.shape[:2], 1):
            return _samples(tiff, other)[..., 0] == 0
    try:
        no_data = float(page.tags.valueof("GDAL_NODATA", "").replace(",", "."))
    except ValueError:
        return None
    if math.isnan(no_data):
        return np.asarray(np.isnan(colors).all(axis=2))
    if colors.dtype.kind == "f":  # writers round its lowest value, a common mark, in print
        lowest = float(np.finfo(colors.dtype).min)
        if math.isclose(no_data, lowest, rel_tol=1e-5):
            no_data = lowest
    return (colors == no_data).all(axis=2)


def _ends_in_zeros(page: Any, stored: Array, missing: Array | None) -> bool:
    if missing is not None and missing[-ZERO_ROWS:].all():
        return False
    last_rows = stored[-ZERO_ROWS:]
    return not (last_rows[..., -1] if page.shaped[0] > 1 else last_rows).any()  # the last plane's


def _model(tiff: tifffile.TiffFile, page: Any) -> tuple[str, int | None]:
    """The color model, and the kind of alpha that follows the color samples."""
    if page.photometric not in _MODELS:
        raise unsupported(f"TIFF color model {getattr(page.photometric, 'name', page.photometric)}")
    model = _MODELS[page.photometric]
    spare = page.samplesperpixel - CHANNELS[model]
    alpha = next((kind for kind in page.extrasamples[:1] if kind in _ALPHAS), None)
    if model == "rgb" and spare == 1 and not page.extrasamples:
        alpha = EXTRASAMPLE.UNASSALPHA
    # Editors save selections as spare channels of a color image; a gray one's are wavelengths.
    if model == "gray" and (spare > (alpha is not None) or _has_channel_pages(tiff)):
        raise UnreadableImage(STACK)
    if spare < 0:
        raise unsupported(f"a {page.photometric.name} TIFF with {page.samplesperpixel} channels")
    return model, alpha


def _has_channel_pages(tiff: tifffile.TiffFile) -> bool:
    if (tiff.imagej_metadata or {}).get("channels", 1) > 1:  # even if the others are cut off
        return True
    series = tiff.series[0]
    return "C" in series.axes and series.shape[series.axes.index("C")] > 1


def _white(page: Any, samples: Array) -> int | None:
    if samples.dtype.kind != "u":
        return None
    if page.bitspersample not in (8, 16):
        return (1 << int(np.max(page.bitspersample))) - 1
    declared = int(np.max(page.tags.valueof("MaxSampleValue", 0)))
    if bits := re.search(r'SignificantBits="(\d\d?)"', page.description):  # OME
        declared = (1 << int(bits[1])) - 1
    is_depth = declared in [(1 << bits) - 1 for bits in range(9, 16)]
    return declared if is_depth and page.bitspersample == 16 and samples.max() <= declared else None
