"""model.json, as keys and values. A model file is data: each is checked before it is used."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.errors import GmmcolorError
from gmmcolor.settings import Recipe, require

FORMAT = "gmmcolor-model"
FORMAT_VERSION = 2
MAX_BYTES = 256 << 20
LARGEST_NUMBER = 1e100

T = TypeVar("T")
Vector = list[float]
Matrix = list[list[float]]


class _Version(msgspec.Struct):
    format: str
    format_version: int


class StoredModel:
    """A JSON object whose values are decoded when asked for. A fault is a ValueError."""

    def __init__(self, text: bytes | msgspec.Raw, version: int) -> None:
        self._values = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        self.version = version

    def __contains__(self, key: str) -> bool:
        return key in self._values and self._values[key] != msgspec.Raw(b"null")

    def get(self, key: str, form: type[T]) -> T:
        check(key in self, f"{key} is missing")
        try:
            return msgspec.json.decode(self._values[key], type=form)
        except msgspec.ValidationError as error:
            raise ValueError(f"{key}: {error}") from None

    def part(self, key: str) -> "StoredModel":
        check(key in self, f"{key} is missing")
        return StoredModel(self._values[key], self.version)

    def array(self, key: str, *shape: int) -> Floats:
        form: Any = float
        for _ in shape:
            form = list[form]
        values = self.get(key, form) if key in self else []
        try:
            array = np.array(values, np.float64)
        except ValueError:  # rows of unequal length
            array = np.empty(())
        check(array.shape == shape, f"{key} must have the shape {shape}")
        check((np.abs(array) < LARGEST_NUMBER).all(), f"{key} holds NaN or an absurd number")
        return array


def encode_model(sections: dict[str, Any]) -> bytes:
    """A line for each key, which keeps the names easy to find and edit. None is left out."""
    encode = msgspec.json.Encoder(enc_hook=lambda array: array.tolist()).encode
    document = {"format": FORMAT, "format_version": FORMAT_VERSION, **sections}
    lines = [
        b'  "%s": %s' % (key.encode(), encode(value))
        for key, value in document.items()
        if value is not None
    ]
    text = b"{\n" + b",\n".join(lines) + b"\n}\n"
    if len(text) > MAX_BYTES:
        raise GmmcolorError(f"the model is over {MAX_BYTES >> 20} MB; lower -k, --size or --rank")
    return text


def read_model(
    file: Path,
    restore: Callable[[StoredModel], T],
    format: tuple[str, int] = (FORMAT, FORMAT_VERSION),
    what: str = "gmmcolor model",
) -> T:
    """What `restore` makes of a file of this format and newest version. A fault is one line."""
    require(file.exists(), f"{file}: no such model file; the model comes before the inputs")
    try:
        with file.open("rb") as stream:
            text = b"" if file.stat().st_size > MAX_BYTES else stream.read(MAX_BYTES)
        check(text, f"it is empty or larger than {MAX_BYTES >> 20} MB")
        text = text.removeprefix(b"\xef\xbb\xbf")  # Notepad adds one when names are edited
        return restore(StoredModel(text, check_version(text, *format)))
    except (ValueError, OSError, OverflowError, RecursionError) as error:
        raise GmmcolorError(f"{file} is not a usable {what}: {error}") from None


def is_replaceable(file: Path) -> bool:
    """Whether it is a model, or empty as a temporary file is."""
    if not file.is_file():
        return False
    try:
        return read_model(file, bool)
    except GmmcolorError:
        return not file.stat().st_size


def recipe_fields(recipe: Recipe) -> dict[str, Any]:
    return {name: value for name, value in asdict(recipe).items() if value}


def check_version(text: bytes, name: str, newest: int) -> int:
    version = msgspec.json.decode(text, type=_Version)
    check(version.format == name, f"its format is {version.format!r}")
    check(
        1 <= version.format_version <= newest,
        f"format_version {version.format_version} needs a newer gmmcolor; this reads {newest}",
    )
    return version.format_version


def check(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
