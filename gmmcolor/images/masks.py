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
from gmmcolor.settings import MAX_K, NO_CLASS, require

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
    texts = [f"{k}={v}" for k, v in given.items()] if isinstance(given, Mapping) else given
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
        shown = np.asarray(develop(replace(raster, tags=ColorTags())).srgb())
        labels = _labels(shown, _stored_values(raster), raster.indices is not None, classes.values)
        return np.asarray(turn_upright(Image.fromarray(labels), raster.orientation))


def _stored_values(raster: Raster) -> Array | None:
    """Palette indices or gray levels (H, W); None for a mask in real colors."""
    if raster.indices is not None:
        return raster.indices
    samples = np.atleast_3d(np.asarray(raster.samples))
    first = samples[..., 0]
    if raster.model == "gray" or all((samples[..., c] == first).all() for c in (1, 2)):
        return None if raster.inverted else first
    return None


def _labels(shown: Bytes, stored: Array | None, indexed: bool, values: tuple[Value, ...]) -> Bytes:
    numbers = [value for value in values if isinstance(value, int)]
    levels = [number for number in numbers if number >= CODES.stop]
    # In a palette, numbers are indices, unless they can only have been meant as gray levels.
    by_index = indexed and (not levels or bool(np.isin(levels, stored).any()))  # type: ignore[arg-type]
    colors = {
        label: value if isinstance(value, tuple) else (value, value, value)
        for label, value in enumerate(values)
        if isinstance(value, tuple) or not (by_index or value in CODES or value > 255)
    }
    labels = _nearest_color(shown, colors)
    if stored is not None:
        for label, value in enumerate(values):
            if isinstance(value, int) and (by_index or not indexed):
                labels[stored == value] = label
        # A palette's index 1 stands for white only if its own color means nothing.
        if not indexed or (labels[stored == 1] == NO_CLASS).all():
            _mend_binary(labels, stored, values, colors)
    if shown.shape[2] == 4:
        # White painted on a clear layer is a whole mask; with black strokes too, scribbles.
        clear = shown[..., 3] < 128
        black = next((label for label, color in colors.items() if color == BLACK), NO_CLASS)
        labels[clear] = NO_CLASS if (labels[~clear] == black).any() else black
    return labels


def _nearest_color(shown: Bytes, colors: dict[int, tuple[int, int, int]]) -> Bytes:
    labels = np.full(shown.shape[:2], NO_CLASS, np.uint8)
    least = np.full(shown.shape[:2], CLOSE + 1, np.uint8)
    for label, color in colors.items():
        distance = color_distance(shown, np.array(color, np.uint8))
        labels[distance < least] = label
        np.minimum(least, distance, out=least)
    return labels


def _mend_binary(
    labels: Bytes, stored: Array, values: tuple[Value, ...], colors: dict[int, tuple[int, int, int]]
) -> None:
    """A mask of 0 and 1 and a mask of 0 and 255 say the same, whichever the classes name."""
    top = stored.max()
    if top not in (1, 255) or np.count_nonzero(stored) != np.count_nonzero(stored == top):
        return
    white = next((label for label, color in colors.items() if color == WHITE), None)
    if top == 1 and 1 not in values and white is not None and not (labels == white).any():
        labels[stored == 1] = white
    elif top == 255 and set(values) == {0, 1}:
        labels[stored == 255] = values.index(1)
