"""The one reader: any supported file, array or Pillow image becomes a Picture, or a reason."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import BinaryIO, cast

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array
from gmmcolor.errors import UnreadableImage, UsageError
from gmmcolor.images import reasons
from gmmcolor.images.admission import Admission
from gmmcolor.images.formats import Request, pillow
from gmmcolor.images.picture import Picture
from gmmcolor.images.raster import Raster, develop
from gmmcolor.images.source import Origin
from gmmcolor.settings import DEFAULT_MAX_PIXELS

READER_VERSION = 4  # raise it when any file's features would change; it keys the cache
HEAD_BYTES = 64
READ_AT_ONCE = 100_000

_READABLE = "jpg jpeg jpe jfif mpo png apng gif bmp tif tiff btf webp avif heic heif hif"
_READABLE += " jxl jp2 jpf jpx j2k j2c pbm pgm ppm pnm"
_RAW = "dng cr2 cr3 crw nef nrw arw srf sr2 raf orf rw2 rwl pef srw x3f 3fr iiq erf mrw kdc dcr"
_REFUSED = {
    **dict.fromkeys(_RAW.split(), reasons.RAW),
    **dict.fromkeys(("exr", "hdr"), "HDR has no single sRGB value; export a standard version"),
    **dict.fromkeys(("psd", "tga"), "this format is not supported; export as PNG"),
}
_TABLES, _CLIPS = "csv tsv gz json jsonl parquet xls xlsx", "mp4 m4v mov avi mkv webm"
_HINTS = {
    **dict.fromkeys(("7z", "rar"), "an archive must be a zip or a tar"),
    "npz": "a feature file must be named as an argument",
    **dict.fromkeys(_TABLES.split(), "a table must be plain CSV or TSV, named as an argument"),
    **dict.fromkeys(_CLIPS.split(), "only gmmcolor video reads clips, so extract its frames"),
}
RAW_SUFFIXES = tuple(f".{suffix}" for suffix in _RAW.split())
IMAGE_SUFFIXES = tuple(f".{suffix}" for suffix in (*_READABLE.split(), *_REFUSED))

# The first bytes choose a module of `formats`, whatever the name says. No other is ever tried.
_SIGNATURES = re.compile(
    rb"(?P<jpeg>\xff\xd8\xff)|(?P<png>\x89PNG\r\n\x1a\n)|(?P<gif>GIF8[79]a)"
    rb"|(?P<bmp>BM.{12}[\x0c-\x7c]\0\0\0)"
    rb"|(?P<webp>RIFF....WEBP)|(?P<pnm>P[1-6]\s)|(?P<raw>II\*\0....CR\x02\0|....ftypcrx )"
    rb"|(?P<tiff>II[*+]\0|MM\0[*+])|(?P<avif>....ftyp(?:....){0,8}?avi[fs])"
    rb"|(?P<heif>....ftyp(?:hei[cxms]|hev[cx]|m[is]f1))|(?P<jpeg_xl>\xff\x0a|\0\0\0\x0cJXL )"
    rb"|(?P<jpeg_2000>\xff\x4f\xff\x51|\0\0\0\x0cjP  )",
    re.DOTALL,
)


@contextmanager
def open_raster(
    origin: Origin, max_pixels: int = DEFAULT_MAX_PIXELS, indices: bool = False
) -> Iterator[Raster]:
    """Samples as stored. The image holds its share of memory until the block ends."""
    with Admission(max_pixels) as admit:
        try:
            raster = _decode(origin, Request(admit, indices=indices))
        except Exception as error:
            raise reasons.as_reason(error, admit) from error
        yield raster


@contextmanager
def open_picture(
    origin: Origin, max_pixels: int = DEFAULT_MAX_PIXELS, fast: bool = False, as_array: bool = False
) -> Iterator[Picture]:
    """The options are those of `Request`."""
    with Admission(max_pixels) as admit:
        try:
            picture = develop(_decode(origin, Request(admit, fast, as_array=as_array)))
        except Exception as error:
            raise reasons.as_reason(error, admit) from error
        yield picture


def check_image_array(array: Array) -> None:
    if array.ndim != 3 or array.shape[2] not in (3, 4) or not array.size:
        raise UsageError(f"an image array has shape (height, width, 3 or 4), not {array.shape}")
    unit_floats = array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1
    if not unit_floats and array.dtype not in (np.uint8, np.uint16):
        raise UsageError("an image array holds uint8, uint16, or floats from 0 to 1")


def _decode(origin: Origin, request: Request) -> Raster:
    if isinstance(origin, str):
        with open(origin, "rb", buffering=0) as file:
            head = file.read(READ_AT_ONCE)
            if len(head) < READ_AT_ONCE and not file.read(1):  # the usual small file, in one go
                return _decode_file(io.BytesIO(head), origin, request)
            file.seek(0)
            return _decode_file(io.BufferedReader(file), origin, request)
    if isinstance(origin, np.ndarray):
        request.admit(*origin.shape[1::-1])
        is_rgba = origin.dtype == np.uint8 and origin.shape[2] == 4
        return Raster(Image.fromarray(origin) if is_rgba else np.ascontiguousarray(origin))
    if isinstance(origin, Image.Image):
        return _decode_pillow_image(origin, request)
    from gmmcolor.images.archives.members import open_member

    with open_member(origin) as member:
        return _decode_file(cast(BinaryIO, member), origin.name, request)


def _decode_pillow_image(image: Image.Image, request: Request) -> Raster:
    """If it was only opened, our decoders read its file: they see more, and never pad it."""
    if getattr(image, "tile", None) and image.tell() == 0 and (file := _reopen(image)):
        with file:
            if _format_of(file):
                return _decode_file(file, "", request)
    request.admit(*image.size)
    image.load()
    return pillow.from_image(image)


def _reopen(image: Image.Image) -> BinaryIO | None:
    stream = getattr(image, "fp", None)
    if isinstance(stream, io.BytesIO):
        return io.BytesIO(stream.getvalue())
    path = getattr(image, "filename", None)
    if not path and isinstance(stream, io.BufferedReader) and isinstance(stream.name, str):
        path = stream.name
    return open(path, "rb") if path and os.path.isfile(path) else None


def _format_of(file: BinaryIO) -> str | None:
    signature = _SIGNATURES.match(file.read(HEAD_BYTES))
    file.seek(0)
    return signature.lastgroup if signature else None


@cache
def _decoder(name: str) -> Callable[[BinaryIO, Request], Raster]:
    return import_module(f"gmmcolor.images.formats.{name}").decode


def _decode_file(file: BinaryIO, path: str, request: Request) -> Raster:
    name, suffix = _format_of(file), path.rpartition(".")[2].lower()
    if name == "raw" or (name == "tiff" and suffix in _RAW.split()):  # most RAW is TIFF outside
        raise UnreadableImage(reasons.RAW)
    if name:
        return _decoder(name)(file, request)
    if not file.read(1):
        raise UnreadableImage("the file is empty")
    if suffix in _HINTS:
        raise UnreadableImage(f"not an image; {_HINTS[suffix]}")
    raise UnreadableImage(_REFUSED.get(suffix, "not an image in a supported format"))
