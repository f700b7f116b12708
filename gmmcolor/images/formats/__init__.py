"""A module per file format. Its `decode` gives a Raster: samples as stored, and what they mean."""

import struct
from typing import Any, BinaryIO, NamedTuple

from gmmcolor.errors import UnreadableImage
from gmmcolor.images.admission import Admission
from gmmcolor.images.reasons import TRUNCATED


class Request(NamedTuple):
    admit: Admission
    fast: bool = False  # a JPEG of a megapixel or more may be decoded at an eighth of its size
    indices: bool = False  # a palette image's indices are wanted, even at a cost
    as_array: bool = False  # RGB is wanted as an array, where that is quicker to decode


def read_fields(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    """The next numbers in a header, by their `struct` format."""
    size = struct.calcsize(layout)
    data = file.read(size)
    if len(data) < size:
        raise UnreadableImage(TRUNCATED)
    return struct.unpack(layout, data)
