"""Follow the camera's shift, roll and zoom from frame to frame."""

import numpy as np

from gmmcolor.arrays import Bytes, Floats
from gmmcolor.models.motion.registration import (
    FULL_EFFORT,
    Effort,
    Match,
    Patches,
    Template,
    median,
    pyramid_of,
)
from gmmcolor.models.motion.warping import pull, pull_onto, sample
from gmmcolor.models.similarity import Similarity, middle
from gmmcolor.opencv import cv2

COARSEST_PIXELS = 9_000
REACH = 0.35  # of the frame: the largest shift searched
JOLTS = (-5, 5, -10, 10)  # degrees of roll that are tried when a firm hold is lost
LEAP = 1.5  # pixels: a match this far off may be of something large that moves
MOST_DETAIL = 0.5  # unless the finest patches agree with it this well, on average
CLEAR_WIN = 1.1  # times its agreement, for a nearer match to replace it; less may be noise
MEMORY = 20  # frames in the reference's running mean
STALE = 0.92  # of the mean's misfit: the frame before must do better than this to replace it
REFRESH = 6  # frames between new templates, each of which costs as much as tracking a frame
WANDER = 0.15  # of the frame's diagonal; past this, the reference is moved along with the camera
# The agreement that a third of the frame must reach. A lone object has none.
LEAST_SUPPORT, FIRM_SUPPORT = 0.45, 0.8
STILL_SHARE = 0.2  # if so much of the frame has not moved, the rest is leaves or traffic
FEW_PATCHES = 0.02  # a share that may fit by chance
STILL_PROBES = 80  # patches that are asked
BAR_LEVEL = 20  # rows and columns at the edge that stay below this are black bars


