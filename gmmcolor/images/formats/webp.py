"""WebP through Pillow, which would read the whole file before it told the size."""

from typing import BinaryIO

from PIL.WebPImagePlugin import WebPImageFile

from gmmcolor.images.formats import Request, read_fields
from gmmcolor.images.formats.pillow import from_image
from gmmcolor.images.raster import Raster

_14_BITS = 0x3FFF


def decode(file: BinaryIO, request: Request) -> Raster:
    request.admit(*_size(file), decoder_bytes=4)
    file.seek(0)
    image = WebPImageFile(file)
    image.load()
    return from_image(image)


def _size(file: BinaryIO) -> tuple[int, int]:
    (first_chunk,) = read_fields(file, "12x4s4x")
    if first_chunk == b"VP8X":
        width, height = read_fields(file, "4x3s3s")
        return int.from_bytes(width, "little") + 1, int.from_bytes(height, "little") + 1
    if first_chunk == b"VP8L":
        (both,) = read_fields(file, "<xI")
        return (both & _14_BITS) + 1, (both >> 14 & _14_BITS) + 1
    width, height = read_fields(file, "<6xHH")
    return width & _14_BITS, height & _14_BITS
