"""JPEG, WebP, AVIF, GIF, BMP and PNM, and images that a caller has already opened with Pillow."""

import io
import math
import re
import struct
from dataclasses import replace
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageFile

from gmmcolor.errors import UnreadableImage
from gmmcolor.images.formats.exif import Exif, read_exif
from gmmcolor.images.profiles import ColorTags
from gmmcolor.images.raster import FIRST_FRAME_NOTE, TRUNCATED_REASON, Admit, Raster

FAST_FROM_PIXELS = 1_000_000


def decode(plugin: str, file: BinaryIO, admit: Admit, fast: bool = False) -> Raster:
    """Decode with one named plugin.

    `Image.open` would try formats that run other programs, and apply its own global size limit.
    """
    data = file.read()
    stream = io.BytesIO(data)
    opener = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")
    image: ImageFile.ImageFile = opener(stream)
    size = image.size
    admit(*size)
    if plugin == "Jpeg":
        # libjpeg would decode a zero-filled tail, as an interrupted download leaves, as pixels.
        if data.rfind(b"\xff\xd9", stream.tell()) < 0:
            raise UnreadableImage(TRUNCATED_REASON)
        if fast and image.width * image.height >= FAST_FROM_PIXELS:
            image.draft(None, (image.width // 8, image.height // 8))
    if plugin == "Ppm" and image.mode != "1" and image.tile[0].codec_name != "raw":
        return _pnm(image, data)
    image.decodermaxblock = len(data)  # one call, and so one release of the GIL
    image.load()
    if plugin == "Bmp" and data[14] == 124 and data[70:74] == b"DEBM":  # version 5, with a profile
        start, length = struct.unpack_from("<II", data, 126)
        image.info["icc_profile"] = data[14 + start : 14 + start + length]
    raster = from_image(image)
    raster.unreduced = size
    if plugin == "Avif":
        raster.tags = replace(raster.tags, cicp=_avif_cicp(data))
    return raster


def color_tags(info: dict[Any, Any], exif: Exif) -> ColorTags:
    """From the `info` of Pillow or of pillow-heif."""
    nclx, gamma = info.get("nclx_profile"), None if "srgb" in info else info.get("gamma")
    return ColorTags(
        info.get("icc_profile"),
        (nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None,
        exif.adobe_rgb,
        1 / gamma if gamma else None,
        None if "srgb" in info else info.get("chromaticity"),
    )


def from_image(image: Image.Image) -> Raster:
    exif = read_exif(image.info.get("exif"))
    raster = Raster(image, "rgb", color_tags(image.info, exif), exif.orientation)
    if image.mode in ("1", "L", "LA", "La", "F") or image.mode.startswith("I"):
        raster.model = "gray"
    if image.mode == "P":
        raster.indices = np.asarray(image)

    if image.mode in ("CMYK", "F") or image.mode.startswith("I"):
        samples = np.atleast_3d(np.asarray(image))
        if image.mode == "I" and samples.min() >= 0 and samples.max() <= 65535:
            samples = samples.astype(np.uint16)  # how Pillow holds 16-bit PGM
        raster.samples = samples
        raster.model = "cmyk" if image.mode == "CMYK" else "gray"
    elif image.mode == "LAB":
        stored = np.frombuffer(image.tobytes(), np.uint8).reshape(image.height, image.width, 3)
        raster.samples, raster.model = stored ^ np.array([0, 128, 128], np.uint8), "lab"
    elif raster.model == "gray" and image.has_transparency_data:
        raster.samples = np.asarray(image.convert("LA"))
    else:
        mode = "RGBA" if image.has_transparency_data else "L" if raster.model == "gray" else "RGB"
        raster.samples = image if image.mode == mode else image.convert(mode)
    if image.format != "MPO" and getattr(image, "is_animated", False):
        raster.notes.append(FIRST_FRAME_NOTE)
    return raster


def _pnm(image: ImageFile.ImageFile, data: bytes) -> Raster:
    """PNM as text, or whose white is not 255. Pillow would rescale it, in a Python loop."""
    tile: Any = image.tile[0]
    white, shape = tile.args[-1], (image.height, image.width, len(image.getbands()))
    kind, body = np.dtype(">u2" if white > 255 else "u1"), data[tile.offset :]
    if tile.codec_name == "ppm_plain":
        samples = np.fromstring(re.sub(rb"#.*", b"", body), np.uint16, sep=" ").astype(kind)
    else:
        samples = np.frombuffer(body, kind, len(body) // kind.itemsize)
    if len(samples) < math.prod(shape):
        raise UnreadableImage(TRUNCATED_REASON)
    samples, model = samples[: math.prod(shape)].reshape(shape), "rgb" if shape[2] == 3 else "gray"
    return Raster(samples, model, white=None if white == 65535 else white)


def _avif_cicp(data: bytes) -> tuple[int, int] | None:
    """Pillow does not pass on AVIF's `colr` box. The first is the primary image's."""
    start = data.find(b"colrnclx")
    return struct.unpack_from(">HH", data, start + 8) if start >= 0 else None
