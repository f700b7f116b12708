"""Save pictures. None carries any metadata."""

import io
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image

from gmmcolor.arrays import Bytes, slices
from gmmcolor.settings import NO_CLASS, UNKNOWN

UNKNOWN_COLOR = "#ff0000"
GRAY, RGB, INDEXED, GRAY_ALPHA, RGBA = 0, 2, 3, 4, 6  # PNG's color types
UP_FILTER = 2  # a row is stored as its difference from the one above
CHUNK_BYTES = 1 << 20


def png_bytes(pixels: Bytes, palette: bytes | None = None) -> bytes:
    """Gray or RGB, with or without alpha; or indices into the palette of `label_image`.

    The chunks are laid out here because libdeflate is twice as fast as the zlib in PNG libraries.
    """
    height, width, channels = np.atleast_3d(pixels).shape
    rows = pixels.reshape(height, -1)
    filtered: Any = np.empty((height, 1 + width * channels), np.uint8)
    filtered[:, 0], filtered[0, 1:] = UP_FILTER, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    if channels == 1:  # masks and labels, whose long runs zlib-ng passes ten times as quickly
        packed = memoryview(imagecodecs.zlibng_encode(filtered, level=2))
    else:
        packed = memoryview(imagecodecs.deflate_encode(filtered, level=1))

    color_type = INDEXED if palette else (GRAY, GRAY_ALPHA, RGB, RGBA)[channels - 1]
    parts = [b"\x89PNG\r\n\x1a\n"]
    parts += _chunk(b"IHDR", struct.pack(">2I5B", width, height, 8, color_type, 0, 0, 0))
    if palette:
        parts += _chunk(b"PLTE", palette) + _chunk(b"tRNS", b"\xff" * NO_CLASS + b"\0")
    for part in slices(len(packed), CHUNK_BYTES):
        parts += _chunk(b"IDAT", packed[part])
    return b"".join(parts + _chunk(b"IEND", b""))


def save_png(path: Path, pixels: Bytes) -> None:
    path.write_bytes(png_bytes(pixels))


def label_image(labels: Bytes, colors: Sequence[str]) -> Image.Image:
    """A palette image whose index is the class. Pixels with no class are transparent."""
    image = Image.fromarray(labels)
    image.putpalette(_palette(colors))
    image.info["transparency"] = NO_CLASS
    return image


def label_bytes(labels: Bytes, colors: Sequence[str]) -> bytes:
    return png_bytes(labels, _palette(colors))


def jpeg_bytes(image: Image.Image) -> bytes:
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=90, subsampling=0)
    return stream.getvalue()


def _palette(colors: Sequence[str]) -> bytes:
    codes = [*colors, *["#000000"] * (UNKNOWN - len(colors)), UNKNOWN_COLOR, "#808080"]
    return bytes.fromhex("".join(code[1:] for code in codes))


def _chunk(kind: bytes, data: Any) -> list[bytes]:
    return [len(data).to_bytes(4), kind, data, zlib.crc32(data, zlib.crc32(kind)).to_bytes(4)]
