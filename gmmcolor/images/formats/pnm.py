"""PBM, PGM and PPM. Pillow reads the header, but would rescale the samples in a Python loop."""

import math
import re
from typing import Any, BinaryIO

import numpy as np
from PIL.PpmImagePlugin import PpmImageFile

from gmmcolor.errors import UnreadableImage
from gmmcolor.images.formats import Request
from gmmcolor.images.formats.pillow import decode_pixels, from_image
from gmmcolor.images.raster import ZERO_ROWS, ZERO_ROWS_NOTE, Raster
from gmmcolor.images.reasons import TRUNCATED


def decode(file: BinaryIO, request: Request) -> Raster:
    header = PpmImageFile(file)
    request.admit(*header.size)
    codec, _, start, arguments = header.tile[0]
    file.seek(start)
    body = file.read()
    if codec == "ppm_plain" and header.mode == "1":
        header.load()
        return from_image(header)
    if codec == "raw" and header.mode != "I":
        raster = from_image(decode_pixels(header.mode, header.size, body, codec, arguments))
    else:
        raster = _scaled(header, body)
    if codec != "ppm_plain" and not any(body[-ZERO_ROWS * (len(body) // header.height) :]):
        raster.notes.append(ZERO_ROWS_NOTE)
    return raster


def _scaled(header: PpmImageFile, body: bytes) -> Raster:
    """Samples as text, or whose white is not 255."""
    tile: Any = header.tile[0]
    white = 65535 if tile.codec_name == "raw" else tile.args[-1]
    shape = (header.height, header.width, len(header.getbands()))
    kind = np.dtype(">u2" if white > 255 else "u1")
    if tile.codec_name == "ppm_plain":
        samples = np.fromstring(re.sub(rb"#.*", b"", body), np.uint16, sep=" ").astype(kind)
    else:
        samples = np.frombuffer(body, kind, len(body) // kind.itemsize)
    if len(samples) < math.prod(shape):
        raise UnreadableImage(TRUNCATED)
    samples = samples[: math.prod(shape)].reshape(shape)
    model = "rgb" if shape[2] == 3 else "gray"
    return Raster(samples, model, white=None if white == 65535 else white)
