"""Where to start: the mean look, correlated with the whole photo by FFT."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter, map_coordinates

from gmmcolor.arrays import Array, Floats
from gmmcolor.models.shapes.appearance import Appearance
from gmmcolor.models.shapes.geometry import Pose
from gmmcolor.models.shapes.orientations import CELL, orientations, turned
from gmmcolor.models.shapes.pyramid import STEPS_PER_OCTAVE, Pyramid

BROAD_SHARE, BROAD_CELLS = 0.9, 1.5  # tuned on cichlids in front of rocks
PEAKS_PER_TEMPLATE = 2
APART = 0.2  # in spans: starts whose landmarks are closer would end alike


class Search:
    """Over these angles, and a range of spans as shares of the photo's diagonal."""

    def __init__(self, appearance: Appearance, sizes: tuple[float, float], angles: Floats) -> None:
        self._frame, self._sizes, self._angles = appearance.frame, sizes, angles
        self._pixels = self._frame.resolution.pixels
        self._radius = math.ceil(np.abs(self._frame.centers[self._frame.inside]).max() / self._cell)
        # What varies between specimens, and broad edges, which any rock has, tell little.
        mean = self._frame.spread(appearance.space.unexplained(appearance.space.mean))
        mean -= BROAD_SHARE * gaussian_filter(mean, (0, BROAD_CELLS, BROAD_CELLS))
        mean *= self._frame.inside
        self._templates = {
            False: np.array([self._template(mean, angle, False) for angle in self._angles]),
            True: np.array([self._template(mean, -angle, True) for angle in self._angles]),
        }

    @property
    def _cell(self) -> float:
        return CELL / self._pixels

    def starts(self, photo: Pyramid, facings: Sequence[bool], count: int) -> list[list[Array]]:
        """For each facing (mirrored or not), the best few shapes to start from."""
        peaks: dict[bool, list[tuple[float, Pose]]] = {mirrored: [] for mirrored in facings}
        for gray, spacing in self._scales(photo):
            cells = orientations(np.pad(gray, 3, "edge"))
            size = [fft.next_fast_len(side + self._radius, True) for side in cells.shape[1:]]
            spectrum = fft.rfft2(cells, size)
            for mirrored in facings:
                matches = self._matches(spectrum, size, mirrored)
                own = matches[:, : cells.shape[1], : cells.shape[2]]
                peaks[mirrored] += self._peaks(own, spacing, mirrored)
        return [self._distinct(peaks[mirrored], count) for mirrored in facings]

    def _scales(self, photo: Pyramid) -> Iterator[tuple[Array, float]]:
        """The photo, reduced so that a specimen of each size would be as large as the template."""
        low, high = (
            round(STEPS_PER_OCTAVE * math.log2(max(size * photo.diagonal / self._pixels, 1)))
            for size in self._sizes
        )
        for level in range(low, high + 1):
            yield photo.reduced(2 ** (level / STEPS_PER_OCTAVE))

    def _template(self, mean: Floats, angle: float, mirrored: bool) -> Floats:
        """The mean look in a pose, reversed so that convolving with it correlates."""
        offsets = np.arange(self._radius, -self._radius - 1, -1) * self._cell
        points = Pose(np.exp(1j * angle), 0, mirrored).undo(offsets + 1j * offsets[:, None])
        where = (points - self._frame.centers[0, 0]) / self._cell
        planes = [map_coordinates(plane, [where.imag, where.real], order=1) for plane in mean]
        template = turned(np.array(planes), angle, mirrored)
        return (template / (np.linalg.norm(template) + 1e-9)).astype(np.float32)

    def _matches(self, spectrum: Array, size: list[int], mirrored: bool) -> Floats:
        """(angles, h, w): how well the template fits when centered on each cell."""
        matches = []
        for template in self._templates[mirrored]:
            own = fft.fft(fft.rfft(template, size[1]), size[0], axis=1)
            own *= spectrum
            matches.append(fft.irfft2(own.sum(axis=0), size))
        return np.array(matches)[:, self._radius :, self._radius :]

    def _peaks(
        self, matches: Floats, spacing: float, mirrored: bool
    ) -> Iterator[tuple[float, Pose]]:
        reach = math.ceil(2 * APART / self._cell)
        for match, angle in zip(matches, self._angles * (-1) ** mirrored, strict=True):
            for _ in range(PEAKS_PER_TEMPLATE):
                y, x = divmod(int(match.argmax()), match.shape[1])
                center = (CELL * complex(x, y) + 0.5 + 0.5j) * spacing - 0.5 - 0.5j
                factor = spacing * self._pixels * np.exp(1j * angle)
                yield float(match[y, x]), Pose(factor, center, mirrored)
                match[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach] = -np.inf

    def _distinct(self, peaks: list[tuple[float, Pose]], count: int) -> list[Array]:
        kept: list[Array] = []
        for _, pose in sorted(peaks, key=lambda peak: -peak[0]):
            shape = pose.apply(self._frame.shapes.mean)
            if all(np.abs(shape - other).mean() > APART * pose.size for other in kept):
                kept.append(shape)
            if len(kept) == count:
                break
        return kept
