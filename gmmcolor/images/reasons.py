"""Say truly why a decoder failed: the file is damaged, or is a rare variant, or neither."""

import errno
import logging
import re

import numpy as np
from PIL import Image

from gmmcolor.errors import GmmcolorError, UnreadableImage
from gmmcolor.images.admission import Admission

TRUNCATED = "the file is truncated"
RAW = "camera RAW has no colors until it is developed; export it as JPEG or TIFF"
STACK = "a multi-channel stack has no defined colors; export it as RGB"
DECODER_BYTES = 64 << 20  # enough to load and start any decoder

_LACKS_MEMORY = re.compile(r"out of memory|insufficient memory|bad_alloc", re.IGNORECASE)
_LACKS_SUPPORT = re.compile(
    r"unsupported|not supported|not implemented|no decoding plugin|security limit|requires the"
    r"|dtype mismatch",
    re.IGNORECASE,
)
_LACKS_DATA = re.compile(r"not enough image data|is truncated|NEED_MORE_INPUT")
_PROCESS_FAULTS = (errno.ENOMEM, errno.EMFILE, errno.ENFILE)

# With no handler at all, Python would print what these libraries log.
for library in ("PIL", "imagecodecs", "tifffile"):
    logging.getLogger(library).addHandler(logging.NullHandler())


def unsupported(variant: str) -> UnreadableImage:
    return UnreadableImage(f"this variant of the format is not supported: {variant}")


def as_reason(error: Exception, admission: Admission) -> Exception:
    """Decoders raise every kind of exception. Those that are the file's fault become reasons."""
    if isinstance(error, GmmcolorError | MemoryError):
        return error
    if isinstance(error, OSError) and error.strerror:
        return error if error.errno in _PROCESS_FAULTS else UnreadableImage(error.strerror.lower())
    detail = " ".join(str(error).split()) or type(error).__name__
    if _LACKS_MEMORY.search(detail):
        return MemoryError(detail)
    # Most decoders report a failed allocation as bad data, so see if one fails now.
    np.empty(DECODER_BYTES + admission.bytes_needed, np.uint8)
    return error if isinstance(error, ImportError) else _reason(error, detail)


def _reason(error: Exception, detail: str) -> UnreadableImage:
    if isinstance(error, Image.DecompressionBombError):
        return UnreadableImage("too large for Pillow's decoder of this format; export it as PNG")
    if isinstance(error, NotImplementedError) or _LACKS_SUPPORT.search(detail):
        return unsupported(detail)
    if _LACKS_DATA.search(detail):
        return UnreadableImage(TRUNCATED)
    return UnreadableImage(f"damaged file: {detail}")
