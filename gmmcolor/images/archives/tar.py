"""List a tar's files. `tarfile` takes a cut-off archive for a whole one, and is far slower."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK = 512
LONGEST_EXTENSION = 1 << 20  # bytes of a long name, or of a pax header
CUT_OFF = "it is cut off"
DAMAGE = (ValueError, EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError)

_OPENERS = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    b"\x50\x2a\x4d\x18": zstd.open,  # pzstd begins with a frame that is to be skipped
}
_PAX_RECORD = re.compile(rb"\d+ (path|linkpath|size|GNU\.sparse)[.\w]*=([^\n]*)\n")
_FILES, _HARD_LINK, _SPARSE = b"07\0", ord("1"), ord("S")
_LONG_NAMES = {ord("L"): b"path", ord("K"): b"linkpath"}


class Entry(NamedTuple):
    name: bytes
    offset: int  # of its bytes, in the unpacked stream
    size: int
    link: bytes | None = None  # the name of the file that holds its bytes
    is_sparse: bool = False


def open_tar(path: str) -> tuple[IO[bytes], bool]:
    """The unpacked stream, and whether it was compressed, in which case going back is slow."""
    with open(path, "rb") as file:
        head = file.read(BLOCK)
    if not _has_checksum(head):
        for signature, opener in _OPENERS.items():
            if head.startswith(signature):
                return opener(path, "rb"), True  # type: ignore[operator]
    return open(path, "rb", buffering=0), False


def entries(stream: IO[bytes]) -> Iterator[Entry]:
    """Files and hard links. The stream stands at each one's bytes when it is yielded."""
    position, extended = 0, dict[bytes, bytes]()
    while True:
        stream.seek(position)
        header = stream.read(BLOCK)
        if len(header) < BLOCK:
            raise ValueError(CUT_OFF)
        if not _has_checksum(header):
            _require_end(header, stream)
            return
        position, kind = position + BLOCK, header[156]
        size = int(extended[b"size"]) if b"size" in extended else _number(header[124:136])
        if kind in b"xLK":
            if size > LONGEST_EXTENSION:
                raise ValueError("a header is damaged")
            text = stream.read(size)
            if kind in _LONG_NAMES:
                extended[_LONG_NAMES[kind]] = text.rstrip(b"\0")
            else:
                extended.update(_PAX_RECORD.findall(text))
        else:
            name = extended.get(b"path") or _name(header)
            if kind == _HARD_LINK:
                yield Entry(name, position, 0, extended.get(b"linkpath") or _text(header[157:257]))
            elif kind in _FILES or kind == _SPARSE:
                is_sparse = kind == _SPARSE or b"GNU.sparse" in extended
                yield Entry(name, position, size, is_sparse=is_sparse)
            extended = {}
        position += -(-size // BLOCK) * BLOCK


def _require_end(header: bytes, stream: IO[bytes]) -> None:
    """Only zeros may follow. Reading them also has a decompressor check its own sum."""
    rest = header
    while rest:
        if rest.strip(b"\0"):
            raise ValueError("a header is damaged, or it is not a tar")
        rest = stream.read(1 << 16)


def _has_checksum(header: bytes) -> bool:
    """The sum of its bytes, with spaces for the sum itself. Adler-32 holds it, plus 1."""
    try:
        stated = _number(header[148:156])
    except ValueError:
        return False
    return zlib.adler32(header[:148] + b" " * 8 + header[156:]) & 0xFFFF == (stated + 1) % 65521


def _name(header: bytes) -> bytes:
    if header[345] and header[257:263] == b"ustar\0":
        return _text(header[345:500]) + b"/" + _text(header[:100])
    return _text(header[:100])


def _text(field: bytes) -> bytes:
    return field.partition(b"\0")[0]


def _number(field: bytes) -> int:
    if field[:1] == b"\x80":  # too large for octal digits
        return int.from_bytes(field[1:])
    number = int(_text(field).strip() or b"0", 8)
    if number < 0:
        raise ValueError("a header is damaged")
    return number
