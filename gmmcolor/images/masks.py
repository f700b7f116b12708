"""Masks as people save them. Their values are labels, so they are never color-managed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array, Bytes
from gmmcolor.errors import UsageError
from gmmcolor.images.backdrop import color_distance
from gmmcolor.images.picture import turn_upright
from gmmcolor.images.profiles import ColorTags
from gmmcolor.images.raster import Raster, develop
from gmmcolor.images.reading import open_raster
from gmmcolor.settings import MAX_K, NO_CLASS, listed, require

Value = int | tuple[int, int, int]  # a stored gray level or palette index, or a color

CLOSE = 48  # levels; further than this from every class's color, a pixel is unlabeled
CODES = range(1, 32)  # levels this dark are class numbers: plain black must not pass for them
BLACK, WHITE = (0, 0, 0), (255, 255, 255)


@dataclass(frozen=True)
class MaskClasses:
    names: tuple[str, ...] = ("background", "foreground")
    values: tuple[Value, ...] = (BLACK, WHITE)


def parse_classes(given: Mapping[str, object] | Iterable[str] | None) -> MaskClasses:
    """From `NAME=VALUE` strings or a mapping. None means black and white."""
    if not given:
        return MaskClasses()
    texts = [f"{k}={v}" for k, v in given.items()] if isinstance(given, Mapping) else listed(given)
    names: list[str] = []
    values: list[Value] = []
    for text in texts:
        match = re.fullmatch(r"\s*(.+?)\s*=\s*(?:(\d{1,5})|#([0-9a-fA-F]{6}))\s*", text)
        if not match:
            raise UsageError(f"--class takes NAME=VALUE with a number or #rrggbb, not {text!r}")
        names.append(match[1])
        red, green, blue = bytes.fromhex(match[3] or "000000")
        values.append(int(match[2]) if match[2] else (red, green, blue))
    require(len(set(names)) == len(set(values)) == len(names), "--class repeats a name or a value")
    require(2 <= len(names) <= MAX_K, f"give --class for each class: at least two, at most {MAX_K}")
    return MaskClasses(tuple(names), tuple(values))


def read_mask(path: str, classes: MaskClasses, max_pixels: int) -> Bytes:
    """The class of each pixel (H, W), upright, with NO_CLASS where it is unlabeled."""
    with open_raster(path, max_pixels, indices=True) as raster:
        samples = raster.samples
        if isinstance(samples, np.ndarray) and samples.dtype.kind in "iu":
            # Small numbers in a wide type mean what they would in a narrow one.
            narrow = np.min_scalar_type(samples.max())
            if narrow.itemsize < samples.itemsize or samples.dtype.kind == "i":
                raster.samples, raster.white = samples.astype(narrow), None
        shown = np.asarray(develop(replace(raster, tags=ColorTags(), missing=None)).srgb())
        labels = _labels(shown, raster, classes.values)
        return np.asarray(turn_upright(Image.fromarray(labels), raster.orientation))


def _labels(shown: Bytes, raster: Raster, values: tuple[Value, ...]) -> Bytes:
    stored, by_index = _stored_values(shown, raster, values)
    used = set() if stored is None else set(np.flatnonzero(np.bincount(stored.ravel())).tolist())
    # A mask of 0 and 1 and a mask of black and white say the same, whichever the classes name.
    zero_and_one = 1 in used and used <= {0, 1, 255}  # 255 is then the usual mark for no class
    if zero_and_one and set(map(_as_color, values)) == {BLACK, WHITE}:
        values = tuple(int(_as_color(value) == WHITE) for value in values)
    elif set(values) == {0, 1} and not by_index and not zero_and_one:
        values = tuple(WHITE if value else BLACK for value in values)

    colors = {
        label: _as_color(value)
        for label, value in enumerate(values)
        if isinstance(value, tuple) or not (by_index or value in CODES or value > 255)
    }
    labels = _nearest_color(shown, colors)
    if stored is not None:
        for label, value in enumerate(values):
            if isinstance(value, int):
                labels[stored == value] = label
    if shown.shape[2] == 4 and not by_index:
        # White painted on a clear layer is a whole mask; with black strokes too, scribbles.
        clear = shown[..., 3] < 128
        black = next((label for label, color in colors.items() if color == BLACK), NO_CLASS)
        labels[clear] = NO_CLASS if (labels[~clear] == black).any() else black
    return labels


def _stored_values(
    shown: Bytes, raster: Raster, values: tuple[Value, ...]
) -> tuple[Array | None, bool]:
    """Gray levels or palette indices (H, W), and whether they are indices. None for colors."""
    gray = all((shown[..., channel] == shown[..., 0]).all() for channel in (1, 2))
    indices = raster.indices
    if indices is not None:
        numbers = [value for value in values if isinstance(value, int)]
        coded = any(number in CODES for number in numbers)
        unnamed = values == (BLACK, WHITE) and indices.max() == 1 and not _shows_white(shown)
        soft = gray and set(values) == {0, 1} and indices.max() > 1  # a ramp from black to white
        if (coded and not soft) or (not gray and (numbers or unnamed)):
            return indices, True
    samples = np.atleast_3d(np.asarray(raster.samples))
    scaled = samples.dtype.kind == "u" and (samples.itemsize == 2 or raster.white)
    return (samples if scaled and not raster.inverted else shown)[..., 0] if gray else None, False


def _shows_white(shown: Bytes) -> bool:
    return bool(color_distance(shown, np.array(WHITE, np.uint8)).min() <= CLOSE)


def _as_color(value: Value) -> tuple[int, int, int]:
    return value if isinstance(value, tuple) else (value, value, value)


def _nearest_color(shown: Bytes, colors: dict[int, tuple[int, int, int]]) -> Bytes:
    labels = np.full(shown.shape[:2], NO_CLASS, np.uint8)
    least = np.full(shown.shape[:2], CLOSE + 1, np.uint8)
    for label, color in colors.items():
        distance = color_distance(shown, np.array(color, np.uint8))
        labels[distance < least] = label
        np.minimum(least, distance, out=least)
    return labels
