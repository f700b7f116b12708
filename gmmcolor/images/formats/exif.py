"""The two facts that we need from EXIF."""

import io
from typing import BinaryIO, NamedTuple

from PIL import ExifTags, Image


class Exif(NamedTuple):
    orientation: int = 1
    adobe_rgb: bool = False  # the camera's mark


def read_exif(source: bytes | BinaryIO | None) -> Exif:
    """From an EXIF block, or from a TIFF file, which has the same structure."""
    found = Exif()
    if not source:
        return found
    if isinstance(source, bytes):
        source = io.BytesIO(source.removeprefix(b"Exif\0\0"))
    try:
        tags = Image.Exif()
        tags.load_from_fp(source)
        found = Exif(int(tags.get(ExifTags.Base.Orientation, 1)))
        space = tags.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.ColorSpace)
        if space == 0xFFFF:  # "uncalibrated"
            index = tags.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex)
            return found._replace(adobe_rgb=index == "R03")
        return found._replace(adobe_rgb=space == 2)
    except MemoryError:
        raise
    except Exception:  # unreadable EXIF must not lose the picture
        return found
