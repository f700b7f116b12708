"""Write `odd_images.picture()` as JPEG XL in many color spaces, in both modes.

    python -m tests.images.jpeg_xl.make

The files are kept because imagecodecs can write these tags only on Python 3.12 and later.
`own_primaries_lossy.jxl` is what `cjxl` made of the picture as a PNG with the P3 profile.
"""

from pathlib import Path

import numpy as np
from imagecodecs import jpegxl_encode

from tests.odd_images import ADOBE, P3, REC2020, picture, rgb_profile, srgb_decode, u8, u16

RGB = picture()
FILES = {
    "deep": (u16(RGB), {}),
    "ten_bits": (np.rint(RGB * 1023).astype(np.uint16), {"bitspersample": 10}),
    "p3": (u8(P3.from_srgb(RGB)), {"primaries": 11}),
    "rec2020": (u16(REC2020.from_srgb(RGB)), {"primaries": 9}),
    "gamma": (u16(srgb_decode(RGB) ** (1 / 1.8)), {"gamma": 1 / 1.8}),
    "linear": (u16(srgb_decode(RGB)), {"transfer": 8}),
    "floats": (srgb_decode(RGB).astype(np.float32), {"transfer": 8}),
    "profile": (u16(ADOBE.from_srgb(RGB)), {"iccprofile": rgb_profile(ADOBE)}),
    "hdr": (u16(RGB), {"primaries": 9, "transfer": 16}),
}

for name, (samples, options) in FILES.items():
    for mode, quality in (("lossless", {"lossless": True}), ("lossy", {"distance": 0.3})):
        data = jpegxl_encode(samples, effort=7, **quality, **options)
        Path(__file__).with_name(f"{name}_{mode}.jxl").write_bytes(data)
