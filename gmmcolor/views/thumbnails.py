"""Small pictures for the page, as data URLs that hold pixels and nothing else."""

import base64
import io
import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from gmmcolor.arrays import Floats
from gmmcolor.models.layout.mixture import LayoutMixture

QUALITY = 74
SAMPLES = 6
SHOWN_FACTORS = 6
LARGEST_CANVAS = 96


@dataclass(frozen=True)
class Tile:
    url: str  # empty, if there is only a name to show
    caption: str
    aspect: float = 1.0
    link: str = ""


def fitted_size(size: tuple[int, int], area: int) -> tuple[int, int]:
    """The same shape with at most this many pixels."""
    scale = min(math.sqrt(area / (size[0] * size[1])), 3 * math.sqrt(area) / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def tile(image: Image.Image, caption: str, lossless: bool = False, quality: int = QUALITY) -> Tile:
    buffer = io.BytesIO()
    bare = image.convert("RGBA" if image.has_transparency_data else "RGB")
    bare.info = {}
    bare.save(buffer, "WEBP", quality=30 if lossless else quality, method=1, lossless=lossless)
    url = "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()
    return Tile(url, caption, image.width / image.height)


def layout_tiles(mixture: LayoutMixture, component: int, brief: bool) -> list[Tile]:
    """One component's mean, variance and factors, and images drawn from it."""
    geometry = mixture.geometry

    def picture(values: Floats, caption: str) -> Tile:
        image = Image.fromarray(np.rint(values.clip(0, 1) * 255).astype(np.uint8))
        image.thumbnail((LARGEST_CANVAS, LARGEST_CANVAS))
        return tile(image, caption, lossless=not brief)

    sd = np.sqrt(geometry.crop(mixture.variances[component]).mean(axis=2))
    tiles = [
        picture(geometry.crop(mixture.means[component]), "mean"),
        picture(sd / sd.max(), f"variance (white: sd {sd.max():.2f})"),
    ]
    # Factors are defined only up to a rotation; their principal axes are the readable ones.
    factors = geometry.crop(mixture.factors[component])
    flat = factors.reshape(len(factors), geometry.dimensions)
    axes = np.linalg.svd(flat, full_matrices=False)[2][: 1 if brief else SHOWN_FACTORS]
    for number, axis in enumerate(axes, 1):
        signed = axis.reshape(factors.shape[1:]) / np.abs(axis).max()
        tiles.append(picture(0.5 + signed / 2, f"component {number}"))
    drawn = mixture.draw(np.full(1 if brief else SAMPLES, component), np.random.default_rng(0))
    return tiles + [picture(row.reshape(geometry.side, -1, 3), "sampled") for row in drawn]
