"""Feature files: one .npz of plain arrays, with no pickle."""

import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np

from gmmcolor.arrays import Array, slices
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.model_file import check_version, recipe_fields
from gmmcolor.settings import Recipe

FORMAT = "gmmcolor-features"
FORMAT_VERSION = 2
TEXT_BLOCK_BYTES = 1 << 22


class Header(msgspec.Struct):
    features: Recipe
    shard: tuple[int, int] | None = None  # I and N
    listing: str = ""  # of a shard: a digest of all the images that its job saw
    skipped: tuple[tuple[str, str], ...] = ()  # paths and reasons


def write_features(
    path: Path,
    header: Header,
    paths: list[str],
    labels: list[str | None],
    values: Array,
    dtype: np.dtype[Any],
) -> None:
    """`values` has an entry for each image. In an array of objects, each is a table of `dtype`."""
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "features": recipe_fields(header.features),
        "shard": header.shard,
        "listing": header.listing,
        "skipped": header.skipped,
    }
    arrays: dict[str, Any] = {
        "header": np.array(msgspec.json.encode(document).decode()),
        "paths": paths,
        "labels": [label or "" for label in labels],
        "values": values,
    }
    if values.dtype == object:
        arrays["values"] = np.concatenate([np.empty(0, dtype), *values])
        arrays["ends"] = np.cumsum([len(table) for table in values], dtype=np.int64)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():  # as np.savez_compressed, at a quarter of the time
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                if isinstance(array, list):
                    _write_texts(member, array)
                else:
                    np.lib.format.write_array(member, array, allow_pickle=False)


def _write_texts(member: IO[bytes], texts: list[str]) -> None:
    """In blocks: an array pads every text to the longest, so one long path would fill memory."""
    dtype = np.dtype(f"<U{max(map(len, texts), default=0) or 1}")
    header = {"descr": dtype.str, "fortran_order": False, "shape": (len(texts),)}
    np.lib.format.write_array_header_1_0(member, header)
    for block in slices(len(texts), _texts_per_block(dtype)):
        member.write(np.array(texts[block], dtype).tobytes())


def _read_texts(archive: zipfile.ZipFile, name: str) -> list[str]:
    with archive.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if len(shape) != 1 or dtype.hasobject or not dtype.itemsize:
            raise ValueError(f"{name} that are not a list of texts")
        texts: list[str] = []
        while len(texts) < shape[0]:
            count = min(_texts_per_block(dtype), shape[0] - len(texts))
            block = np.frombuffer(member.read(count * dtype.itemsize), dtype, count)
            texts += block.astype(str).tolist()
        return texts


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    """Its size is checked first, so that running out of memory is never the file's fault."""
    with archive.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if math.prod(shape) * dtype.itemsize > archive.getinfo(f"{name}.npy").file_size:
            raise ValueError(f"its array {name} is cut short")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def _texts_per_block(dtype: np.dtype[Any]) -> int:
    return max(1, TEXT_BLOCK_BYTES // dtype.itemsize)


def read_header(path: str, check: Callable[[Recipe], None]) -> Header:
    with _opened(path) as archive:
        text = str(_read_array(archive, "header")).encode()
        check_version(text, FORMAT, FORMAT_VERSION)
        header = msgspec.json.decode(text, type=Header)
        check(header.features)
        if header.shard and not 0 <= header.shard[0] < header.shard[1]:
            raise ValueError("an impossible shard number")
        return header


def read_features(
    path: str, check: Callable[[Array], None]
) -> tuple[list[str], list[str | None], Array]:
    """Paths, labels and values. `check` raises ValueError for values that cannot be right."""
    with _opened(path) as archive:
        paths, labels = (_read_texts(archive, name) for name in ("paths", "labels"))
        values = _read_array(archive, "values")
        if "ends.npy" in archive.namelist():
            values = _split_tables(values, _read_array(archive, "ends"))
        check(values)
        if not len(paths) == len(labels) == len(values):
            raise ValueError("its arrays differ in length")
        return paths, [label or None for label in labels], values


def _split_tables(values: Array, ends: Array) -> Array:
    if (np.diff(ends, prepend=0) < 1).any() or (ends[-1] if len(ends) else 0) != len(values):
        raise ValueError("its arrays differ in length")
    return np.fromiter(np.split(values, ends)[:-1], object, len(ends))


@contextmanager
def _opened(path: str) -> Iterator[zipfile.ZipFile]:
    faults = (ValueError, KeyError, TypeError, EOFError, zipfile.error, zlib.error)
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except faults as error:
        raise GmmcolorError(f"{path} is not a usable gmmcolor feature file: {error}") from None
