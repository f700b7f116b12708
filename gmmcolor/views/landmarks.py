"""Pictures of landmarks: on a photo, to check by eye, and on the mean shape with its modes."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gmmcolor.arrays import Array
from gmmcolor.files.text import printable

OVERLAY_SIDE = 1000
SURE, DOUBTFUL = "#00e5ff", "#ff2a6d"
LESS, MORE = "#2f6fde", "#e8590c"
MODE_SDS = 3
HEADING = 30  # pixels


def landmark_overlay(
    photo: Image.Image, shape: Array, labels: Sequence[object], caption: str, doubtful: bool
) -> Image.Image:
    """The photo, `OVERLAY_SIDE` pixels long at most, with each landmark labeled."""
    scale = min(OVERLAY_SIDE / max(photo.size), 1)
    size = (max(round(photo.width * scale), 1), max(round(photo.height * scale), 1))
    drawn = photo.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)
    drawn.info.clear()
    draw, color = ImageDraw.Draw(drawn), DOUBTFUL if doubtful else SURE
    _draw_landmarks(draw, (shape + 0.5 + 0.5j) * scale - 0.5 - 0.5j, labels, color)
    draw.text((6, 4), caption, color, ImageFont.load_default(14), stroke_width=2, stroke_fill=0)
    return drawn


def modes_sheet(
    look: Image.Image, mean: Array, modes: Array, shares: Sequence[float], labels: Sequence[object]
) -> Image.Image:
    """The mean specimen, and each mode's moves over a pale copy of it. All are in its pixels."""
    width, height = max(look.width, 340), look.height + HEADING
    sheet = Image.new("RGB", (2 * width, height * (len(modes) // 2 + 1)), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    sheet.paste(look, (0, HEADING))
    draw.text((8, 8), "Mean shape", "black", font)
    _draw_landmarks(draw, mean + HEADING * 1j, labels, SURE)
    pale = look.point(lambda level: 170 + level // 3)
    for number, (mode, share) in enumerate(zip(modes, shares, strict=True), 1):
        left, top = number % 2 * width, number // 2 * height
        sheet.paste(pale, (left, top + HEADING))
        title = f"Mode {number}: {share:.0%} of the variance"
        draw.text((left + 8, top + 8), title, "black", font)
        starts = mean + complex(left, top + HEADING)
        for sds, color, x in ((-MODE_SDS, LESS, 235), (MODE_SDS, MORE, 285)):
            draw.text((left + x, top + 8), f"{sds:+} SD", color, font)
            for start, end in zip(starts, starts + sds * mode, strict=True):
                draw.line((start.real, start.imag, end.real, end.imag), color, 2)
                draw.circle((end.real, end.imag), 3, color)
    return sheet


def _draw_landmarks(
    draw: ImageDraw.ImageDraw, points: Array, labels: Sequence[object], color: str
) -> None:
    font = ImageFont.load_default(11)
    for point, label in zip(np.round(points), labels, strict=True):
        place = (point.real + 5, point.imag - 14)
        draw.text(place, printable(str(label)), color, font, stroke_width=1, stroke_fill=0)
    for point in np.round(points):
        draw.circle((point.real, point.imag), 3, color, "black")
