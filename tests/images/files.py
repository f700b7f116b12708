"""What the tests of single formats share."""

import struct
from pathlib import Path

import numpy as np
import pytest

from gmmcolor.errors import UnreadableImage
from gmmcolor.images.reading import open_picture
from tests.odd_images import picture

RGB = picture()
GRAY = RGB[..., 1]
SOFT = np.where(RGB[..., 0] == 220 / 255, 0.2, 1.0)  # an alpha that dims the red patch


def read(path):
    with open_picture(str(path)) as found:
        return np.asarray(found.upright()), found.mean_color(), found.notes


def read_bytes(data):
    Path("a.img").write_bytes(data)
    return read("a.img")


def reason(data, name="a.img"):
    Path(name).write_bytes(data)
    with pytest.raises(UnreadableImage) as refusal:
        read(name)
    return str(refusal.value)


def levels_off(pixels, truth):
    """The mean error in levels, against colors from 0 to 1."""
    return np.abs(pixels - 255 * np.atleast_3d(truth)).mean()


def box(kind, content):
    return struct.pack(">I4s", 8 + len(content), kind) + content


def bmp(width, height, bits, body, compression=0, masks=(), grays=()):
    header = struct.pack("<IiiHHI12xI4x", 108, width, height, 1, bits, compression, len(grays))
    header = (header + struct.pack(f"<{len(masks)}I", *masks)).ljust(108, b"\0")
    header += b"".join(bytes([level, level, level, 0]) for level in grays)
    start = 14 + len(header)
    return b"BM" + struct.pack("<I4xI", start + len(body), start) + header + body
