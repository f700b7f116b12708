"""The one reader: any supported file, array or Pillow image becomes a Picture, or a reason."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array
from gmmcolor.errors import UnreadableImage, UsageError
from gmmcolor.images.formats import pillow
from gmmcolor.images.picture import Picture
from gmmcolor.images.raster import RAW_REASON, TRUNCATED_REASON, Admit, Raster, develop
from gmmcolor.parallel import Budget
from gmmcolor.settings import DEFAULT_MAX_PIXELS

Origin = str | Array | Image.Image

READER_VERSION = 2  # raise it when any file's features would change; it keys the cache
ZERO_TAIL = 512  # bytes
LARGE_PIXELS = 40_000_000
_LARGE_IMAGES = Budget(220_000_000)  # pixels of large images in memory at once, in this process

_READABLE = "jpg jpeg jpe jfif mpo png apng gif bmp tif tiff btf webp avif heic heif hif"
_READABLE += " pbm pgm ppm pnm"
_RAW = "dng cr2 cr3 crw nef nrw arw srf sr2 raf orf rw2 rwl pef srw x3f 3fr iiq erf mrw kdc dcr"
_REFUSED = {
    **dict.fromkeys(_RAW.split(), RAW_REASON),
    **dict.fromkeys(("exr", "hdr"), "HDR has no single sRGB value; export a standard version"),
    **dict.fromkeys(("jxl", "jp2", "psd", "tga"), "this format is not supported; export as PNG"),
}
_TABLES, _CLIPS = "csv tsv gz json jsonl parquet xls xlsx", "mp4 m4v mov avi mkv webm"
_HINTS = {
    "npz": "a feature file must be named as an argument",
    **dict.fromkeys(_TABLES.split(), "a table must be plain CSV or TSV, named as an argument"),
    **dict.fromkeys(_CLIPS.split(), "only gmmcolor video reads clips, so extract its frames"),
}
IMAGE_SUFFIXES = tuple(f".{suffix}" for suffix in (*_READABLE.split(), *_REFUSED))

# The first bytes decide the format, whatever the name says. No other decoder is ever tried.
_SIGNATURES = re.compile(
    rb"(?P<Jpeg>\xff\xd8\xff)|(?P<png>\x89PNG\r\n\x1a\n)|(?P<Gif>GIF8[79]a)|(?P<Bmp>BM)"
    rb"|(?P<WebP>RIFF....WEBP)|(?P<Ppm>P[1-6]\s)|(?P<raw>II\*\0....CR|....ftypcrx )"
    rb"|(?P<tiff>II[*+]\0|MM\0[*+])|(?P<Avif>....ftyp(?:....){0,8}?avi[fs])"
    rb"|(?P<heif>....ftyp(?:hei[cxms]|hev[cx]|m[is]f1))",
    re.DOTALL,
)


@contextmanager
def open_raster(
    origin: Origin, max_pixels: int = DEFAULT_MAX_PIXELS, fast: bool = False, indices: bool = False
) -> Iterator[Raster]:
    """Samples as stored. A large image holds its share of memory until the block ends."""
    with ExitStack() as claims:

        def admit(width: int, height: int) -> None:
            if not width or not height:
                raise UnreadableImage("the image has no pixels")
            if width * height > max_pixels:
                raise UnreadableImage(
                    f"{width} x {height} is more than {max_pixels:,} pixels; see --max-pixels"
                )
            if width * height > LARGE_PIXELS:
                # Blocks this large go back to the system when freed; smaller ones would stay
                # with each thread that has ever held a large image.
                Image.core.set_block_size(64 << 20)  # type: ignore[attr-defined]
                claims.enter_context(_LARGE_IMAGES.claim(width * height))

        yield _decode(origin, admit, fast, indices)


@contextmanager
def open_picture(
    origin: Origin, max_pixels: int = DEFAULT_MAX_PIXELS, fast: bool = False
) -> Iterator[Picture]:
    """`fast` lets a JPEG of a megapixel or more be decoded at an eighth of its size."""
    with open_raster(origin, max_pixels, fast) as raster:
        with _reasons():
            picture = develop(raster)
        raster.samples = picture.stored  # lets go of the decoder's copy
        yield picture


def check_image_array(array: Array) -> None:
    if array.ndim != 3 or array.shape[2] not in (3, 4) or not array.size:
        raise UsageError(f"an image array has shape (height, width, 3 or 4), not {array.shape}")
    unit_floats = array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1
    if not unit_floats and array.dtype not in (np.uint8, np.uint16):
        raise UsageError("an image array holds uint8, uint16, or floats from 0 to 1")


def _decode(origin: Origin, admit: Admit, fast: bool, indices: bool) -> Raster:
    with _reasons():
        if isinstance(origin, np.ndarray):
            admit(*origin.shape[1::-1])
            return Raster(Image.fromarray(origin) if origin.dtype == np.uint8 else origin)
        if isinstance(origin, Image.Image):
            origin = _unloaded_file(origin) or origin
        if isinstance(origin, Image.Image):
            admit(*origin.size)
            origin.load()
            return pillow.from_image(origin)
        with open(origin, "rb") as file:
            if reason := _REFUSED.get(os.path.splitext(origin)[1][1:].lower()):
                raise UnreadableImage(reason)
            return _decode_file(file, admit, fast, indices)


def _unloaded_file(image: Image.Image) -> str | None:
    """The path of an image that was only opened. Our own decoders see more of its file."""
    path = getattr(image, "filename", None)
    untouched = path and getattr(image, "tile", None) and image.tell() == 0
    known = untouched and os.fsdecode(path or "").lower().endswith(IMAGE_SUFFIXES)
    return os.fsdecode(path) if path and known and os.path.isfile(path) else None


def _decode_file(file: BinaryIO, admit: Admit, fast: bool, indices: bool) -> Raster:
    head = file.read(64)
    file.seek(0)
    signature = _SIGNATURES.match(head)
    # An interrupted download leaves zeros, which these two decoders would turn into pixels.
    if signature and signature.lastgroup in ("heif", "Avif"):
        file.seek(-min(ZERO_TAIL, file.seek(0, os.SEEK_END)), os.SEEK_END)
        if not any(file.read()):
            raise UnreadableImage(TRUNCATED_REASON)
        file.seek(0)
    match signature and signature.lastgroup:
        case "png":
            from gmmcolor.images.formats import png

            return png.decode(file, admit, indices)
        case "tiff":
            from gmmcolor.images.formats import tiff

            return tiff.decode(file, admit)
        case "heif":
            from gmmcolor.images.formats import heif

            return heif.decode(file, admit)
        case "raw":
            raise UnreadableImage(RAW_REASON)
        case str(plugin):
            return pillow.decode(plugin, file, admit, fast)
    if not head:
        raise UnreadableImage("the file is empty")
    hint = _HINTS.get(os.path.splitext(file.name)[1][1:].lower())
    raise UnreadableImage(f"not an image; {hint}" if hint else "not an image in a supported format")


@contextmanager
def _reasons() -> Iterator[None]:
    """Decoders raise every kind of exception on damaged files. Each becomes a reason."""
    try:
        yield
    except UnreadableImage:
        raise
    except MemoryError as error:
        raise UnreadableImage("not enough memory to decode it") from error
    except Exception as error:
        detail = " ".join(str(error).split()) or type(error).__name__
        system = error.strerror if isinstance(error, OSError) else None
        unknown = isinstance(error, NotImplementedError) or detail.startswith("Unsupported")
        fault = "this variant of the format is not supported" if unknown else "damaged file"
        raise UnreadableImage(system.lower() if system else f"{fault}: {detail}") from error
