"""JPEG through libjpeg. The header is read here: Pillow misses late profiles, and limits size."""

import re
import struct
from collections import defaultdict
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from PIL import Image

from gmmcolor.arrays import Array
from gmmcolor.errors import UnreadableImage
from gmmcolor.images.formats import Request, read_fields
from gmmcolor.images.formats.exif import read_exif
from gmmcolor.images.formats.pillow import decode_pixels
from gmmcolor.images.profiles import ColorTags
from gmmcolor.images.raster import Raster
from gmmcolor.images.reasons import STACK, TRUNCATED, unsupported

FAST_FROM_PIXELS = 1_000_000

Segments = dict[int, list[bytes]]  # by marker

_EXIF, _PROFILE, _SCAN = 0xE1, 0xE2, 0xDA
_SEQUENTIAL, _PROGRESSIVE, _LOSSLESS = (0xC0, 0xC1, 0xC9), (0xC2, 0xCA), (0xC3,)
_WITHOUT_LENGTH = (0x00, 0x01, *range(0xD0, 0xDA))
_END = b"\xff\xd9"
_MODELS = {1: "gray", 3: "rgb", 4: "cmyk"}  # by the number of channels
_MODES = {1: ("L", "L"), 3: ("RGB", "RGB"), 4: ("CMYK", "CMYK;I")}  # Adobe inverts its inks
_MARKER_AFTER_SCAN = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]|\Z")
# Bytes that a scan would take as its own, also after any of the eight restart markers.
_NOISE = b"".join(bytes([*range(1, 255, 3), 0xFF, restart]) for restart in range(0xD0, 0xD8))


class Frame(NamedTuple):
    marker: int
    bits: int
    height: int
    width: int
    channels: int


def decode(file: BinaryIO, request: Request) -> Raster:
    segments = _read_header(file)
    frame = _frame(segments)
    request.admit(frame.width, frame.height, decoder_bytes=0 if frame.bits == 8 else 6)
    first_scan = file.tell()
    file.seek(0)
    data = file.read()
    if data.rfind(_END, first_scan) < 0:
        data = _with_end_marker(data, first_scan, frame)

    exif = read_exif(next((s for s in segments[_EXIF] if s.startswith(b"Exif\0\0")), None))
    model = _MODELS[frame.channels]
    if request.fast and frame.width * frame.height >= FAST_FROM_PIXELS:
        samples = _samples(data, frame, reduction=8)
    elif request.as_array and model == "rgb":
        samples = _array(data, frame)
    else:
        samples = _samples(data, frame)
    return Raster(
        samples,
        model,
        ColorTags(_profile(segments), adobe_rgb=exif.adobe_rgb),
        exif.orientation,
        white=None if frame.bits in (8, 16) else (1 << frame.bits) - 1,
        unreduced=(frame.width, frame.height),
    )


def _read_header(file: BinaryIO) -> Segments:
    """Leaves the file just after the first scan's marker."""
    segments: Segments = defaultdict(list)
    while (marker := _next_marker(file)) != _SCAN:
        if marker not in _WITHOUT_LENGTH:
            (length,) = read_fields(file, ">H")
            segments[marker].append(file.read(max(length - 2, 0)))
    return segments


def _next_marker(file: BinaryIO) -> int:
    """Like libjpeg, passes over stray bytes and padding."""
    previous = b""
    while byte := file.read(1):
        if previous == b"\xff" and byte != b"\xff":
            return byte[0]
        previous = byte
    raise UnreadableImage(TRUNCATED)


def _frame(segments: Segments) -> Frame:
    if 0xF7 in segments:
        raise unsupported("JPEG-LS")
    if segments.keys() & {0xCB, 0xDE}:
        raise unsupported("hierarchical or lossless arithmetic JPEG")
    for marker in (*_SEQUENTIAL, *_PROGRESSIVE, *_LOSSLESS):
        if marker in segments:
            frame = Frame(marker, *struct.unpack_from(">BHHB", segments[marker][0]))
            if frame.channels not in _MODELS:
                raise UnreadableImage(STACK)
            if not frame.height:
                raise unsupported("JPEG that gives its height after its pixels (DNL)")
            return frame
    raise ValueError("no frame header")


def _profile(segments: Segments) -> bytes | None:
    """A profile comes in pieces, each after this name, its number and their count."""
    pieces = sorted(s for s in segments[_PROFILE] if s.startswith(b"ICC_PROFILE\0"))
    return b"".join(piece[14:] for piece in pieces) or None


def _samples(data: bytes, frame: Frame, reduction: int = 1) -> Image.Image | Array:
    if frame.bits != 8 or frame.marker in _LOSSLESS:
        return _array(data, frame)
    mode, stored_mode = _MODES[frame.channels]
    size = (-(-frame.width // reduction), -(-frame.height // reduction))
    image = decode_pixels(mode, size, data, "jpeg", (stored_mode, "", reduction, 0))
    return np.asarray(image) if mode == "CMYK" else image


def _array(data: bytes, frame: Frame) -> Array:
    """imagecodecs and Pillow both run libjpeg-turbo, and give the same pixels."""
    samples = imagecodecs.jpeg8_decode(data)
    if frame.channels == 1:
        return samples[..., None]
    return (1 << frame.bits) - 1 - samples if frame.channels == 4 else samples


def _with_end_marker(data: bytes, first_scan: int, frame: Frame) -> bytes:
    """Some phones leave it out of a whole picture. libjpeg would pad one that is not whole."""
    scans = data[: _end_of_scans(data, first_scan, frame)].rstrip(b"\xff")
    if scans.endswith(bytes(8)):  # as an interrupted download leaves; the first may be real
        scans = scans[: len(scans.rstrip(b"\0")) + 1]
    # Only in a whole picture does nothing depend on what follows the last scan.
    plain = _samples(scans + _END, frame).tobytes()
    if plain != _samples(scans + _NOISE + _END, frame).tobytes():
        raise UnreadableImage(TRUNCATED)
    return scans + _END


def _end_of_scans(data: bytes, position: int, frame: Frame) -> int:
    """Where the scan ends that gives the last bit of the last coefficient."""
    marker, unfinished = _SCAN, 64 * frame.channels
    while header := data[position : position + int.from_bytes(data[position : position + 2])]:
        if marker == _SCAN and len(header) >= 8:
            channels, (first, last, bits_to_come) = header[2], header[-3:]
            if frame.marker not in _PROGRESSIVE:
                unfinished -= 64 * channels
            elif not bits_to_come & 0x0F:
                unfinished -= (last - first + 1) * channels
        following = _MARKER_AFTER_SCAN.search(data, position + len(header))
        assert following
        if unfinished <= 0:
            return following.start()
        marker, position = data[following.end() - 1], following.end()
    raise UnreadableImage(TRUNCATED)