class Tracker:
    """Matches each small gray frame to a running mean of the earlier ones, aligned.

    Unlike a chain of frame-to-frame moves, that does not drift, and moving things fade from it.
    The camera counts as still until it has moved by `still_within` pixels. If it `forgets`, the
    mean starts again whenever the frame before is the better likeness, as in a busy street. That
    makes each step more exact, at the price of some drift.
    """

    def __init__(
        self, first: Bytes, still_within: float, forgets: bool = False, effort: Effort = FULL_EFFORT
    ) -> None:
        self._inside, self._still_within = _inside_bars(first), still_within
        self._anchor = self._last = Similarity()  # from the first frame, and from the reference
        self._support, self._pace, self._frames = FIRM_SUPPORT, 0.0, 0
        self._probes: Patches | None = None
        self._forgets, self._effort = forgets, effort
        self._before: Floats | None = None  # some pixels of the frame before, aligned
        self._restart(self._smoothed(first))

    def recognizes(self, gray: Bytes) -> bool:
        return self._find(_pyramid(self._smoothed(gray)), 0).agreement(1 / 2) > LEAST_SUPPORT

    def follow(self, gray: Bytes) -> Similarity:
        """This frame's motion from the first."""
        image = self._smoothed(gray)
        self._frames += 1
        if not self._is_still(image):
            before = self._last
            self._locate(image)
            self._pace = (before.inverse @ self._last).travel(image.shape)
        elif self._frames % REFRESH == 0:
            self._learn(image, refresh=self._frames % (3 * REFRESH) == 0)
        return self._last @ self._anchor

    def _is_still(self, image: Floats) -> bool:
        if self._pace > 10 * self._still_within and self._frames % REFRESH:
            return False  # not worth asking
        if self._probes is None:
            self._probes = Patches(self._template.pyramid[0], sample, STILL_PROBES)
        if self._probes.share_in_place(image, self._last, self._still_within) < STILL_SHARE:
            return False
        self._pace = 0
        return True

    def _locate(self, image: Floats) -> None:
        pyramid = _pyramid(image)
        found = self._find(pyramid, 0)
        if self._support >= FIRM_SUPPORT > found.agreement(1 / 3) + 0.15:
            others = (self._find(pyramid, roll) for roll in JOLTS)
            found = max(found, *others, key=lambda match: round(match.agreement(1 / 3), 1))
        if (self._last.inverse @ found.motion).travel(image.shape) > LEAP:
            found = self._or_nearby(pyramid, found)
        self._support = found.agreement(1 / 3)
        if self._support > LEAST_SUPPORT and 0.7 < (self._last.inverse @ found.motion).scale < 1.4:
            self._last = self._firmer(image, found.motion)
        else:  # nothing to hold on to, or only a thing that may be moving
            self._count //= 2
        if self._last.travel(image.shape) > WANDER * 2 * abs(middle(image.shape)):
            moved = pull_onto(image.copy(), self._reference, self._last.inverse)
            self._anchor, self._last = self._last @ self._anchor, Similarity()
            self._restart(moved, self._count // 2)
            self._before = None
        is_due = self._count < 4 or self._frames % REFRESH == 0
        self._learn(image, refresh=is_due or self._support < (LEAST_SUPPORT + FIRM_SUPPORT) / 2)

    def _or_nearby(self, pyramid: list[Floats], found: Match) -> Match:
        """Coarse levels see a bus, and not the road's faint grain. So the finest is also tried
        from the last motion, and the one that more of its detail agrees with wins."""
        image, patches = pyramid[0], self._template.patches(0)
        agreements = patches.agreements(image, found.motion)
        if len(agreements) and agreements.mean() > MOST_DETAIL:
            return found
        nearby = patches.refine(image, self._last, self._effort.coarse_precision)
        if patches.agreements(image, nearby).sum() <= CLEAR_WIN * agreements.sum():
            return found
        return self._template.match(pyramid, self._template.refine(pyramid, 0, nearby))

    def _firmer(self, image: Floats, motion: Similarity) -> Similarity:
        """Swaying leaves drag a fit along, but then fewer patches fit it exactly than the last."""
        if self._pace > 10 * self._still_within:
            return motion
        share_in_place, within = self._template.patches(0).share_in_place, self._still_within
        stayed = share_in_place(image, self._last, within)
        if stayed > FEW_PATCHES and stayed >= share_in_place(image, motion, within):
            return self._last
        return motion

    def _find(self, pyramid: list[Floats], roll: float) -> Match:
        reduction = 2 ** (len(pyramid) - 1)
        expected = (Similarity.of(roll) @ self._last).enlarged(1 / reduction)
        upright = Similarity(expected.linear)
        shift = _search(
            pull(pyramid[-1], upright), self._template.pyramid[-1], upright.inverse(expected.shift)
        )
        guess = upright @ Similarity(shift=shift * reduction)
        return self._template.finish(pyramid, self._template.register_roughly(pyramid, guess))

    def _learn(self, image: Floats, refresh: bool) -> None:
        gain = (cv2.mean(image)[0] + 1) / (cv2.mean(self._reference)[0] + 1)
        if gain > 2:  # the reference was too dark to be of use
            self._reference *= gain
            self._count, refresh = 0, True
        aligned = pull_onto(self._reference.copy(), image, self._last)
        if self._forgets and self._is_stale(aligned):
            self._count, refresh = 0, True
        self._count = min(self._count + 1, MEMORY)
        cv2.accumulateWeighted(aligned, self._reference, 1 / self._count)
        if refresh:
            self._restart(self._reference, self._count)

    def _is_stale(self, aligned: Floats) -> bool:
        own, before, mean = aligned[::4, ::4], self._before, self._reference[::4, ::4]
        self._before = own
        if before is None or self._count < 2:
            return False
        from_before, from_mean = (median(np.abs(own - other).ravel()) for other in (before, mean))
        return from_before < STALE * from_mean

    def _restart(self, reference: Floats, count: int = 1) -> None:
        self._reference, self._count = reference, count
        self._template = Template(_pyramid(reference.copy()), sample, effort=self._effort)
        self._probes = None

    def _smoothed(self, gray: Bytes) -> Floats:
        return cv2.GaussianBlur(gray[self._inside].astype(np.float32), (5, 5), 0)


def _pyramid(image: Floats) -> list[Floats]:
    return pyramid_of(image, _halve, COARSEST_PIXELS)


def _halve(image: Floats) -> Floats:
    half = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.GaussianBlur(half, (3, 3), 0)


def _search(image: Floats, reference: Floats, expected: complex) -> complex:
    """Whole pixels. Detail is clipped, so the larger area wins, not the stronger contrast."""
    height, width = image.shape
    down, across = (np.arange(-int(REACH * n), int(REACH * n) + 1) for n in image.shape)
    shape = [cv2.getOptimalDFTSize(n + int(REACH * n)) for n in image.shape]
    spectra, energy = [], 1.0
    for picture in (image, reference):
        detail, padded = picture - cv2.blur(picture, (7, 7)), np.zeros(shape, np.float32)
        detail /= cv2.norm(detail, cv2.NORM_L1) / detail.size + 0.2
        padded[:height, :width] = np.maximum(np.minimum(detail, 1), -1)
        energy *= cv2.norm(padded) / detail.size**0.5
        spectra.append(cv2.dft(padded))
    sums = cv2.idft(cv2.mulSpectrums(*spectra, 0, conjB=True), flags=cv2.DFT_SCALE)
    areas = np.outer(height - np.abs(down), width - np.abs(across))
    matches = sums[down][:, across] / (areas * (energy + 1e-6))
    # Among equal matches, as along a straight edge, the expected shift wins.
    distances = np.sqrt((across - expected.real) ** 2 + (down[:, None] - expected.imag) ** 2)
    row, column = divmod((matches - 0.15 * distances / max(height, width)).argmax(), len(across))
    return complex(across[column], down[row])


def _inside_bars(gray: Bytes) -> tuple[slice, ...]:
    """Black bars stay put when the camera moves, so they must not take part in the match."""
    spans = []
    for axis in (1, 0):
        lit = np.flatnonzero(gray.max(axis=axis) > BAR_LEVEL)
        length = gray.shape[1 - axis]
        barred = (
            len(lit) > max(length // 4, 32) and lit[0] > 0 and abs(length - lit[-1] - lit[0]) < 5
        )
        spans.append(slice(lit[0] + 4, length - lit[0] - 4) if barred else slice(None))
    return tuple(spans)
