"""BMP through Pillow, or imagecodecs where channels are bit masks: Pillow knows only a few."""

import io
import struct
from typing import BinaryIO

from PIL.BmpImagePlugin import BmpImageFile

from gmmcolor.errors import UnreadableImage
from gmmcolor.images.formats import Request, read_fields
from gmmcolor.images.formats.pillow import from_image
from gmmcolor.images.profiles import ColorTags
from gmmcolor.images.raster import ZERO_ROWS, ZERO_ROWS_NOTE, Raster
from gmmcolor.images.reasons import TRUNCATED

_PLAIN, _BIT_MASKS = 0, 3  # the two "compressions" that are none
_OS2_HEADER, _VERSION_5_HEADER = 12, 124  # by their lengths


def decode(file: BinaryIO, request: Request) -> Raster:
    start, header = read_fields(file, "<10xII")
    if header == _OS2_HEADER:
        width, height, bits, compression = (*read_fields(file, "<HH2xH"), _PLAIN)
    else:
        width, height, bits, compression = read_fields(file, "<ii2xHI")
    height = abs(height)  # negative if the top row is first
    request.admit(width, height)
    file.seek(0)
    data = file.read()

    notes = []
    if compression in (_PLAIN, _BIT_MASKS):
        row_bytes = (width * bits + 31) // 32 * 4
        end = start + height * row_bytes
        if len(data) < end - (row_bytes - (width * bits + 7) // 8):  # the last padding may lack
            raise UnreadableImage(TRUNCATED)
        if not any(data[max(end - ZERO_ROWS * row_bytes, start) : end]):
            notes.append(ZERO_ROWS_NOTE)
    if compression == _BIT_MASKS and bits in (16, 32) and any(data[54:66]):
        raster = _masked(data)
    else:
        raster = _unmasked(data, palette_start=14 + header)
    raster.notes += notes
    if header == _VERSION_5_HEADER and data[70:74] == b"DEBM":  # an embedded profile
        offset, length = struct.unpack_from("<II", data, 126)
        raster.tags = ColorTags(data[14 + offset : 14 + offset + length])
    return raster


def _masked(data: bytes) -> Raster:
    from imagecodecs import bmp_decode

    samples = bmp_decode(data)
    if not samples[..., 3:].any():  # many writers declare an alpha, and leave it empty
        samples = samples[..., :3]
    return Raster(samples)


def _unmasked(data: bytes, palette_start: int) -> Raster:
    image = BmpImageFile(io.BytesIO(data))
    if image.mode not in ("1", "L"):
        image.load()
        return from_image(image)
    # Pillow drops a gray palette, and then misreads the depth. A tinted black makes it keep one.
    tinted = bytearray(data)
    tinted[palette_start] = 1
    image = BmpImageFile(io.BytesIO(tinted))
    return from_image(image.convert("L"))  # the tint rounds away
