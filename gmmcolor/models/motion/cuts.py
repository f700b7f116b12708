"""Where a clip's picture is replaced: at once, by a fade or dissolve, or by the next slide.

Thumbnails are (T, SIDE, SIDE, 3). Differences are mean squares, of values from 0 to 1.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gmmcolor.arrays import Bools, Bytes, Floats, slices
from gmmcolor.models.context import Context
from gmmcolor.opencv import cv2

SIDE = 32
RUN = 64  # frames compared at once

# A frame's novelty is how much it differs from the one before, over what is usual nearby.
SURE_CUT = 6.0
LIKELY_CUT = 2.5  # a cut only if the chain of scenes also changes there
# However still the clip, a cut's difference is at least this, and this share of the frames'
# own variance.
LEAST_CHANGE, LEAST_SHARE = 0.0015, 0.2
NEARBY = 9  # frames
BUMP_SHARE = 0.15  # of its variance, when blurred: what a bump may leave unexplained

FLASH_FRAMES = 6  # the longest flash
LIGHT_CHANGE = 1.1  # the least ratio of brightness that is put down to lighting
RELIT_SHARE = 0.12  # of its variance: what a change of lighting may leave unexplained

BLANK_SD = 0.02  # a fade passes through a frame with less contrast than this
FADE_FRAMES = 60  # on each side of it, at most
DISSOLVE_REACHES = (2, 4, 8, 16, 32)  # frames on each side of a dissolve's middle
BLEND_SHARE = 0.02  # of the difference of its ends: how far the middle may be from their mean

SLIDE_FRAMES = 4  # a slide holds still for at least this long
SLIDE_LEVELS = 5  # of 255: the least change of a thumbnail pixel that counts
SLIDE_AREA, SLIDE_DETAIL = 0.025, 0.15  # the shares of all pixels, and of detail, that change


@dataclass(frozen=True)
class Changes:
    """For each frame."""

    sizes: Floats  # its difference from the frame before
    least: Floats  # what a cut there would need
    sure_cuts: Bools
    likely_cuts: Bools  # the sure ones among them


def find_changes(thumbnails: Bytes, context: Context) -> Changes:
    def measure(run: slice) -> Floats:
        own, before = thumbnails[run], thumbnails[(np.arange(run.start, run.stop) - 1).clip(0)]
        sizes = np.square(_planes(own) - _planes(before)).mean(axis=(1, 2, 3))
        large = sizes > LEAST_CHANGE / LIKELY_CUT  # the others are too small to matter
        sizes[large] = shifted_differences(own[large], before[large])
        return np.array([sizes, _variance(own)])

    sizes, variances = np.concatenate(list(context.map(measure, slices(len(thumbnails), RUN))), 1)
    windows = sliding_window_view(np.pad(sizes[1:], NEARBY // 2, "symmetric"), NEARBY)
    usual = np.maximum(np.concatenate([[1], np.median(windows, axis=1)]), LEAST_CHANGE / LIKELY_CUT)
    least = np.maximum(LEAST_SHARE * np.minimum(variances, np.roll(variances, 1)), LEAST_CHANGE)
    sudden = (sizes >= least) & (sizes > LIKELY_CUT * usual)
    for frame in np.flatnonzero(sudden):
        sizes[frame] = min(sizes[frame], _lasting_change(thumbnails, int(frame)))
    novelty = np.where(sizes < least, 0, sizes / usual)
    sure = (novelty > SURE_CUT) | _new_slides(thumbnails)
    _mark_fades(thumbnails, variances, sure, novelty)
    _mark_dissolves(thumbnails, variances, sure, novelty, sudden & (sizes < least))
    return Changes(sizes, least, sure, sure | (novelty > LIKELY_CUT))


def shifted_differences(first: Bytes, second: Bytes, reach: int = 8) -> Floats:
    """For pairs of thumbnails, the least difference over their shifted overlaps."""
    shape, lags = (SIDE + reach,) * 2, np.arange(-reach, reach + 1)
    one, other = _planes(first), _planes(second)
    spectra = np.fft.rfft2(one, shape).conj() * np.fft.rfft2(other, shape)
    products = np.fft.irfft2(spectra.sum(axis=-3), shape)[..., lags[:, None], lags]
    reached = np.arange(SIDE) + lags[:, None]
    inside = ((reached >= 0) & (reached < SIDE)).astype(np.float32)
    squares = inside @ np.square(one).sum(axis=-3) @ inside.T
    squares = squares + inside[::-1] @ np.square(other).sum(axis=-3) @ inside[::-1].T
    overlaps = 3 * np.outer(SIDE - np.abs(lags), SIDE - np.abs(lags))
    return ((squares - 2 * products) / overlaps).min(axis=(-2, -1)).clip(0)


def _planes(thumbnails: Bytes) -> Floats:
    return np.moveaxis(thumbnails, -1, -3).astype(np.float32, order="C") / np.float32(255)


def _variance(thumbnails: Bytes) -> Floats:
    """Within a channel."""
    return _planes(thumbnails).var(axis=(-2, -1)).mean(axis=-1)


def _lasting_change(thumbnails: Bytes, frame: int) -> float:
    """The change at a frame, without what a flash, one odd frame, lighting or a bump explains."""
    pair = thumbnails[frame - 1 : frame + 1]
    if _is_relit(*pair) or _is_bumped(*pair):
        return 0.0
    first = max(frame - FLASH_FRAMES - 1, 0)
    near, at = thumbnails[first : frame + FLASH_FRAMES + 1], frame - first
    lights = near.mean(axis=(1, 2, 3))
    bridges = [
        (before, after)
        for before in range(at)
        for after in range(at, min(before + FLASH_FRAMES + 2, len(near)))
        if after - before <= 2
        or lights[before + 1 : after].min() > LIGHT_CHANGE * lights[[before, after]].max()
    ]
    befores, afters = np.transpose(bridges)
    return float(shifted_differences(near[befores], near[afters]).min())


def _is_bumped(one: Bytes, other: Bytes) -> bool:
    """Fine texture does not match at any shift by whole pixels; blurred, it does at half ones."""
    one, other = (cv2.GaussianBlur(own, (0, 0), 1) for own in (one, other))
    centers = [(SIDE / 2 - right, SIDE / 2 - down) for right in (0, 0.5) for down in (0, 0.5)]
    nudged = np.array([cv2.getRectSubPix(other, (SIDE, SIDE), center) for center in centers])
    return bool(shifted_differences(one, nudged).min() < BUMP_SHARE * _variance(one))


def _is_relit(one: Bytes, other: Bytes) -> bool:
    """Whether the darker becomes the brighter, given the brighter's histogram."""
    darker, brighter = sorted((one, other), key=np.mean)
    if brighter.mean() < LIGHT_CHANGE * darker.mean():
        return False
    return _unexplained(darker, brighter) < RELIT_SHARE


