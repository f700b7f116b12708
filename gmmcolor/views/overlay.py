"""A picture with its labels drawn over it, to check by eye."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gmmcolor.arrays import Bytes, Floats, Ints
from gmmcolor.color.names import marker_colors
from gmmcolor.files.text import printable
from gmmcolor.images.writing import UNKNOWN_COLOR, label_image
from gmmcolor.settings import NO_CLASS, UNKNOWN

VIVID = ("#00c8ff", "#ff00c8", "#ffe600", "#00e65a", "#ff6a00", "#7a3cff")  # rare in photos
TINT = 85  # of 255
LEGEND_FROM_WIDTH = 120
LEAST_TEXT = 9  # pixels
MOST_NUMBERS = 2000  # more would only bury the picture


def overlay(
    photo: Image.Image, labels: Bytes, names: Sequence[str], excluded: Sequence[int]
) -> Image.Image:
    """Each class is tinted and outlined. Excluded ones are left bare, and no class is grayed."""
    colors = [*VIVID, *marker_colors(len(names))][: len(names)]
    strength = np.full(256, TINT, np.uint8)
    strength[list(excluded)] = 0
    strength[UNKNOWN] = 2 * TINT
    alpha = strength[labels]
    line = max(round(min(labels.shape) / 600), 1)
    border = np.zeros(labels.shape, bool)
    for marks, plane in ((border, labels), (border.T, labels.T)):
        differs = plane[line:] != plane[:-line]
        marks[line:] |= differs
        marks[:-line] |= differs
    alpha[border & (alpha > 0)] = 255
    alpha[labels == NO_CLASS] = 200
    paint = label_image(labels, colors)
    del paint.info["transparency"]
    result = Image.composite(paint.convert("RGB"), photo.convert("RGB"), Image.fromarray(alpha))
    result.info.clear()
    if result.width >= LEGEND_FROM_WIDTH:
        shown = [index for index in range(len(names)) if index not in excluded]
        entries = [(names[index], colors[index]) for index in shown]
        if (labels == UNKNOWN).any():
            entries.append(("unknown", UNKNOWN_COLOR))
        _draw_legend(result, entries)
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


def _draw_legend(image: Image.Image, entries: Sequence[tuple[str, str]]) -> None:
    size = max(min(image.size) // 36, LEAST_TEXT)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(size)
    for row, (name, color) in enumerate(entries[: image.height // (3 * size)]):
        top, text = round(row * 1.5 * size), printable(name)
        draw.rectangle((0, top, 2 * size + draw.textlength(text, font), top + 1.5 * size), "black")
        draw.rectangle((size / 4, top + size / 4, size * 1.25, top + size * 1.25), color)
        draw.text((1.6 * size, top + 0.75 * size), text, "white", font, anchor="lm")
