"""The nested boxes that HEIC, AVIF, JPEG 2000 and JPEG XL files are made of."""

import io
import os
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from gmmcolor.errors import UnreadableImage
from gmmcolor.images.formats import read_fields
from gmmcolor.images.reasons import TRUNCATED

MAX_HEADER_BYTES = 1 << 24


class Box(NamedTuple):
    kind: bytes
    start: int  # of its content
    end: int


def boxes(file: BinaryIO) -> Iterator[Box]:
    """The boxes from here on. As each is given, the file is at its content."""
    position, size = file.tell(), file.seek(0, os.SEEK_END)
    while position + 8 <= size:
        file.seek(position)
        length, kind = read_fields(file, ">I4s")
        if length == 1:
            (length,) = read_fields(file, ">Q")
        position = position + length if length else size
        if position < file.tell():  # no box: a trailer of some other kind
            return
        yield Box(kind, file.tell(), position)


def content(file: BinaryIO, box: Box) -> bytes:
    """Of a box that describes the image, and so is small."""
    if box.end - box.start > MAX_HEADER_BYTES:
        raise UnreadableImage(f"its header is over {MAX_HEADER_BYTES >> 20} MB")
    file.seek(box.start)
    return read_fields(file, f"{box.end - box.start}s")[0]


def children(data: bytes) -> list[tuple[bytes, bytes]]:
    """The kind and content of each box inside another."""
    return [(box.kind, data[box.start : box.end]) for box in boxes(io.BytesIO(data))]


def require_whole(file: BinaryIO, *kinds: bytes) -> None:
    """Fail if the file ends inside a box of these kinds."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if any(box.kind in kinds and box.end > size for box in boxes(file)):
        raise UnreadableImage(TRUNCATED)
