"""GIF's first frame, through Pillow."""

import io
from typing import BinaryIO

import numpy as np
from PIL.GifImagePlugin import GifImageFile

from gmmcolor.images.formats import Request, read_fields
from gmmcolor.images.formats.pillow import decode_pixels, from_image
from gmmcolor.images.profiles import ColorTags
from gmmcolor.images.raster import FIRST_FRAME_NOTE, Raster

_PROFILE_BLOCK = b"!\xff\x0bICCRGBG1012"


def decode(file: BinaryIO, request: Request) -> Raster:
    width, height = read_fields(file, "<6xHH")
    if width and height:  # some writers leave the size to the first frame
        request.admit(width, height)
    file.seek(0)
    header = GifImageFile(file)
    request.admit(*header.size)
    codec, box, start, arguments = header.tile[0]
    assert box
    left, top, right, bottom = box
    file.seek(0)
    data = file.read()

    mode = "P" if header.palette else "L"
    frame = decode_pixels(mode, (right - left, bottom - top), data[start:], codec, arguments)
    if header.palette:
        frame.putpalette(header.palette)
    frame.info = header.info
    raster = from_image(frame.crop((-left, -top, header.width - left, header.height - top)))
    raster.tags = ColorTags(_profile(data, start))
    if frame.size != header.size:  # viewers show nothing around a smaller frame
        raster.missing = np.ones((header.height, header.width), bool)
        raster.missing[top:bottom, left:right] = False
        raster.samples = np.atleast_3d(np.array(raster.samples))
    if header.is_animated:
        raster.notes.append(FIRST_FRAME_NOTE)
    return raster


def _profile(data: bytes, first_frame: int) -> bytes | None:
    start = data.find(_PROFILE_BLOCK, 0, first_frame)
    if start < 0:
        return None
    stream, pieces = io.BytesIO(data), []
    stream.seek(start + len(_PROFILE_BLOCK))
    while length := int.from_bytes(stream.read(1)):
        pieces.append(stream.read(length))
    return b"".join(pieces)
