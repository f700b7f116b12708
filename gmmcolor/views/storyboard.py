"""One picture of a clip: a key frame for each shot, under a timeline."""

import math
from collections.abc import Sequence
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from gmmcolor.color.names import marker_colors

PANEL = (320, 240)  # the most that one key frame takes
MOST_PANELS = 120
GAP, CAPTION, TIMELINE = 16, 26, 14
PAPER, INK = "#16171a", "#e9e8e4"


def storyboard(shots: Sequence[dict[str, Any]], panels: dict[int, Image.Image]) -> Image.Image:
    """`panels` holds the key frames of some or all shots, by shot number."""
    width, height = next(iter(panels.values())).size
    width = max(width, 200)
    columns = min(len(panels), max(math.ceil(math.sqrt(len(panels))), 3), 8)
    rows = math.ceil(len(panels) / columns)
    full_width = columns * (width + GAP) + GAP
    size = (full_width, TIMELINE + 2 * GAP + rows * (height + CAPTION + GAP))
    board = Image.new("RGB", size, PAPER)
    draw, font = ImageDraw.Draw(board), ImageFont.load_default(13)
    colors = marker_colors(1 + max(shot["cluster"] for shot in shots))

    per_frame = (full_width - 2 * GAP) / (shots[-1]["last_frame"] + 1)
    for shot in shots:
        left, right = (GAP + per_frame * n for n in (shot["first_frame"], shot["last_frame"] + 1))
        draw.rectangle((left, GAP, max(right - 2, left), GAP + TIMELINE), colors[shot["cluster"]])
    for place, (number, panel) in enumerate(panels.items()):
        row, column = divmod(place, columns)
        x, y = GAP + column * (width + GAP), TIMELINE + 2 * GAP + row * (height + CAPTION + GAP)
        board.paste(panel, (x, y))
        shot, line = shots[number], y + height + CAPTION / 2 + 2
        draw.ellipse((x, line - 5, x + 10, line + 5), colors[shot["cluster"]])
        caption = f"shot {number}:  frames {shot['first_frame']} to {shot['last_frame']}"
        draw.text((x + 17, line), caption, INK, font, anchor="lm")
    return board
