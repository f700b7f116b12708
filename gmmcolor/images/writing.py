"""Save pictures. None carries any metadata."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import imagecodecs
from PIL import Image

from gmmcolor.arrays import Bytes
from gmmcolor.settings import NO_CLASS


def save_png(path: Path, pixels: Bytes) -> None:
    """Gray, RGB or RGBA. One fixed filter and run-length coding are several times quicker."""
    fast = {"level": 1, "strategy": zlib.Z_RLE, "filter": imagecodecs.PNG.FILTER.SUB}
    path.write_bytes(imagecodecs.png_encode(pixels, **fast))


def label_image(labels: Bytes, colors: Sequence[str]) -> Image.Image:
    """A palette image whose index is the class. Pixels with no class are transparent."""
    image = Image.fromarray(labels)
    image.putpalette(bytes.fromhex("".join(color[1:] for color in colors)).ljust(768, b"\0"))
    image.info["transparency"] = NO_CLASS
    return image


def save_labels(path: Path, labels: Bytes, colors: Sequence[str]) -> None:
    label_image(labels, colors).save(path, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
