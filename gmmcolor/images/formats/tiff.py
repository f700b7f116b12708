"""TIFF through tifffile, which reads every depth and layout."""

import logging
import re
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from gmmcolor.arrays import Array
from gmmcolor.errors import UnreadableImage
from gmmcolor.images.formats.exif import read_exif
from gmmcolor.images.profiles import ColorTags
from gmmcolor.images.raster import (
    CHANNELS,
    FIRST_FRAME_NOTE,
    RAW_REASON,
    TRUNCATED_REASON,
    Admit,
    Raster,
)

logging.getLogger("tifffile").addHandler(logging.NullHandler())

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
_FULL_RANGE = (0, 1, 255, 1, *(128, 1, 255, 1) * 2)  # as fractions
_YCBCR_TO_RGB = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]], np.float32)


def decode(file: BinaryIO, admit: Admit) -> Raster:
    _, adobe_rgb = read_exif(file)
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        page = _main_page(tiff)
        admit(page.imagewidth, page.imagelength * page.imagedepth)
        model, alpha = _model(tiff, page)
        ends = np.add(page.dataoffsets, page.databytecounts)
        if len(ends) < np.prod(page.chunked) or ends.max() > tiff.filehandle.size:
            raise UnreadableImage(TRUNCATED_REASON)
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (planes, H, W, samples)
        samples = np.moveaxis(planes[..., 0], 0, 2) if len(planes) > 1 else planes[0]
        raster = Raster(
            samples[..., : CHANNELS[model] + (alpha is not None)],
            model,
            ColorTags(page.iccprofile, adobe_rgb=adobe_rgb),
            int(page.tags.valueof("Orientation", 1)),
            white=_white(page, samples),
            inverted=page.photometric == PHOTOMETRIC.MINISWHITE,
            premultiplied=alpha == EXTRASAMPLE.ASSOCALPHA,
        )
        _decode_colors(raster, page)
        later = tiff.pages[page.index + 1 : page.index + 3]
        if page.imagedepth > 1 or any(not other.aspage().subfiletype for other in later):
            raster.notes.append(FIRST_FRAME_NOTE)
    return raster


def _main_page(tiff: tifffile.TiffFile) -> Any:
    """The first page that is not a preview. RAW files keep their real picture elsewhere."""
    if not tiff.pages:
        raise UnreadableImage(TRUNCATED_REASON)
    first = tiff.pages.first
    page = next((p.aspage() for p in tiff.pages if not p.aspage().is_reduced), None)
    sensor = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
    if page is None or first.is_dng or any(p.photometric in sensor for p in (page, *_sub(first))):
        raise UnreadableImage(RAW_REASON)
    return page


def _sub(page: Any) -> list[Any]:
    return list(page.pages) if page.subifds else []


def _model(tiff: tifffile.TiffFile, page: Any) -> tuple[str, int | None]:
    """The color model, and the kind of alpha that follows the color samples."""
    if page.photometric not in _MODELS:
        kind = getattr(page.photometric, "name", page.photometric)
        raise UnreadableImage(f"TIFF color model {kind} is not supported")
    model = _MODELS[page.photometric]
    spare = page.samplesperpixel - CHANNELS[model]
    alpha = next((kind for kind in page.extrasamples[:1] if kind in _ALPHAS), None)
    if model == "rgb" and spare == 1 and not page.extrasamples:
        alpha = EXTRASAMPLE.UNASSALPHA
    # Editors save selections as spare channels of a color image; a gray one's are wavelengths.
    bands = spare < 0 or (model == "gray" and spare > (alpha is not None))
    if bands or (model == "gray" and tiff.series[0].sizes.get("channel", 1) > 1):
        raise UnreadableImage("a multi-channel stack has no defined colors; export it as RGB")
    return model, alpha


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


def _decode_colors(raster: Raster, page: Any) -> None:
    """Undo TIFF's own encodings: palettes, signed Lab and YCbCr."""
    samples = np.asarray(raster.samples)
    if page.photometric == PHOTOMETRIC.PALETTE:
        colors = page.colormap.T
        colors = (colors >> 8 if colors.max() > 255 else colors).astype(np.uint8)
        raster.indices = samples[..., 0].astype(np.uint16 if samples.itemsize > 1 else np.uint8)
        raster.samples = np.dstack([colors[raster.indices], samples[..., 1:].astype(np.uint8)])
        raster.model, raster.white = "rgb", None
    elif page.photometric == PHOTOMETRIC.CIELAB:
        samples = samples.view(f"u{samples.itemsize}")
        samples[..., 1:3] ^= 1 << (8 * samples.itemsize - 1)
        raster.samples = samples
    elif page.photometric == PHOTOMETRIC.YCBCR and page.compression not in (
        COMPRESSION.JPEG,
        COMPRESSION.OJPEG,
    ):
        fractions = np.array(page.tags.valueof("ReferenceBlackWhite", _FULL_RANGE), np.float32)
        black, white = (fractions[::2] / fractions[1::2]).reshape(3, 2).T
        rgb = ((samples[..., :3] - black) * ((255, 127, 127) / (white - black))) @ _YCBCR_TO_RGB
        raster.samples = np.rint(rgb.clip(0, 255)).astype(np.uint8)
