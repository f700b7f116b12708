"""Masks as people save them. Their values are labels, so they are never color-managed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array, Bytes
from gmmcolor.errors import GmmcolorError, UsageError
from gmmcolor.images.backdrop import color_distance
from gmmcolor.images.picture import turn_upright
from gmmcolor.images.profiles import ColorTags
from gmmcolor.images.raster import Raster, develop
from gmmcolor.images.reading import open_raster
from gmmcolor.settings import MAX_K, NO_CLASS, listed, require

Value = int | range | tuple[int, int, int]  # stored gray levels or palette indices, or a color

CLOSE = 48  # levels; further than this from every class's color, a pixel is unlabeled
CODES = range(1, 32)  # levels this dark are class numbers: plain black must not pass for them
EXACT = 2  # levels; as close as a level must be in a mask that has no soft edges
FLAT = 0.3  # of a level's pixels equal their neighbors, if it is a class and no soft edge
BLACK, WHITE = (0, 0, 0), (255, 255, 255)


@dataclass(frozen=True)
class MaskClasses:
    names: tuple[str, ...] = ("background", "foreground")
    values: tuple[Value, ...] = (BLACK, WHITE)
    from_files: bool = False  # a labeling tool named them, and some may be unused


def parse_classes(given: Mapping[str, object] | Iterable[str] | None) -> MaskClasses:
    """From `NAME=VALUE` strings or a mapping. None means black and white."""
    if not given:
        return MaskClasses()
    texts = [f"{k}={v}" for k, v in given.items()] if isinstance(given, Mapping) else listed(given)
    names: list[str] = []
    values: list[Value] = []
    for text in texts:
        match = re.fullmatch(r"\s*(.+?)\s*=\s*(?:(\d{1,5})(-\d{0,5})?|#([0-9a-fA-F]{6}))\s*", text)
        if not match:
            raise UsageError(
                f"--class takes NAME=VALUE with a number, a range or #rrggbb, not {text!r}"
            )
        names.append(match[1])
        if match[4]:
            red, green, blue = bytes.fromhex(match[4])
            values.append((red, green, blue))
        elif match[3]:
            values.append(range(int(match[2]), int(match[3][1:] or 65535) + 1))
        else:
            values.append(int(match[2]))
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
        # ImageJ stores objects as 255, and has them shown black. Only colors go by what is shown.
        is_bilevel = raster.white == 1 or np.asarray(raster.samples).dtype == bool
        by_color = all(isinstance(value, tuple) for value in classes.values)
        if not by_color or (classes == MaskClasses() and not is_bilevel):
            raster.inverted = False
        shown = np.asarray(develop(replace(raster, tags=ColorTags(), missing=None)).srgb())
        labels = _labels(path, shown, raster, classes)
        return np.asarray(turn_upright(Image.fromarray(labels), raster.orientation))


def _labels(path: str, shown: Bytes, raster: Raster, classes: MaskClasses) -> Bytes:
    values = classes.values
    stored, by_index = _stored_values(shown, raster, values)
    used = set() if stored is None else set(np.flatnonzero(np.bincount(stored.ravel())).tolist())
    # A mask of 0 and 1 and a mask of black and white say the same, whichever the classes name.
    zero_and_one = 1 in used and used <= {0, 1, 255}  # 255 is then the usual mark for no class
    crisp = stored is not None and _is_crisp(stored, used)
    if classes == MaskClasses() and not zero_and_one:
        _refuse_numbers(path, raster, shown, used if crisp else set())
    if zero_and_one and set(map(_as_color, values)) == {BLACK, WHITE}:
        values = tuple(int(_as_color(value) == WHITE) for value in values)
    elif set(values) == {0, 1} and not (by_index or zero_and_one or (crisp and _has_codes(used))):
        values = tuple(WHITE if value else BLACK for value in values)

    colors = {
        label: _as_color(value)
        for label, value in enumerate(values)
        if isinstance(value, tuple)
        or (isinstance(value, int) and not (by_index or value in CODES or value > 255))
    }
    labels = _nearest_color(shown, colors)
    if stored is not None:
        if crisp and not by_index:
            _keep_exact(labels, stored, used, values)
        for label, value in enumerate(values):
            if isinstance(value, range):
                labels[(stored >= value.start) & (stored < value.stop)] = label
        for label, value in enumerate(values):
            if isinstance(value, int):
                labels[stored == value] = label
    if shown.shape[2] == 4 and not by_index:
        # White painted on a clear layer is a whole mask; with black strokes too, scribbles.
        clear = shown[..., 3] < 128
        black = next((label for label, color in colors.items() if color == BLACK), NO_CLASS)
        labels[clear] = NO_CLASS if (labels[~clear] == black).any() else black
    return labels


def flat_values(plane: Array) -> Array:
    """Of the pixels that equal their neighbors below and to the right."""
    corner = plane[:-1, :-1]
    return corner[(corner == plane[1:, :-1]) & (corner == plane[:-1, 1:])]


def _has_codes(used: set[int]) -> bool:
    return not used.isdisjoint(CODES)


def _is_crisp(stored: Array, used: set[int]) -> bool:
    """Whether its levels are numbers. Those of soft edges and JPEG's ringing form no patches."""
    if max(used - {255}, default=0) < CODES.stop:
        return True
    flat, totals = flat_values(stored), np.bincount(stored.ravel())
    shares = np.bincount(flat, minlength=len(totals))[totals > 0] / totals[totals > 0]
    return bool(np.median(shares) > FLAT)


