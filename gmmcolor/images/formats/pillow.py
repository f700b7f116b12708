"""What the formats that Pillow decodes share, and images that a caller has opened with it.

They call its plugins by name. `Image.open` would try formats that run other programs.
"""

from typing import Any

import numpy as np
from PIL import Image

from gmmcolor.images.formats.exif import Exif, read_exif
from gmmcolor.images.profiles import ColorTags
from gmmcolor.images.raster import FIRST_FRAME_NOTE, Raster


def decode_pixels(
    mode: str, size: tuple[int, int], data: bytes | memoryview, codec: str, arguments: Any
) -> Image.Image:
    """Run one of Pillow's decoders, in one call and so with one release of the GIL.

    Unlike `load`, this fails on bad data even where the host has set `LOAD_TRUNCATED_IMAGES`.
    """
    image = Image.new(mode, size, None)
    image.frombytes(data, codec, arguments)
    return image


def from_image(image: Image.Image) -> Raster:
    exif = read_exif(image.info.get("exif"))
    raster = Raster(image, "rgb", _color_tags(image.info, exif), exif.orientation)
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


def _color_tags(info: dict[Any, Any], exif: Exif) -> ColorTags:
    nclx, gamma = info.get("nclx_profile"), None if "srgb" in info else info.get("gamma")
    return ColorTags(
        info.get("icc_profile"),
        (nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None,
        exif.adobe_rgb,
        1 / gamma if gamma else None,
        None if "srgb" in info else info.get("chromaticity"),
    )
