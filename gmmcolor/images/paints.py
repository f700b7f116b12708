"""The colors that masks are painted in, for a user who has yet to name them."""

import numpy as np

from gmmcolor.color.counts import count_pixels, merge, unpack
from gmmcolor.images.masks import CLOSE, flat_values
from gmmcolor.images.preparing import packed_pixels
from gmmcolor.images.profiles import ColorTags
from gmmcolor.images.raster import develop
from gmmcolor.images.reading import open_raster

MOST_COLORS = 12


def painted_colors(paths: list[str], max_pixels: int) -> list[str]:
    """As `#rrggbb`, commonest first. Soft edges form no patches, and so do not count."""
    tables = []
    for path in paths:
        with open_raster(path, max_pixels) as raster:
            raster.tags = ColorTags()
            pixels = packed_pixels(develop(raster))
        tables.append(count_pixels(flat_values(pixels)))
    table = merge(tables)
    colors = unpack(table["key"][np.argsort(-table["weight"], kind="stable")]).astype(int)
    found: list[str] = []
    while len(colors) and len(found) < MOST_COLORS:
        found.append("#" + bytes(colors[0].tolist()).hex())
        colors = colors[np.abs(colors - colors[0]).max(axis=1) > CLOSE]
    return found
