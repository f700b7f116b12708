"""Measure how far a picture has moved, to a fraction of a pixel.

A shift is (right, down): how far the content of a frame sits from where it is in the reference.
"""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import fft, ndimage

from gmmcolor.arrays import Array, Bytes, Floats

WORKING_PIXELS = 200_000
COARSEST_PIXELS = 9_000
FITTED_POINTS = 24_000
REACH = 0.35  # of the frame: the largest shift searched
MARGIN = 2  # pixels at the edge that blurring has tainted
PATCH = 8  # pixels
TUKEY = 3.5  # a patch with this many times the usual squared residual is left out
EDGE_SLACK = (0.3, 0.03, 0.003)  # squared pixels of misalignment forgiven, in the first steps


class Match(NamedTuple):
    shift: Floats
    match: float  # the correlation of their detail: 1 at best, 0 by chance
    support: float  # the agreement that a third of the frame reaches; a lone object has none


def overlap(shape: tuple[int, ...], shift: Array, margin: int = 0) -> tuple[slice, slice]:
    """The rows and columns of the reference that a frame with this shift shows."""
    rows, columns = (
        slice(
            (start := max(math.ceil(-by), 0) + margin),
            max(length - max(math.ceil(by), 0) - margin, start),
        )
        for length, by in zip(shape[:2], shift[::-1], strict=True)
    )
    return rows, columns


def working_scale(height: int, width: int) -> int:
    return math.ceil(math.sqrt(height * width / WORKING_PIXELS))


def working_image(rgb: Bytes | Image.Image) -> Floats:
    """Smoothed gray, at 1 / `working_scale` of the size."""
    image = rgb if isinstance(rgb, Image.Image) else Image.fromarray(rgb)
    scale = working_scale(*image.size)
    box = (0, 0, max(image.width // scale * scale, 1), max(image.height // scale * scale, 1))
    small = image.reduce(scale, box) if scale > 1 else image
    smooth = np.asarray(small.convert("L", (1 / 3, 1 / 3, 1 / 3, 0)), np.float32)  # least noisy mix
    for view in (smooth, smooth.T) * 2:  # a binomial blur, with a standard deviation of 1
        view[1:-1] = (view[:-2] + view[2:]) * 0.25 + view[1:-1] * 0.5
    return smooth


def sample(image: Floats, region: tuple[slice, slice], shift: Floats, stride: int = 1) -> Floats:
    """A frame's values at a region of the reference, interpolated bilinearly."""
    left, top = np.floor(shift).astype(int)
    across, down = (shift - (left, top)).astype(np.float32)
    rows, columns = region

    def at(y: int, x: int) -> Floats:
        return image[
            rows.start + top + y : rows.stop + top + y : stride,
            columns.start + left + x : columns.stop + left + x : stride,
        ]

    upper = at(0, 0) + across * (at(0, 1) - at(0, 0))
    return upper + down * (at(1, 0) + across * (at(1, 1) - at(1, 0)) - upper)


def find_shift(
    image: Floats, reference: Floats, expected: Floats, within: float = math.inf
) -> Match:
    """The shift between two working images."""
    levels = [(image, reference)]
    while levels[-1][0].size > COARSEST_PIXELS and min(levels[-1][0].shape) >= 32:
        levels.append((_halve(levels[-1][0]), _halve(levels[-1][1])))
    scale = 2 ** (len(levels) - 1)
    shift, match, support = _search(*levels[-1], expected / scale, within / scale)
    for level, pair in reversed(list(enumerate(levels))):
        shift = _refine(*pair, shift, precision=0.1 if level else 0.004) * (2 if level else 1)
    return Match(shift, match, support)


def _halve(image: Floats) -> Floats:
    rows = image[:-1:2] + image[1::2]
    return (rows[:, :-1:2] + rows[:, 1::2]) * 0.25


def _search(image: Floats, reference: Floats, expected: Floats, within: float) -> Match:
    """Whole pixels. Detail is clipped, so the larger area wins, not the stronger contrast."""
    height, width = image.shape
    down, across = (np.arange(-int(REACH * n), int(REACH * n) + 1) for n in image.shape)
    shape = [fft.next_fast_len(n + int(REACH * n), real=True) for n in image.shape]
    detail = np.array([image, reference])
    detail -= ndimage.uniform_filter(detail, 7, axes=(1, 2))
    limit = np.abs(detail).mean(axis=(1, 2), keepdims=True) + 0.2
    detail = (detail / limit).clip(-1, 1)
    one, other = fft.rfft2(detail, shape)
    sums = fft.irfft2(one * other.conj(), shape)[down[:, None], across]
    areas = np.outer(height - np.abs(down), width - np.abs(across))
    matches = sums / areas / (np.sqrt(np.square(detail).mean(axis=(1, 2)).prod()) + 1e-6)
    distances = np.hypot(across - expected[0], down[:, None] - expected[1])
    # Among equal matches, as along a straight edge, the expected shift wins.
    merits = matches - 0.15 * distances / max(height, width) - 9 * (distances > within + 1)
    row, column = np.unravel_index(merits.argmax(), merits.shape)
    shift = np.array([across[column], down[row]], np.float64)
    agreement = detail[1][overlap(image.shape, shift)] * detail[0][overlap(image.shape, -shift)]
    tiles = np.asarray(Image.fromarray(agreement).resize((5, 5), Image.Resampling.BOX))
    return Match(shift, float(matches[row, column]), float(np.sort(tiles, axis=None)[-8]))


def _refine(image: Floats, reference: Floats, shift: Floats, precision: float) -> Floats:
    """Robust Gauss-Newton steps on the shift, with the lighting's gain and offset free too."""
    start, region = shift, overlap(image.shape, shift, MARGIN + 3)
    stride = math.ceil(math.sqrt(image.size / FITTED_POINTS))
    rows, columns = region

    def at(y: int, x: int) -> Floats:
        return reference[
            rows.start + y : rows.stop + y : stride, columns.start + x : columns.stop + x : stride
        ]

    known = at(0, 0).ravel()
    if len(known) < 25:
        return shift
    slopes = [(at(0, 1) - at(0, -1)).ravel() / 2, (at(1, 0) - at(-1, 0)).ravel() / 2]
    design = np.array([*slopes, (known - known.mean()) / 50, np.ones_like(known)])
    lighting, grid = np.zeros(2, np.float32), at(0, 0).shape
    steepness = ndimage.uniform_filter(
        np.square(design[:2]).sum(axis=0).reshape(grid), PATCH // stride + 1
    )
    for step in range(15):
        residuals = sample(image, region, shift, stride).ravel() - known - lighting @ design[2:]
        if step == 0:
            lighting[1] = np.median(residuals[::7])
            residuals -= lighting[1]
        if step < 3:
            # Patches that fit badly belong to something that moves; so do their accidental matches.
            misfit = ndimage.uniform_filter(np.square(residuals).reshape(grid), PATCH // stride + 1)
            variance = np.median(misfit[::3, ::3]) + 0.25
            allowed = TUKEY * (variance + EDGE_SLACK[step] * steepness)
            weights = np.square((1 - np.square(misfit / allowed)).clip(0)).ravel()
        weighted = design * weights
        move = np.linalg.solve(weighted @ design.T + variance * np.eye(4), weighted @ residuals)
        shift = (shift - move[:2]).clip(start - 2.5, start + 2.5)
        lighting += move[2:]
        if np.abs(move[:2]).max() < precision:
            break
    return shift
