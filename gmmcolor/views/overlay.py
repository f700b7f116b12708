"""A picture with its labels drawn over it, to check by eye."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gmmcolor.arrays import Bools, Bytes, Floats, Ints, squared_distances
from gmmcolor.color.names import marker_colors
from gmmcolor.color.spaces import from_hex, from_srgb
from gmmcolor.files.text import printable
from gmmcolor.images.writing import UNKNOWN_COLOR, label_image
from gmmcolor.settings import NO_CLASS, UNKNOWN

VIVID = ("#00c8ff", "#ff00c8", "#ffe600", "#00e65a", "#ff6a00", "#7a3cff")  # rare in photos
REFERENCE_COLOR = "#00ffd0"
TINT, UNKNOWN_TINT, NO_CLASS_TINT = 28, 170, 200  # of 255
COMMON = 0.15  # as a weight. Even a faint tint would turn a whole green leaf brown
LEGEND_FROM_WIDTH = 120
LEAST_TEXT = 9  # pixels
MOST_NUMBERS = 2000  # more would only bury the picture


@dataclass(frozen=True)
class Legend:
    names: Sequence[str]
    colors: Sequence[str]  # the classes' own
    weights: Floats
    excluded: Sequence[int]

    def paints(self) -> list[str]:
        """For each class, a hue unlike all that the picture has. The rarest picks first."""
        count = len(self.names)
        free = [*VIVID, *marker_colors(count)][: max(count, len(VIVID))]
        paints: dict[int, str] = {}
        for label in sorted(range(count), key=lambda n: (n in self.excluded, self.weights[n])):
            seen = _oklab([*self.colors, *paints.values()])
            distances = squared_distances(_oklab(free)[:, 1:], seen[:, 1:])
            paints[label] = free.pop(distances.min(axis=1).argmax())
        return [paints[label] for label in range(count)]


def overlay(photo: Image.Image, labels: Bytes, legend: Legend, card: Bools | None) -> Image.Image:
    """Classes are outlined, and rare ones tinted. Excluded ones are bare; no class is grayed."""
    paints = legend.paints()
    entries = [
        entry
        for n, entry in enumerate(zip(legend.names, paints, strict=True))
        if n not in legend.excluded
    ]
    if card is not None:
        labels = np.where(card, len(paints), labels)
        paints.append(REFERENCE_COLOR)
        entries.append(("reference", REFERENCE_COLOR))
    if (labels == UNKNOWN).any():
        entries.append(("unknown", UNKNOWN_COLOR))
    strength = np.full(256, TINT, np.uint8)
    strength[np.flatnonzero(legend.weights > COMMON)] = 0
    strength[UNKNOWN] = UNKNOWN_TINT
    alpha = strength[labels]
    alpha[_outlines(labels)] = 255
    alpha[np.isin(labels, legend.excluded)] = 0
    alpha[labels == NO_CLASS] = NO_CLASS_TINT
    paint = label_image(labels, paints[:UNKNOWN])
    del paint.info["transparency"]
    result = Image.composite(paint.convert("RGB"), photo.convert("RGB"), Image.fromarray(alpha))
    result.info.clear()
    if result.width >= LEGEND_FROM_WIDTH:
        hides_card = card is not None and card[: result.height // 2, : result.width // 4].any()
        _draw_legend(result, entries, result.width // 2 if hides_card else 0)
    return result


def number_objects(image: Image.Image, xs: Floats, ys: Floats, areas: Ints) -> None:
    """Count them from 1. A number that would hide its object stands beside it."""
    draw, largest = ImageDraw.Draw(image), max(min(image.size) // 25, LEAST_TEXT)
    least = max(min(image.size) // 100, LEAST_TEXT)
    fonts = cache(ImageFont.load_default)
    for index, (x, y, side) in enumerate(zip(xs[:MOST_NUMBERS], ys, np.sqrt(areas), strict=False)):
        size = int(np.clip(side / 2, least, largest))
        place, anchor = ((x, y), "mm") if side > 2 * size else ((x + side / 2 + 2, y), "lm")
        outline = {"stroke_width": size // 12 + 1, "stroke_fill": "black"}
        draw.text(place, str(index + 1), "white", fonts(size), anchor, **outline)  # type: ignore[arg-type]


def _oklab(colors: Sequence[str]) -> Floats:
    return from_srgb(np.array([from_hex(color) for color in colors]), "oklab")


def _outlines(labels: Bytes) -> Bools:
    line = max(round(min(labels.shape) / 600), 1)
    outlines = np.zeros(labels.shape, bool)
    for marks, plane in ((outlines, labels), (outlines.T, labels.T)):
        differs = plane[line:] != plane[:-line]
        marks[line:] |= differs
        marks[:-line] |= differs
    return outlines


def _draw_legend(image: Image.Image, entries: Sequence[tuple[str, str]], left: int) -> None:
    size = max(min(image.size) // 36, LEAST_TEXT)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(size)
    for row, (name, color) in enumerate(entries[: image.height // (3 * size)]):
        top, text = round(row * 1.5 * size), printable(name)
        right = left + 2 * size + draw.textlength(text, font)
        draw.rectangle((left, top, right, top + 1.5 * size), "black")
        swatch = (left + size / 4, top + size / 4, left + size * 1.25, top + size * 1.25)
        draw.rectangle(swatch, color)
        draw.text((left + 1.6 * size, top + 0.75 * size), text, "white", font, anchor="lm")
