"""Save pictures. None carries any metadata."""

import io
import zlib
from collections.abc import Sequence
from pathlib import Path

import imagecodecs
from PIL import Image

from gmmcolor.arrays import Bytes
from gmmcolor.settings import NO_CLASS, UNKNOWN

UNKNOWN_COLOR = "#ff0000"


def png_bytes(pixels: Bytes) -> bytes:
    """Gray or RGB, with or without alpha. One filter and run-length coding are much quicker."""
    fast = {"level": 1, "strategy": zlib.Z_RLE, "filter": imagecodecs.PNG.FILTER.SUB}
    in_order = pixels.ravel().reshape(pixels.shape)  # the encoder takes no other strides
    return bytes(imagecodecs.png_encode(in_order, **fast))


def save_png(path: Path, pixels: Bytes) -> None:
    path.write_bytes(png_bytes(pixels))


def label_image(labels: Bytes, colors: Sequence[str]) -> Image.Image:
    """A palette image whose index is the class. Pixels with no class are transparent."""
    palette = [*colors, *["#000000"] * (UNKNOWN - len(colors)), UNKNOWN_COLOR, "#808080"]
    image = Image.fromarray(labels)
    image.putpalette(bytes.fromhex("".join(color[1:] for color in palette)))
    image.info["transparency"] = NO_CLASS
    return image


def label_bytes(labels: Bytes, colors: Sequence[str]) -> bytes:
    return _encoded(label_image(labels, colors), "PNG", compress_level=1, compress_type=zlib.Z_RLE)


def jpeg_bytes(image: Image.Image) -> bytes:
    return _encoded(image, "JPEG", quality=90, subsampling=0)


def _encoded(image: Image.Image, form: str, **options: int) -> bytes:
    stream = io.BytesIO()
    image.save(stream, form, **options)
    return stream.getvalue()
