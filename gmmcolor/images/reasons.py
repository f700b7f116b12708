"""Say truly why a decoder failed: the file is damaged, or is a rare variant, or neither."""

import errno
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image

from gmmcolor.errors import UnreadableImage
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


@contextmanager
def failures_as_reasons(admission: Admission) -> Iterator[None]:
    """Decoders raise every kind of exception. Those that are the file's fault become reasons."""
    try:
        yield
    except (UnreadableImage, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            if error.errno in _PROCESS_FAULTS:
                raise
            raise UnreadableImage(error.strerror.lower()) from error
        detail = " ".join(str(error).split()) or type(error).__name__
        if _LACKS_MEMORY.search(detail):
            raise MemoryError(detail) from error
        # Most decoders report a failed allocation as bad data, so see if one fails now.
        np.empty(DECODER_BYTES + admission.bytes_needed, np.uint8)
        if isinstance(error, ImportError):
            raise
        raise _reason(error, detail) from error


def _reason(error: Exception, detail: str) -> UnreadableImage:
    if isinstance(error, Image.DecompressionBombError):
        return UnreadableImage("too large for Pillow's decoder of this format; export it as PNG")
    if isinstance(error, NotImplementedError) or _LACKS_SUPPORT.search(detail):
        return unsupported(detail)
    if _LACKS_DATA.search(detail):
        return UnreadableImage(TRUNCATED)
    return UnreadableImage(f"damaged file: {detail}")
