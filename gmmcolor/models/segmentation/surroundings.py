"""Label a pixel by its color and by what lies around it.

A pixel's cues are its classes' probabilities, by color alone, and its color. A logistic
regression weighs its own cues, and their means over ever wider surroundings:

    score = W_0 [log p, cues, 1] + sum over levels l of W_l blur_l(cues)

The sum is linear, so each level is weighed on its own small grid, and enlarged only then.
The fine levels are worked out a band at a time, and the coarse ones from a sample of the pixels.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from PIL import Image

from gmmcolor.arrays import Bytes, Floats, Ints, slices
from gmmcolor.color.counts import PIXEL, mostly_opaque, unpack
from gmmcolor.em.moments import best_rows

LEVELS = 8  # with cells of 2 to 256 pixels
FINE_LEVELS = 3
STRIDE = 4  # between the pixels that the other levels see
MARGIN = 32  # rows beyond a band that its fine levels see
BAND_ROWS, BAND_PIXELS = 320, 1 << 20  # at least
DOUBT = 1e-3  # added to a probability before its logarithm is taken
# No surroundings give a pixel a class that its color all but rules out. They were learned in a few
# places, and would erase a small card or ball that lies somewhere else.
RULED_OUT = 1e-9
SHADES = 64  # a channel; cues are tabulated for this many
STRIP_PIXELS = 1 << 18
RIDGE = 1e-5  # on whitened features
LEAST_VARIANCE = 1e-4  # fainter differences between features are not blown up
MAX_STEPS = 150


def cue_table(probabilities: Callable[[Bytes], Floats]) -> Floats:
    """The cues (K + 3, SHADES³) of every color, from its classes' probabilities (K, N)."""
    cells = np.arange(SHADES**3, dtype=PIXEL)
    rgb = unpack((cells & 0x3F) << 2 | (cells & 0xFC0) << 4 | (cells & 0x3F000) << 6 | 0x020202)
    parts = [probabilities(rgb[block]).astype(np.float32) for block in slices(len(rgb), 1 << 14)]
    return np.vstack([np.hstack(parts), rgb.T / np.float32(255)])


def feature_count(classes: int) -> int:
    return (LEVELS + 1) * (classes + 3) + classes + 1


def features_at(table: Floats, pixels: Ints, places: Ints) -> Floats:
    """Features (F, N) at flat `places` among packed pixels (H, W)."""
    from scipy import ndimage

    parts = [_own_features(table[:, color_cells(pixels.ravel()[places])])]
    centers = np.array(np.divmod(places, pixels.shape[1])) + 0.5
    levels = chain(_fine_levels(table, pixels), _coarse_levels(table, pixels))
    for level, planes in enumerate(levels, 1):
        at = centers / 2**level - 0.5
        parts += [ndimage.map_coordinates(plane, at, order=1, mode="nearest") for plane in planes]
    return np.vstack(parts)


