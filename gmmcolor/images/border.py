"""Learn a backdrop from an image's border: its color at each place, and how far it strays.

Uneven light and shadows change a backdrop gradually, and a specimen begins abruptly. So, on a
coarse grid, the backdrop is all that can be reached from the border without crossing a crease.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array, Bools, Bytes, Floats, Ints, slices
from gmmcolor.color.counts import KEY_MASK, PIXEL, pack
from gmmcolor.images.picture import COPIED_PIXELS, strip_rows

NEAR = 24  # levels, in every channel; it covers JPEG's ringing on a plain backdrop
WIDEST_NEAR = 64  # for a backdrop with a strong grain
RIM = 8  # pixels that JPEG's ringing reaches from an edge
EVEN_CELL = 32  # pixels

# These trade shadows that are kept against pale specimens that are lost. They were tuned on the
# 100 photos of coffee leaves, and on drawn wings.
CELLS = 120_000
LEAST_NEAR = 6  # levels, on the cleanest backdrop
LEAST_CREASE = 3.0  # levels
GRAIN_MARGIN = 3.5  # times the backdrop's own median deviation
CREASE_MARGIN = 2.5  # times its median crease
SOFTNESS = 0.14  # from cell to cell, a shadow's edge bends by less than this share of its height
SHARPEST_SHADOW = 9.0  # and by less than these levels
TALLEST_SHADOW = 80  # levels over 7 cells; a taller slope is a specimen's blurred edge
MOST_SHADOW = 0.4  # of a thing; if there is more, it is a gray specimen that is out of focus
DEEPEST_SHADOW = 0.4  # of the border's brightness
TINT = 24  # levels by which light and shadow may change the backdrop's hue
SHADOW_TINT = 0.08  # of a shadow's depth, as the specimen colors it
DUST = 9  # cells; what is narrower, with its creases, must differ by NEAR to be kept
RINGING = 0.12  # of the contrast at an edge


@dataclass(frozen=True)
class Backdrop:
    """On a grid of square cells. Under a specimen, the color is that of the nearest backdrop."""

    colors: Bytes  # (h, w, 3)
    tolerances: Bytes  # (h, w): levels, in every channel
    cell: int  # pixels

    @classmethod
    def even(cls, color: Bytes, tolerance: float, height: int, width: int) -> "Backdrop":
        grid = height // EVEN_CELL + 1, width // EVEN_CELL + 1
        return cls(np.tile(color, (*grid, 1)), np.full(grid, tolerance, np.uint8), EVEN_CELL)

    def matches(self, rgba: Bytes) -> Bools:
        """The pixels (H, W) that are within tolerance, or transparent."""
        height, width = rgba.shape[:2]
        colors, tolerances = self.colors.astype(np.int16), self.tolerances[..., None]
        least, most = (colors - tolerances).clip(0), (colors + tolerances).clip(max=255)
        least, span = _packed(least), _packed(most - least) | ~PIXEL.type(KEY_MASK)
        result = np.empty((height, width), bool)
        for row, rows in enumerate(slices(height, self.cell)):
            low, room = (x[row].repeat(self.cell)[:width].view(np.uint8) for x in (least, span))
            band, matched = rgba[rows].reshape(-1, 4 * width), result[rows]
            for part in strip_rows(width, len(band), COPIED_PIXELS):
                beyond = band[part] - low > room  # a level that is too low wraps around
                matched[part] = (beyond.view(PIXEL) == 0) | (band[part].view(PIXEL) <= KEY_MASK)
        return result

    def colors_at(self, rows: Ints, columns: Ints) -> Bytes:
        """(rows, columns, 3)"""
        first = rows[0] // self.cell
        near = self.colors[first : rows[-1] // self.cell + 1].take(columns // self.cell, axis=1)
        return near.take(rows // self.cell - first, axis=0)


def _packed(grid: Array) -> Ints:
    return pack(grid.reshape(-1, 3).astype(np.uint8)).reshape(grid.shape[:2])


def border_of(plane: Array) -> Array:
    return np.concatenate([plane[0], plane[-1], plane[1:-1, 0], plane[1:-1, -1]])


def border_color(rgba: Bytes) -> Floats | None:
    """The median (3,), in levels. None if the border is mostly transparent."""
    border = border_of(rgba)
    visible = border[border[:, 3] > 0, :3]
    return np.median(visible, axis=0) if 2 * len(visible) >= len(border) else None


def learn_backdrop(rgba: Bytes) -> Backdrop | None:
    """None if the file has removed its backdrop itself."""
    from scipy import ndimage

    color = border_color(rgba)
    if color is None:
        return None
    height, width = rgba.shape[:2]
    cell = max(round((height * width / CELLS) ** 0.5), 2)
    opaque = Image.frombuffer("RGBX", (width, height), rgba, "raw", "RGBX", 0, 1)
    grid = np.asarray(opaque.reduce(cell)).transpose(2, 0, 1)[:3].astype(np.float32, order="C")
    border = border_of(rgba)[:, :3].astype(np.float32)
    spread = _tolerance(border - color)
    sure = _reachable(grid, color.astype(np.float32), spread)
    if not sure.any():  # a thin frame, or a tiny image
        return Backdrop.even(color.astype(np.uint8), max(spread, NEAR), height, width)

    steps, nearest = ndimage.distance_transform_cdt(~sure, return_indices=True)
    colors = grid[:, nearest[0], nearest[1]]
    grain = _tolerance((border - np.roll(border, RIM, axis=0)) / np.sqrt(2))
    reach = RIM // cell + 3
    contrast = ndimage.maximum_filter(np.abs(grid - colors).max(axis=0), 2 * reach + 1)
    ringing = np.minimum(RINGING * contrast, NEAR) * (steps <= 2 * reach)
    specimen = ndimage.maximum_filter(ndimage.minimum_filter(~sure, DUST), DUST + 2) & ~sure
    tolerances = np.maximum(np.where(specimen, ringing, NEAR), grain)
    return Backdrop(colors.transpose(1, 2, 0).astype(np.uint8), tolerances.astype(np.uint8), cell)


def _tolerance(deviations: Floats) -> float:
    """Levels that cover nearly all of these (N, 3), though a specimen be among them."""
    typical = np.median(np.abs(deviations).max(axis=1))
    return float(np.clip(GRAIN_MARGIN * typical, LEAST_NEAR, WIDEST_NEAR))


def _reachable(grid: Floats, color: Floats, spread: float) -> Bools:
    """The cells (h, w) of a grid (3, h, w) that are surely backdrop."""
    from scipy import ndimage

    base = color[:, None, None]
    light = (grid * base).sum(axis=0) / max(float(color @ color), 1)
    tint = np.abs(grid - light * base).max(axis=0)
    distance = np.abs(grid - base).max(axis=0)
    depth = (1 - light).clip(0) * color.max()
    plain, lit = distance <= spread, light > DEEPEST_SHADOW
    even = _is_smooth(grid, 2) & (plain | (lit & (tint <= TINT)))
    # An edge that is faint and blurred shows only from further off.
    sure = _joined_to_border(even & _is_smooth(ndimage.uniform_filter(grid, (1, 3, 3)), 5), plain)

    # A shadow's edge is a crease too, but one that vanishes at a finer scale.
    height = ndimage.maximum_filter(depth, 7) - ndimage.minimum_filter(depth, 7)
    soft = _creases(grid, 1) <= np.minimum(SOFTNESS * height, SHARPEST_SHADOW)
    soft &= height <= TALLEST_SHADOW
    shaded = soft & lit & (tint <= TINT / 2 + SHADOW_TINT * depth)
    shadows = _joined_to_border(even | shaded, plain) & ~sure
    things, _ = ndimage.label(~sure)
    shares = np.bincount(things.ravel(), shadows.ravel()) / np.bincount(things.ravel()).clip(1)
    at_border = border_of(things)
    shares[at_border[shares[at_border] == 1]] = 0  # only shade, falling in from outside
    return sure | (shadows & (shares < MOST_SHADOW)[things])


def _joined_to_border(open_cells: Bools, seeds: Bools) -> Bools:
    from scipy import ndimage

    regions, count = ndimage.label(open_cells)
    seeded = np.zeros(count + 1, bool)
    seeded[border_of(regions)[border_of(seeds)]] = True
    seeded[0] = False
    return seeded[regions]


def _is_smooth(grid: Floats, step: int) -> Bools:
    creases = _creases(grid, step)
    return creases <= max(CREASE_MARGIN * float(np.median(border_of(creases))), LEAST_CREASE)


def _creases(grid: Floats, step: int) -> Floats:
    """|x - (a + b) / 2| for the cells a and b to either side: 0 on any even slope."""
    padded = np.pad(grid, [(0, 0), (step, step), (step, step)], mode="edge")
    before, middle, after = slice(-2 * step), slice(step, -step), slice(2 * step, None)
    down = np.abs(grid - (padded[:, before, middle] + padded[:, after, middle]) / 2)
    across = np.abs(grid - (padded[:, middle, before] + padded[:, middle, after]) / 2)
    return np.maximum(down, across).max(axis=0)
