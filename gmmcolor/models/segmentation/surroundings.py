"""Label a pixel by its color and by what lies around it.

A pixel's cues are its classes' probabilities, by color alone, and its color. A logistic
regression weighs its own cues, and their means over ever wider surroundings:

    score = W_0 [log p, cues, 1] + sum over levels l of W_l blur_l(cues)

The sum is linear, so each level is weighed on its own small grid, and enlarged only then.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array, Bools, Bytes, Floats, Ints, slices
from gmmcolor.color.counts import PIXEL, unpack
from gmmcolor.em.moments import best_rows

LEVELS = 8  # with cells of 2 to 256 pixels
DOUBT = 1e-3  # added to a probability before its logarithm is taken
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

    parts = [_own_features(table[:, _cells(pixels.ravel()[places])])]
    centers = np.array(np.divmod(places, pixels.shape[1])) + 0.5
    for level, planes in enumerate(_pyramid(table, pixels), 1):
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
        return best_rows(self.weights @ features)

    def label(self, table: Floats, pixels: Ints) -> Bytes:
        """The class (H, W) of each packed pixel (H, W)."""
        height, width = pixels.shape
        own, *levels = np.split(
            self.weights.astype(np.float32), len(table) * np.arange(-LEVELS, 0), axis=1
        )
        around = self._scores_around(levels, table, pixels)
        by_color = own @ _own_features(table) if pixels.size > table.shape[1] else None
        labels = np.empty(pixels.shape, np.uint8)
        for rows in slices(height, max(STRIP_PIXELS // width, 1)):
            cells = _cells(pixels[rows]).ravel()
            if by_color is None:
                scores = own @ _own_features(table.take(cells, axis=1))
            else:
                scores = by_color.take(cells, axis=1)
            for own_scores, plane in zip(scores, around, strict=True):
                own_scores += _enlarged(plane, 2, rows, width).ravel()
            labels[rows] = best_rows(scores).reshape(-1, width)
        return labels

    @staticmethod
    def _scores_around(levels: list[Floats], table: Floats, pixels: Ints) -> list[Image.Image]:
        """What the surroundings add to each class's score, at half the image's size."""
        weighed = (
            np.tensordot(weights, planes, 1)
            for weights, planes in zip(levels, _pyramid(table, pixels), strict=True)
        )
        total = next(weighed)
        for level, scores in enumerate(weighed, 1):
            for own, plane in zip(total, scores, strict=True):
                own += _enlarged(Image.fromarray(plane), 2**level, slice(0, len(own)), own.shape[1])
        return [Image.fromarray(plane) for plane in total]


def _cells(pixels: Ints) -> Ints:
    return (pixels >> 2 & 0x3F) | (pixels >> 4 & 0xFC0) | (pixels >> 6 & 0x3F000)


def _own_features(cues: Floats) -> Floats:
    return np.vstack([np.log(cues[:-3] + np.float32(DOUBT)), cues, np.ones_like(cues[:1])])


def _pyramid(table: Floats, pixels: Ints) -> Iterator[Floats]:
    """For each level, the mean cues (K + 3, h, w) of the visible pixels around each cell."""
    height, width = pixels.shape
    strips = []
    for rows in slices(height, 2 * max(STRIP_PIXELS // width // 2, 1)):
        cues = table.take(_cells(pixels[rows]), axis=1)
        visible: Bools = pixels[rows] >= 1 << 31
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


def _enlarged(plane: Image.Image, factor: int, rows: slice, width: int) -> Array:
    box = (0, rows.start / factor, width / factor, rows.stop / factor)
    return np.asarray(plane.resize((width, rows.stop - rows.start), Image.Resampling.BILINEAR, box))