def _unexplained(darker: Bytes, brighter: Bytes) -> float:
    """The share of the brighter's variance that no shift or tone curve of the darker explains."""
    relit = np.empty_like(darker)
    for channel in range(3):
        own, wanted = darker[..., channel], np.sort(brighter[..., channel], axis=None)
        counts = np.bincount(own.ravel())
        ranks = (counts.cumsum() - (counts + 1) // 2).clip(0, own.size - 1)
        relit[..., channel] = wanted[ranks[own]]
    return float((shifted_differences(relit, brighter) + 1e-5) / (_variance(brighter) + 1e-5))


def _are_unrelated(one: Bytes, other: Bytes) -> bool:
    return _unexplained(*sorted((one, other), key=np.mean)) > 2 * LEAST_SHARE


def _mark_fades(thumbnails: Bytes, variances: Floats, cuts: Bools, novelty: Floats) -> None:
    """One cut in the middle of each fade through a plain color, if the scene changes there."""
    blank = np.diff(variances < BLANK_SD**2, prepend=False, append=False)
    for start, stop in np.flatnonzero(blank).reshape(-1, 2):
        if start == 0 or stop == len(variances):
            continue
        before = start - 1 - _rise(variances[:start][::-1])
        after = stop + _rise(variances[stop:])
        is_gradual = before < start - 1 or after > stop
        if is_gradual and min(variances[[before, after]]) > 4 * BLANK_SD**2:
            cuts[before + 1 : after + 1], novelty[before + 1 : after + 1] = False, 0
            cuts[(start + stop) // 2] = _are_unrelated(thumbnails[before], thumbnails[after])


def _rise(variances: Floats) -> int:
    """For how many frames the contrast keeps growing."""
    own = variances[:FADE_FRAMES]
    return int(np.append(own[1:] > 1.02 * own[:-1], False).argmin())


def _mark_dissolves(
    thumbnails: Bytes, variances: Floats, cuts: Bools, novelty: Floats, flashes: Bools
) -> None:
    """A cut where a frame is the mean of two unrelated ones, as far before it as after."""
    rows = thumbnails[:, ::2, ::2].reshape(len(thumbnails), -1)
    found = []
    for reach in DISSOLVE_REACHES:
        for run in slices(max(len(rows) - 2 * reach, 0), 16 * RUN):
            before, own, after = (rows[n * reach :][run] / np.float32(255) for n in range(3))
            apart = np.square(after - before).mean(axis=1)
            off = np.square(own - (before + after) / 2).mean(axis=1)
            contrast = variances[run] + variances[2 * reach :][run]
            blended = (off < BLEND_SHARE * apart) & (apart > contrast / 3 + LEAST_CHANGE)
            found += [(-apart[i], off[i], run.start + i, reach) for i in np.flatnonzero(blended)]
    judged = np.zeros(len(rows), bool)
    for _, _, first, reach in sorted(found):
        last = first + 2 * reach
        span = slice(first, last + 1)
        is_free = not (judged[first + reach] or np.any(cuts[span] | flashes[span]))
        if is_free and variances[[first, last]].min() > 4 * BLANK_SD**2:
            judged[span] = True
            if _are_unrelated(thumbnails[first], thumbnails[last]):
                cuts[first + reach], novelty[first + 1 : last + 1] = True, 0


def _new_slides(thumbnails: Bytes) -> Bools:
    """Where much of the detail changes at once and for good, though the template stays."""
    grays = thumbnails[..., 1]
    cuts = np.zeros(len(grays), bool)
    for frame in range(SLIDE_FRAMES, len(grays) - SLIDE_FRAMES + 1):
        step = grays[frame].astype(np.int16) - grays[frame - 1]
        if np.count_nonzero(np.abs(step) > SLIDE_LEVELS) < SLIDE_AREA * SIDE**2:
            continue
        held = grays[frame - SLIDE_FRAMES : frame + SLIDE_FRAMES].reshape(2, -1, SIDE, SIDE)
        unrest = np.ptp(held, axis=1).sum(axis=0, dtype=np.int16)
        changed = np.abs(step) > SLIDE_LEVELS + 4 * unrest
        if changed.mean() >= SLIDE_AREA and (unrest <= 2).mean() > 0.5:
            cuts[frame] = _is_new_content(grays[frame - 1], grays[frame], changed)
    return cuts


def _is_new_content(before: Bytes, after: Bytes, changed: Bools) -> bool:
    """Not a small thing that came or went, a bump of the camera, or a change of light."""
    both = (before.astype(np.float32) + after) / 2
    step = (after.astype(np.float32) - before).ravel()
    down, across = np.gradient(both)
    if changed.sum() < SLIDE_DETAIL * (np.hypot(down, across) > SLIDE_LEVELS / 2).sum():
        return False
    causes = np.array([down, across, both, np.ones_like(both)]).reshape(4, -1).T
    left = step - causes @ np.linalg.lstsq(causes, step)[0]
    shifted = shifted_differences(np.dstack([before] * 3), np.dstack([after] * 3)) * 255**2
    # A bump moves everything; a new slide leaves its margins as they were.
    is_local = np.mean(np.abs(step) <= 2) > 0.3
    return bool(
        is_local and min(np.square(left).mean(), 2 * shifted) > 0.4 * np.square(step).mean()
    )
