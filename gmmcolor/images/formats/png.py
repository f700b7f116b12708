"""PNG through libpng, which keeps all 16 bits and gets every kind of transparency right."""

import io
import struct
import zlib
from typing import BinaryIO

import imagecodecs
import numpy as np

from gmmcolor.arrays import Array
from gmmcolor.errors import UnreadableImage
from gmmcolor.images.formats import Request, read_fields
from gmmcolor.images.formats.exif import read_exif
from gmmcolor.images.profiles import ColorTags
from gmmcolor.images.raster import FIRST_FRAME_NOTE, Raster
from gmmcolor.images.reasons import TRUNCATED, unsupported

MAX_SIDE = 1_000_000  # libpng's own limit
MAX_PROFILE_BYTES = 1 << 24
# Chunks that decide the samples. libpng gets only these, so no other can make it fail or warn.
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")


def decode(file: BinaryIO, request: Request) -> Raster:
    first_chunk, width, height, depth, color_type = read_fields(file, ">12x4sIIBB")
    if first_chunk == b"CgBI":
        raise unsupported("Apple's CgBI, which Xcode makes of a PNG; use the original")
    request.admit(width, height, decoder_bytes=8 if depth == 16 else 0)
    if max(width, height) > MAX_SIDE:
        raise unsupported(f"a PNG with a side of more than {MAX_SIDE:,} pixels")
    file.seek(0)
    chunks, pixel_data = _split(file.read())
    samples = np.atleast_3d(imagecodecs.png_decode(pixel_data))
    orientation, adobe_rgb = read_exif(chunks.get(b"eXIf"))
    model = "gray" if samples.shape[2] < 3 else "rgb"
    raster = Raster(samples, model, _color_tags(chunks, adobe_rgb), orientation)
    if depth == 16 and 8 <= (bits := max(chunks.get(b"sBIT", b"")[:3], default=16)) < 16:
        raster.white = _white(samples, bits)
    if b"acTL" in chunks and int.from_bytes(chunks[b"acTL"][:4]) > 1:
        raster.notes.append(FIRST_FRAME_NOTE)
    if request.indices and color_type == 3:
        from PIL.PngImagePlugin import PngImageFile

        raster.indices = np.asarray(PngImageFile(io.BytesIO(pixel_data)))
    return raster


def _split(data: bytes) -> tuple[dict[bytes, bytes], bytes]:
    """The metadata by chunk type, and a PNG of the pixels alone."""
    chunks, kept, start = {}, [data[:8]], 8
    while b"IEND" not in chunks:
        length, kind = int.from_bytes(data[start : start + 4]), data[start + 4 : start + 8]
        end = start + 12 + length
        if end > len(data):
            raise UnreadableImage(TRUNCATED)
        if kind in _PIXEL_CHUNKS:
            kept.append(data[start:end])
        if kind != b"IDAT":
            chunks[kind] = data[start + 8 : end - 4]
        start = end
    return chunks, b"".join(kept)


def _color_tags(chunks: dict[bytes, bytes], adobe_rgb: bool) -> ColorTags:
    """PNG ranks its own chunks: cICP, iCCP, sRGB, and last gAMA and cHRM."""
    if cicp := chunks.get(b"cICP"):
        if not cicp[3]:
            raise unsupported("narrow-range (video level) PNG")
        return ColorTags(cicp=(cicp[0], cicp[1]))
    if named_profile := chunks.get(b"iCCP"):
        packed = named_profile.partition(b"\0")[2][1:]
        try:
            return ColorTags(zlib.decompressobj().decompress(packed, MAX_PROFILE_BYTES))
        except zlib.error:
            return ColorTags(packed)  # noted as damaged
    if b"sRGB" in chunks:
        return ColorTags()
    gamma = int.from_bytes(chunks.get(b"gAMA", b""))
    points = tuple(
        value / 100_000 for (value,) in struct.iter_unpack(">I", chunks.get(b"cHRM", b""))
    )
    return ColorTags(
        adobe_rgb=adobe_rgb,
        gamma=100_000 / gamma if gamma else None,
        chromaticities=points if len(points) == 8 and all(points[1::2]) else None,
    )


def _white(samples: Array, bits: int) -> int:
    """PNG asks for significant bits at the top of a sample, but cameras also leave them low."""
    spare = (1 << (16 - bits)) - 1
    low_bits = int(np.bitwise_or.reduce(samples, axis=None)) & spare
    if not low_bits:
        return 65535 - spare
    return (1 << bits) - 1 if low_bits > 1 and samples.max() < 1 << bits else 65535
