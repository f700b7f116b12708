"""GIF's first frame, through Pillow."""

import io
from typing import BinaryIO

import numpy as np
from PIL import ImageFile
from PIL.GifImagePlugin import GifImageFile

from gmmcolor.images.formats import Request, read_fields
from gmmcolor.images.formats.pillow import decode_pixels, from_image
from gmmcolor.images.profiles import ColorTags
from gmmcolor.images.raster import Raster

_PROFILE_BLOCK = b"!\xff\x0bICCRGBG1012"


def decode(file: BinaryIO, request: Request) -> Raster:
    width, height = read_fields(file, "<6xHH")
    if width and height:  # some writers leave the size to the first frame
        request.admit(width, height)
    file.seek(0)
    data = file.read()
    image = GifImageFile(io.BytesIO(data))
    request.admit(*image.size)
    codec, box, start, arguments = image.tile[0]
    left, top, right, bottom = box or (0, 0, *image.size)
    frame_size = (right - left, bottom - top)
    if ImageFile.LOAD_TRUNCATED_IMAGES:  # then `load` would hide what this finds
        decode_pixels("P", frame_size, data[start:], codec, arguments)
    image.load()

    raster = from_image(image)
    raster.tags = ColorTags(_profile(data, start))
    if frame_size != image.size:  # viewers show nothing around a smaller frame
        raster.samples = np.atleast_3d(np.array(raster.samples))
        raster.missing = np.ones((image.height, image.width), bool)
        raster.missing[top:bottom, left:right] = False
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
