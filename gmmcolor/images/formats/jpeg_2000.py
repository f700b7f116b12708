"""JPEG 2000 through OpenJPEG, which undoes palettes and YCbCr. Profiles are left to us."""

import os
import struct
from typing import BinaryIO

import imagecodecs
import numpy as np

from gmmcolor.errors import UnreadableImage
from gmmcolor.images.formats import Request, read_fields
from gmmcolor.images.formats.boxes import boxes, children, content
from gmmcolor.images.profiles import ColorTags, profile_model
from gmmcolor.images.raster import CHANNELS, Raster
from gmmcolor.images.reasons import STACK, TRUNCATED, unsupported

TRAILER_BYTES = 64  # that may follow the end marker

_BARE = b"\xff\x4f\xff\x51"  # a codestream with no boxes around it
_END = b"\xff\xd9"
_NAMED_SPACE = 1  # the other ways to give a color space are ICC profiles
_MODELS = {12: "cmyk", 16: "rgb", 17: "gray", 18: "rgb"}  # CMYK, sRGB, gray and sYCC
_OPACITY, _PREMULTIPLIED = 1, 2  # kinds of channel


def decode(file: BinaryIO, request: Request) -> Raster:
    header, stream_end = _find_codestream(file)
    right, bottom, left, top, channels, depth = read_fields(file, ">8x4I16xHB")
    if channels > 5:
        raise UnreadableImage(STACK)
    request.admit(right - left, bottom - top, decoder_bytes=6 * channels)
    file.seek(0)
    data = file.read()
    if _END not in data[:stream_end].rstrip(b"\0")[-TRAILER_BYTES:]:  # OpenJPEG would decode zeros
        raise UnreadableImage(TRUNCATED)
    if palette := header.get(b"pclr"):
        channels, depth = palette[2:4]

    model, profile = _color_space(header.get(b"colr"), channels)
    if profile:
        # Some versions would apply it, in their own way. Call the samples sRGB instead.
        colr = header[b"colr"]
        data = data.replace(colr, struct.pack(">B2xI", _NAMED_SPACE, 16).ljust(len(colr)), 1)
    samples = np.atleast_3d(imagecodecs.jpeg2k_decode(data))
    kinds = _channel_kinds(header.get(b"cdef"))
    has_alpha = _OPACITY in kinds or _PREMULTIPLIED in kinds or not kinds
    spare = samples.shape[2] - CHANNELS[model]
    if spare < 0 or (model == "gray" and spare > has_alpha):
        raise UnreadableImage(STACK)
    bits = (depth & 0x7F) + 1  # the top bit is for signed samples
    return Raster(
        samples[..., : CHANNELS[model] + has_alpha],
        model,
        ColorTags(profile),
        white=(1 << bits) - 1 if bits < 16 else None,
        premultiplied=_PREMULTIPLIED in kinds,
    )


def _find_codestream(file: BinaryIO) -> tuple[dict[bytes, bytes], int]:
    """The first header box of each kind, and the codestream's end. Leaves the file at its start."""
    if file.read(4) == _BARE:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        return {}, size
    file.seek(0)
    header = {}
    for box in boxes(file):
        if box.kind == b"jp2h":
            header = dict(reversed(children(content(file, box))))
        elif box.kind == b"jp2c":
            return header, box.end
    raise UnreadableImage(TRUNCATED)


def _color_space(colr: bytes | None, channels: int) -> tuple[str, bytes | None]:
    """The color model, and the profile if there is one."""
    by_count = "gray" if channels < 3 else "rgb"
    if not colr:
        return by_count, None
    if colr[0] != _NAMED_SPACE:
        profile = colr[3:]
        is_cmyk = profile_model(profile) == "cmyk" and channels > 3
        return ("cmyk" if is_cmyk else by_count), profile
    space = int.from_bytes(colr[3:7])
    if space == 0:  # some writers leave it unspecified
        return by_count, None
    if space not in _MODELS:
        raise unsupported(f"JPEG 2000 in color space {space}")
    return _MODELS[space] if channels >= 3 else "gray", None


def _channel_kinds(definitions: bytes | None) -> list[int]:
    return [kind for _, kind, _ in struct.iter_unpack(">3H", (definitions or b"")[2:])]