def _keep_exact(labels: Bytes, stored: Array, used: set[int], values: tuple[Value, ...]) -> None:
    """Where levels are numbers, one that nobody named is no shade of a class that is near it."""
    levels = np.arange(max(used) + 1)
    for label, value in enumerate(values):
        if isinstance(value, int) or value == BLACK:
            level = value if isinstance(value, int) else 0
            if level in used or level != 255:  # white may be painted a little off
                strays = np.abs(levels - level) > (EXACT if level else 0)
                labels[(labels == label) & strays[stored]] = NO_CLASS


def _refuse_numbers(path: str, raster: Raster, shown: Bytes, used: set[int]) -> None:
    """With no names, 0, 1, 2 could be three classes, or two objects of one."""
    if raster.indices is not None and not used and not _shows_white(shown):
        used = set(np.unique(raster.indices).tolist())
    numbers = used - {0, 1, 255, 65535}
    if numbers and (_has_codes(used) or not _shows_white(shown)):
        raise GmmcolorError(
            f"the mask {path} holds numbers up to {max(numbers)}, not black and white; name each "
            "class with --class NAME=NUMBER, or, if each object has its own number, "
            "give --class background=0 --class foreground=1-"
        )


def _stored_values(
    shown: Bytes, raster: Raster, values: tuple[Value, ...]
) -> tuple[Array | None, bool]:
    """Gray levels or palette indices (H, W), and whether they are indices. None for colors."""
    gray = all((shown[..., channel] == shown[..., 0]).all() for channel in (1, 2))
    indices = raster.indices
    if indices is not None:
        numbers = [value for value in values if isinstance(value, int)]
        coded = any(isinstance(value, range) or value in CODES for value in values)
        unnamed = values == (BLACK, WHITE) and indices.max() == 1 and not _shows_white(shown)
        soft = gray and set(values) == {0, 1} and indices.max() > 1  # a ramp from black to white
        if (coded and not soft) or (not gray and (numbers or unnamed)):
            return indices, True
    samples = np.atleast_3d(np.asarray(raster.samples))
    scaled = samples.dtype.kind == "u" and (samples.itemsize == 2 or raster.white)
    levels = samples if scaled and not raster.inverted else shown
    return (levels[..., 0] if gray else None), False


def _shows_white(shown: Bytes) -> bool:
    return bool(color_distance(shown, np.array(WHITE, np.uint8)).min() <= CLOSE)


def _as_color(value: Value) -> tuple[int, int, int]:
    level = value.start if isinstance(value, range) else value
    return level if isinstance(level, tuple) else (level, level, level)


def _nearest_color(shown: Bytes, colors: dict[int, tuple[int, int, int]]) -> Bytes:
    labels = np.full(shown.shape[:2], NO_CLASS, np.uint8)
    least = np.full(shown.shape[:2], CLOSE + 1, np.uint8)
    for label, color in colors.items():
        distance = color_distance(shown, np.array(color, np.uint8))
        labels[distance < least] = label
        np.minimum(least, distance, out=least)
    return labels
