"""What a HEIC or AVIF file says about its primary image, without reading the pixels."""

import io
import os
import struct
from typing import BinaryIO

from gmmcolor.errors import UnreadableImage
from gmmcolor.images.formats import Request, read_fields
from gmmcolor.images.formats.bits import Bits
from gmmcolor.images.formats.boxes import boxes, children, content, require_whole
from gmmcolor.images.reasons import TRUNCATED

ZERO_TAIL = 512  # bytes


class PrimaryItem:
    """A large image is a grid of tiles. It leaves some properties to them, and the pixels."""

    def __init__(self, file: BinaryIO) -> None:
        meta = next((box for box in boxes(file) if box.kind == b"meta"), None)
        self._meta = dict(children(content(file, meta)[4:])) if meta else {}
        item = int.from_bytes(self._meta.get(b"pitm", b"")[4:])
        self._coded_item = self._first_tile(item) or item
        self._own, self._coded = self._properties(item), self._properties(self._coded_item)

    def get(self, kind: bytes, prefix: bytes = b"", of_tiles: bool = False) -> bytes | None:
        """The rest of the property whose content begins with `prefix`."""
        for own_kind, data in self._own + self._coded if of_tiles else self._own:
            if own_kind == kind and data.startswith(prefix):
                return data[len(prefix) :]
        return None

    @property
    def size(self) -> tuple[int, int] | None:
        """Before it is cropped and turned."""
        extent = self.get(b"ispe")
        return struct.unpack_from(">4xII", extent) if extent else None

    @property
    def cicp(self) -> tuple[int, int] | None:
        codes = self.get(b"colr", b"nclx", of_tiles=True)
        return struct.unpack_from(">HH", codes) if codes else None

    def stream_start(self) -> int | None:
        """Where in the file its pixels begin, from the table of every item's extents."""
        if b"iloc" not in self._meta:
            return None
        bits = Bits(self._meta[b"iloc"], "big")
        version = bits.read(32) >> 24
        offset_bits, length_bits, base_bits, index_bits = (8 * bits.read(4) for _ in range(4))
        item_bits = 32 if version == 2 else 16
        for _ in range(bits.read(item_bits)):
            item, elsewhere = bits.read(item_bits), bits.read(32 if version else 16)
            base, extents = bits.read(base_bits), bits.read(16)
            for _ in range(extents):
                _, offset = bits.read(index_bits if version else 0), bits.read(offset_bits)
                bits.read(length_bits)
                if item == self._coded_item and not elsewhere:
                    return base + offset
        return None

    def _first_tile(self, item: int) -> int | None:
        table = self._meta.get(b"iref", bytes(4))
        for kind, reference in children(table[4:]):
            if kind == b"dimg":
                source, tile = struct.unpack_from(">I2xI" if table[0] else ">H2xH", reference)
                if source == item:
                    return tile
        return None

    def _properties(self, item: int) -> list[tuple[bytes, bytes]]:
        tables = children(self._meta.get(b"iprp", b""))
        listed = children(dict(tables).get(b"ipco", b""))
        places = [n for kind, table in tables if kind == b"ipma" for n in _places_of(item, table)]
        return [listed[place - 1] for place in places if place]


def admitted_item(file: BinaryIO, request: Request) -> PrimaryItem:
    """The primary image of a file that is whole and within the limit. Rewinds the file."""
    item = PrimaryItem(file)
    if item.size:
        request.admit(*item.size, decoder_bytes=6)
    require_whole(file, b"mdat")
    # An interrupted download leaves zeros, which both decoders would turn into pixels.
    file.seek(-min(ZERO_TAIL, file.seek(0, os.SEEK_END)), os.SEEK_END)
    if not any(file.read()) and not _ends_in_padding(file):
        raise UnreadableImage(TRUNCATED)
    file.seek(0)
    return item


def _ends_in_padding(file: BinaryIO) -> bool:
    file.seek(0)
    return [box.kind for box in boxes(file)][-1] in (b"free", b"skip")


def _places_of(item: int, associations: bytes) -> list[int]:
    """Its properties' places in the file's list, from 1. Each has a flag in its top bit."""
    table = io.BytesIO(associations)
    version, flags, entries = read_fields(table, ">B2xBI")
    number, mask = ("H", 0x7FFF) if flags & 1 else ("B", 0x7F)
    for _ in range(entries):
        owner, count = read_fields(table, ">IB" if version else ">HB")
        numbers = read_fields(table, f">{count}{number}")
        if owner == item:
            return [flagged & mask for flagged in numbers]
    return []