@dataclass(frozen=True, eq=False)
class Surroundings:
    weights: Floats  # (K, F)

    @classmethod
    def fit(cls, features: Floats, labels: Ints, weights: Floats, classes: int) -> "Surroundings":
        """Minimize the weighted mean of -log softmax(W f)[label], over features (F, N)."""
        from scipy.optimize import minimize

        shares = (weights / weights.sum()).astype(np.float32)
        # Neighboring levels say nearly the same. Whitened, they take a tenth of the steps.
        variances, axes = np.linalg.eigh(features.astype(np.float64) @ features.T / len(labels))
        whitener = (axes / np.sqrt(variances + LEAST_VARIANCE)).T
        white = whitener.astype(np.float32) @ features
        truth = labels == np.arange(classes)[:, None]

        def loss(flat: Floats) -> tuple[float, Floats]:
            scores = flat.reshape(classes, -1).astype(np.float32) @ white
            scores -= scores.max(axis=0)
            odds = np.exp(scores.clip(-40))
            totals = odds.sum(axis=0)
            errors = np.log(totals) - (scores * truth).sum(axis=0)
            gradient = ((odds / totals - truth) * shares) @ white.T
            value = errors.astype(np.float64) @ shares + RIDGE * flat @ flat / 2
            return value, gradient.ravel() + RIDGE * flat

        start = np.zeros(classes * len(features))
        best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": MAX_STEPS})
        return cls(best.x.reshape(classes, -1) @ whitener)

    def predict(self, features: Floats) -> Ints:
        count = len(self.weights)
        is_possible = features[count : 2 * count] >= RULED_OUT
        return best_rows(np.where(is_possible, self.weights @ features, -np.inf))

    def label(self, table: Floats, pixels: Ints) -> Iterator[tuple[slice, Bytes]]:
        """Some rows of packed pixels (H, W), and their classes."""
        height, width = pixels.shape
        own, *levels = np.split(
            self.weights.astype(np.float32), len(table) * np.arange(-LEVELS, 0), axis=1
        )
        by_color = own @ _own_features(table)
        by_color[table[:-3] < RULED_OUT] = -np.inf
        coarse = _weighed(levels[FINE_LEVELS:], _coarse_levels(table, pixels))
        for band in slices(height, max(BAND_ROWS, BAND_PIXELS // width // MARGIN * MARGIN)):
            top = max(band.start - MARGIN, 0)
            near = pixels[top : band.stop + MARGIN]
            fine = _weighed(levels[:FINE_LEVELS], _fine_levels(table, near))
            _add_enlarged(fine, coarse, 2**FINE_LEVELS, top // 2)
            for part in slices(band.stop - band.start, max(STRIP_PIXELS // width, 1)):
                rows = slice(band.start + part.start, band.start + part.stop)
                scores = by_color.take(color_cells(pixels[rows]), axis=1)
                _add_enlarged(scores, fine, 2, rows.start - top)
                labels = best_rows(scores.reshape(len(scores), -1)).astype(np.uint8)
                yield rows, labels.reshape(-1, width)


def _weighed(weights: list[Floats], levels: Iterator[Floats]) -> Floats:
    """What some levels add to each class's score, on the grid of the finest (K, h, w)."""
    total, *wider = (np.tensordot(*pair, 1) for pair in zip(weights, levels, strict=True))
    for level, scores in enumerate(wider, 1):
        _add_enlarged(total, scores, 2**level, 0)
    return total


def _add_enlarged(total: Floats, planes: Floats, factor: int, top: int) -> None:
    """`total` (K, h, w) begins at this row of the enlarged planes."""
    _, height, width = total.shape
    first = max(top // factor - 1, 0)
    box = (0, top / factor - first, width / factor, (top + height) / factor - first)
    for own, plane in zip(total, planes[:, first : (top + height) // factor + 2], strict=True):
        own += Image.fromarray(plane).resize((width, height), Image.Resampling.BILINEAR, box)


def color_cells(pixels: Ints) -> Ints:
    """Each packed color's column in the table of cues."""
    return (pixels >> 2 & 0x3F) | (pixels >> 4 & 0xFC0) | (pixels >> 6 & 0x3F000)


def _own_features(cues: Floats) -> Floats:
    return np.vstack([np.log(cues[:-3] + np.float32(DOUBT)), cues, np.ones_like(cues[:1])])


def _fine_levels(table: Floats, pixels: Ints) -> Iterator[Floats]:
    return islice(_pyramid(table, pixels), FINE_LEVELS)


def _coarse_levels(table: Floats, pixels: Ints) -> Iterator[Floats]:
    """The sample's second level has cells of 16 pixels, so it follows the fine ones."""
    sample = pixels[np.ix_(*map(_middles, pixels.shape))]
    return islice(_pyramid(table, sample), 1, 1 + LEVELS - FINE_LEVELS)


def _middles(length: int) -> Ints:
    """Each stride's two middle pixels by turns, so that no side is favored."""
    strides = np.arange(-(-length // STRIDE))
    return np.minimum(strides * STRIDE + STRIDE // 2 - strides % 2, length - 1)


def _pyramid(table: Floats, pixels: Ints) -> Iterator[Floats]:
    """For each level, the mean cues (K + 3, h, w) of the visible pixels around each cell."""
    height, width = pixels.shape
    strips = []
    for rows in slices(height, 2 * max(STRIP_PIXELS // width // 2, 1)):
        cues = table.take(color_cells(pixels[rows]), axis=1)
        visible = mostly_opaque(pixels[rows])
        if not visible.all():
            cues *= visible
        strips.append(_halved(cues))
    sums = np.concatenate(strips, axis=1)
    del strips
    for level in range(LEVELS):
        sums = _blurred(_halved(sums) if level else sums)
        yield sums / (sums[:-3].sum(axis=0) + np.float32(1e-6))  # probabilities sum to 1


def _halved(planes: Floats) -> Floats:
    _, height, width = planes.shape
    if height % 2 or width % 2:
        planes = np.pad(planes, [(0, 0), (0, height % 2), (0, width % 2)], mode="edge")
    rows = planes[:, ::2] + planes[:, 1::2]
    return rows[..., ::2] + rows[..., 1::2]


def _blurred(planes: Floats) -> Floats:
    """By 1, 2, 1 in each direction, in place. The gain is divided out later."""
    for plane in planes:
        for view in (plane, plane.T):
            pairs = view[1:] + view[:-1]
            view[1:] = pairs
            view[:-1] += pairs
    return planes
