"""AVIF through libavif, which leaves cropping and color to us."""

import io
import struct
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile

from gmmcolor.images.formats import Request
from gmmcolor.images.formats.bitstreams import av1_cicp
from gmmcolor.images.formats.boxes import boxes
from gmmcolor.images.formats.items import PrimaryItem, admitted_item
from gmmcolor.images.formats.pillow import from_image
from gmmcolor.images.profiles import UNSPECIFIED, ColorTags
from gmmcolor.images.raster import Raster
from gmmcolor.images.reasons import unsupported

MAX_PIXELS, MAX_SIDE = 16384 * 16384, 32768  # libavif's own limits
STREAM_HEADER_BYTES = 64

# EXIF's orientation, by the mirror's axis and then by quarter turns counterclockwise.
_ORIENTATIONS = {None: (1, 8, 3, 6), 0: (4, 5, 2, 7), 1: (2, 7, 4, 5)}


def decode(file: BinaryIO, request: Request) -> Raster:
    item = admitted_item(file, request)
    width, height = item.size or (0, 0)
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise unsupported(f"an AVIF as large as {width} x {height}")
    data = file.read()
    try:
        image = AvifImageFile(io.BytesIO(data))
    except (SyntaxError, ValueError, RuntimeError):
        raster = _decode_leniently(data, item)
    else:
        request.admit(*image.size)
        image.load()
        raster = from_image(image)

    cicp = item.cicp
    if not raster.tags.icc and cicp in (None, UNSPECIFIED) and (start := item.stream_start()):
        cicp = av1_cicp(data[start : start + STREAM_HEADER_BYTES])
    raster.tags = replace(raster.tags, cicp=cicp)
    if aperture := item.get(b"clap"):
        _crop(raster, aperture, width, height)
    return raster


def _decode_leniently(data: bytes, item: PrimaryItem) -> Raster:
    """What browsers accept and Pillow does not: an alpha channel with no size, or bad EXIF."""
    from imagecodecs import avif_decode

    # It would decode every frame, and some versions crash if they are asked for one.
    if any(box.kind == b"moov" for box in boxes(io.BytesIO(data))):
        raise unsupported("an AVIF sequence that libavif does not accept")
    without_exif = data.replace(b"\0\0Exif", b"\0\0none", 1)  # the type in the list of items
    samples = np.atleast_3d(avif_decode(without_exif))
    setup = item.get(b"av1C", of_tiles=True) or bytes(3)
    depth = 12 if setup[2] & 0x20 else 10 if setup[2] & 0x40 else 8
    mirror, turns = item.get(b"imir"), item.get(b"irot") or b"\0"
    return Raster(
        samples,
        "gray" if samples.shape[2] < 3 else "rgb",
        ColorTags(item.get(b"colr", b"prof") or item.get(b"colr", b"rICC")),
        _ORIENTATIONS[mirror[0] & 1 if mirror else None][turns[0] & 3],
        white=(1 << depth) - 1,
    )


def _crop(raster: Raster, aperture: bytes, full_width: int, full_height: int) -> None:
    """The "clean aperture" is four fractions: a size, and its center's offset from the image's."""
    terms = struct.unpack_from(">8i", aperture)
    if 0 in terms[1::2]:
        return
    width, height, x, y = (a / b for a, b in zip(terms[::2], terms[1::2], strict=True))
    left, top = int((full_width - width) / 2 + x), int((full_height - height) / 2 + y)
    right, bottom = left + round(width), top + round(height)
    if not (0 <= left < right <= full_width and 0 <= top < bottom <= full_height):
        return  # as browsers do
    if isinstance(raster.samples, Image.Image):
        raster.samples = np.atleast_3d(np.asarray(raster.samples))
    raster.samples = raster.samples[top:bottom, left:right]
