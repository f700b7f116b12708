"""JPEG XL through libjxl."""

import io
from contextlib import suppress
from typing import BinaryIO

import imagecodecs
import numpy as np

from gmmcolor.arrays import Array
from gmmcolor.errors import UnreadableImage
from gmmcolor.images.formats import Request, jpeg
from gmmcolor.images.formats.boxes import boxes, require_whole
from gmmcolor.images.formats.jpeg_xl_header import ALPHA, BLACK, Header, read_header
from gmmcolor.images.profiles import ColorTags
from gmmcolor.images.raster import FIRST_FRAME_NOTE, Raster
from gmmcolor.images.reasons import STACK, unsupported

HEADER_BYTES = 4096
LOSSY_PEAK = 1.5
_BARE = b"\xff\x0a"  # a codestream with no boxes around it


def decode(file: BinaryIO, request: Request) -> Raster:
    start, kinds = _codestream_start(file)
    header = read_header(start)
    request.admit(header.width, header.height, decoder_bytes=24)
    if BLACK in header.extra_channels:
        raise unsupported("CMYK JPEG XL")
    has_alpha = header.extra_channels[:1] == [ALPHA]
    if header.gray and header.extra_channels and not has_alpha:
        raise UnreadableImage(STACK)
    if kinds:
        require_whole(file, b"jxlc", b"jxlp")
    file.seek(0)
    data = file.read()
    if b"jbrd" in kinds:  # a repacked JPEG, whose profile or camera's mark comes back with it
        with suppress(imagecodecs.JpegxlError, ValueError):  # unless its metadata was edited
            original = imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)
            return jpeg.decode(io.BytesIO(original), Request(request.admit))

    tags = header.tags or _profile_tags(data, header)
    samples = np.atleast_3d(imagecodecs.jpegxl_decode(data, 0, keeporientation=True))
    samples = samples[..., : (1 if header.gray else 3) + has_alpha]
    if samples.dtype.kind == "f" and header.lossy:
        samples = _without_overshoot(samples)
    return Raster(
        samples,
        "gray" if header.gray else "rgb",
        tags,
        header.orientation,
        white=(1 << header.bits) - 1 if header.bits < 16 else None,
        premultiplied=header.premultiplied,
        notes=[FIRST_FRAME_NOTE] if header.animated else [],
    )


def _codestream_start(file: BinaryIO) -> tuple[bytes, set[bytes]]:
    """Enough of it to hold the header, and the kinds of box in the file."""
    start = file.read(HEADER_BYTES)
    if start.startswith(_BARE):
        return start, set()
    start, kinds = b"", set()
    file.seek(0)
    for box in boxes(file):
        kinds.add(box.kind)
        if box.kind in (b"jxlc", b"jxlp") and len(start) < HEADER_BYTES:
            part = file.read(min(box.end - box.start, HEADER_BYTES))
            start += part[4:] if box.kind == b"jxlp" else part  # a part begins with its number
    return start, kinds


def _profile_tags(data: bytes, header: Header) -> ColorTags:
    if header.lossy:
        return ColorTags(gamma=1.0)  # libjxl gives linear sRGB in place of the profile's space
    if not hasattr(imagecodecs, "jpegxl_info"):
        raise unsupported("lossless JPEG XL with an ICC profile, which needs a newer imagecodecs")
    return ColorTags(imagecodecs.jpegxl_info(data)["iccprofile"])


def _without_overshoot(samples: Array) -> Array:
    """Lossy floats ring past black and white at edges. HDR goes much further, and stays so."""
    return samples.clip(0, 1) if samples.max() < LOSSY_PEAK else samples
