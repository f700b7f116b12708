"""HEIC through libheif, which also turns the picture upright."""

from typing import BinaryIO

import numpy as np
import pillow_heif

from gmmcolor.images.formats.exif import read_exif
from gmmcolor.images.formats.pillow import color_tags
from gmmcolor.images.raster import FIRST_FRAME_NOTE, Admit, Raster


def decode(file: BinaryIO, admit: Admit) -> Raster:
    heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    admit(*heif.size)
    # A copy: libheif frees its pixels with `heif`, whatever still looks at them.
    samples = np.atleast_3d(np.array(heif))[:, : heif.size[0]]
    return Raster(
        samples,
        "gray" if samples.shape[2] < 3 else "rgb",
        color_tags(heif.info, read_exif(heif.info.get("exif"))),
        white=(1 << heif.info["bit_depth"]) - 1,
        premultiplied=heif.premultiplied_alpha,
        notes=[FIRST_FRAME_NOTE] * (len(heif) > 1),
    )
