"""HEIC through libheif, which also crops the picture and turns it upright."""

from typing import BinaryIO

import numpy as np
import pillow_heif

from gmmcolor.images.formats import Request
from gmmcolor.images.formats.bitstreams import hevc_cicp
from gmmcolor.images.formats.exif import read_exif
from gmmcolor.images.formats.items import admitted_item
from gmmcolor.images.profiles import UNSPECIFIED, ColorTags
from gmmcolor.images.raster import FIRST_FRAME_NOTE, Raster


def decode(file: BinaryIO, request: Request) -> Raster:
    item = admitted_item(file, request)
    heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    request.admit(*heif.size)
    profile, cicp = heif.info.get("icc_profile"), item.cicp
    setup = item.get(b"hvcC", of_tiles=True)
    if setup and not profile and cicp in (None, UNSPECIFIED):
        cicp = hevc_cicp(setup)
    # A copy: libheif frees its pixels with `heif`, whatever still looks at them.
    samples = np.atleast_3d(np.array(heif))[:, : heif.size[0]]
    return Raster(
        samples,
        "gray" if samples.shape[2] < 3 else "rgb",
        ColorTags(profile, cicp, read_exif(heif.info.get("exif")).adobe_rgb),
        white=(1 << heif.info["bit_depth"]) - 1,
        premultiplied=heif.premultiplied_alpha,
        notes=[FIRST_FRAME_NOTE] if len(heif) > 1 else [],
    )
