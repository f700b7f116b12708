"""The two facts that we need from EXIF."""

from PIL import ExifTags, Image


def read_exif(exif: bytes | None) -> tuple[int, bool]:
    """The orientation, and whether the camera marks the picture as Adobe RGB."""
    orientation, adobe_rgb = 1, False
    if not exif:
        return orientation, adobe_rgb
    try:
        tags = Image.Exif()
        tags.load(exif)
        orientation = int(tags.get(ExifTags.Base.Orientation, 1))
        space = tags.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.ColorSpace)
        adobe_rgb = space == 2 or (
            space == 0xFFFF  # "uncalibrated"
            and tags.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
        )
    except Exception:  # unreadable EXIF must not lose the picture
        pass
    return orientation, adobe_rgb
