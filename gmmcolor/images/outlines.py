"""Labels that were drawn as shapes, and their pixels. They are drawn as LabelMe draws them."""

import base64
import io
import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from gmmcolor.arrays import Bools, Bytes
from gmmcolor.errors import GmmcolorError
from gmmcolor.images.reading import open_picture
from gmmcolor.settings import NO_CLASS

LINE_WIDTH = 10  # pixels; LabelMe's, and the width of its points too
HIDDEN = 0.95  # a shape with this share under later ones was meant to lie on top
FARTHEST = 1e6  # pixels; Pillow takes as long as a shape is large, even outside the image
Point = tuple[float, float]


@dataclass(frozen=True)
class Shape:
    name: str | None  # of its class; None leaves its pixels unlabeled
    form: str  # one of LabelMe's shape types, or COCO's "runs"
    points: tuple[Point, ...] = ()
    pixels: str | tuple[int, ...] = ""  # a PNG in base 64, or the lengths of runs


@dataclass(frozen=True)
class Outlines:
    """One image's shapes."""

    path: str  # of the file that they are from
    size: tuple[int, int] | None  # the image's width and height, if the file says
    shapes: tuple[Shape, ...]

    def draw(self, names: tuple[str, ...], rest: int, size: tuple[int, int]) -> Bytes:
        """The class of each pixel (H, W). `rest` is that of the pixels in no shape."""
        order = np.zeros(size[::-1], np.min_scalar_type(len(self.shapes)))
        areas = [0]
        for number, shape in enumerate(self.shapes, 1):
            box, inside = self._pixels(shape, size)
            order[box][inside] = number
            areas.append(int(np.count_nonzero(inside)))
        shown = np.bincount(order.ravel(), minlength=len(areas))
        for number in sorted(range(1, len(areas)), key=lambda number: -areas[number]):
            if shown[number] < (1 - HIDDEN) * areas[number]:  # as a lesion, drawn before its leaf
                box, inside = self._pixels(self.shapes[number - 1], size)
                order[box][inside] = number
        classes = [NO_CLASS if s.name is None else names.index(s.name) for s in self.shapes]
        return np.array([rest, *classes], np.uint8)[order]

    def _pixels(self, shape: Shape, size: tuple[int, int]) -> tuple[tuple[slice, slice], Bools]:
        """A box around a shape, and the pixels of the box that are inside it."""
        try:
            image = _drawn(shape, size)
        except (ValueError, TypeError, OSError) as error:
            raise GmmcolorError(
                f"{self.path}: cannot draw the {shape.form} of {shape.name}: {error}"
            ) from None
        left, top, right, bottom = box = image.getbbox() or (0, 0, 1, 1)
        return (slice(top, bottom), slice(left, right)), np.asarray(image.crop(box)) > 0


def _drawn(shape: Shape, size: tuple[int, int]) -> Image.Image:
    if shape.form == "runs":
        return _from_runs(shape.pixels, size)
    image, points = Image.new("L", size), list(shape.points)
    if not points or not np.abs(points).max() < FARTHEST:
        raise ValueError("its points are missing or far outside the image")
    draw, (x, y) = ImageDraw.Draw(image), points[0]
    if shape.form in ("polygon", "oriented_rectangle"):
        draw.polygon(points, 1, 1)
    elif shape.form == "rectangle":
        xs, ys = zip(*points, strict=True)
        draw.rectangle((min(xs), min(ys), max(xs), max(ys)), 1)
    elif shape.form == "circle":
        draw.circle((x, y), math.dist(points[0], points[-1]), 1)
    elif shape.form in ("line", "linestrip"):
        draw.line(points, 1, LINE_WIDTH)
    elif shape.form in ("point", "points"):
        for point in points:
            draw.circle(point, LINE_WIDTH / 2, 1)
    elif shape.form == "mask":
        png = Image.open(io.BytesIO(base64.b64decode(str(shape.pixels))), formats=["PNG"])
        with open_picture(png, 2 * size[0] * size[1]) as patch:
            image.paste(patch.stored.convert("L"), (int(x), int(y)))
    else:
        raise ValueError("it is no shape type of LabelMe's")
    return image


def _from_runs(counts: str | tuple[int, ...], size: tuple[int, int]) -> Image.Image:
    """COCO's runs go down the columns, outside and inside by turns."""
    runs = _unpacked(counts) if isinstance(counts, str) else counts
    if sum(runs) != size[0] * size[1] or min(runs) < 0:
        raise ValueError("they do not add up to the image's size")
    inside = (np.arange(len(runs)) % 2).astype(np.uint8).repeat(runs)
    return Image.fromarray(inside.reshape(size).T)


def _unpacked(text: str) -> tuple[int, ...]:
    """Signed numbers of 5 bits a letter. From the fourth, each adds to the one before last."""
    runs: list[int] = []
    value = shift = 0
    for letter in text:
        bits = ord(letter) - 48
        value, shift = value | (bits & 31) << shift, shift + 5
        if shift > 60:
            raise ValueError("a run is impossibly long")
        if not bits & 32:
            if bits & 16:
                value -= 1 << shift
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            value = shift = 0
    return tuple(runs)
