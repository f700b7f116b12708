"""Compare images with every window of a canvas at once.

Images and canvases are taken to spectra, where a comparison is one small matrix product per
frequency. Shapes: F frequencies, S offsets, U canvas positions, C values at each, M canvases,
B images. With no shift there is one window, and each step is a plain matrix product.
"""

import itertools

import numpy as np

from gmmcolor.arrays import Array, Floats


class Windows:
    """A canvas that is its own only window: one position, with every value in it."""

    def __init__(self, dimensions: int) -> None:
        self.frequencies, self.positions, self.channels = 1, 1, dimensions

    def image_spectra(self, rows: Floats) -> Array:
        """(F, 2C, B): the values of rows (B, D), and then their squares."""
        both = np.empty((len(rows), 2, self.channels))
        both[:, 0] = rows
        np.square(rows, out=both[:, 1])
        return both.reshape(len(rows), 2 * self.channels).T[None]

    def canvas_spectra(self, canvases: Floats) -> Array:
        """(F, M, C) from (M, U, C). Its product with image spectra goes to `to_offsets`."""
        return canvases.swapaxes(0, 1)

    def to_offsets(self, products: Array) -> Floats:
        """(S, M, B): each image's dot product with each window of each canvas."""
        return products

    def from_offsets(self, weights: Floats) -> Array:
        """(F, M, B) from (S, M, B). Its product with image spectra goes to `to_canvases`."""
        return weights

    def to_canvases(self, sums: Array) -> Floats:
        """(M, U, C) from (F, M, C): the weighted sum of the images, each laid at each offset."""
        return sums.swapaxes(0, 1)

    def box(self, values: Floats) -> Floats:
        """(S, ...) from (U, ...): the sum over each window."""
        return values

    def cover(self, values: Floats) -> Floats:
        """(U, ...) from (S, ...): the sum over the windows that hold each position."""
        return values


class SlidingWindows(Windows):
    """Every offset of a square RGB window. Images are zero-padded, so nothing wraps around."""

    def __init__(self, side: int, shift: int) -> None:
        self._side, self._span = side, 2 * shift + 1
        self._canvas = side + 2 * shift
        self._length = length = _fast_length(self._canvas)
        self._half = half = length // 2 + 1
        self.frequencies, self.positions, self.channels = length * half, self._canvas**2, 3

        # Only the first few lags are wanted, for which a DFT matrix beats a whole inverse FFT.
        lags = np.arange(self._span)[:, None]
        self._down = np.exp(2j * np.pi * lags * np.arange(length) / length)
        self._across = np.ascontiguousarray(self._down[:, :half])
        twins = np.where(2 * np.arange(half) % length == 0, 1, 2)
        self._across_inverse = self._across * twins / length**2
        reach = np.arange(self._canvas) - lags
        self._inside = ((reach >= 0) & (reach < side)).astype(np.float64)

    def image_spectra(self, rows: Floats) -> Array:
        side, count = self._side, len(rows)
        both = np.zeros((side, self._length, 6, count))
        both[:, :side, :3] = rows.T.reshape(side, side, 3, count)
        np.square(both[:, :side, :3], out=both[:, :side, 3:])
        spectra = np.zeros((self._length, self._half, 6, count), np.complex128)
        np.fft.ihfft(both, axis=1, norm="forward", out=spectra[:side])  # the conjugate of rfft
        np.fft.ifft(spectra, axis=0, norm="forward", out=spectra)
        return spectra.reshape(self.frequencies, 6, count)

    def canvas_spectra(self, canvases: Floats) -> Array:
        pictures = canvases.swapaxes(0, 1).reshape(self._canvas, self._canvas, len(canvases), -1)
        spectra = np.fft.rfft2(pictures, (self._length, self._length), axes=(0, 1))
        return spectra.reshape(self.frequencies, len(canvases), -1)

    def to_offsets(self, products: Array) -> Floats:
        rows = self._down @ products.reshape(self._length, -1)
        lags = self._across_inverse @ rows.reshape(self._span, self._half, -1)
        return np.ascontiguousarray(lags.real).reshape(-1, *products.shape[1:])

    def from_offsets(self, weights: Floats) -> Array:
        rows = self._across.T @ weights.reshape(self._span, self._span, -1).astype(np.complex128)
        spectra = self._down.T @ rows.reshape(self._span, -1)
        return spectra.reshape(self.frequencies, *weights.shape[1:])

    def to_canvases(self, sums: Array) -> Floats:
        spectra = sums.conj().reshape(self._length, self._half, *sums.shape[1:])
        pictures = np.fft.irfft2(spectra, (self._length, self._length), axes=(0, 1))
        canvases = pictures[: self._canvas, : self._canvas].reshape(-1, *sums.shape[1:])
        return canvases.swapaxes(0, 1)

    def box(self, values: Floats) -> Floats:
        return _along_both_axes(self._inside, values)

    def cover(self, values: Floats) -> Floats:
        return _along_both_axes(self._inside.T, values)


def _fast_length(least: int) -> int:
    """The next with no prime factor above 5. SciPy has this, but takes long to import."""
    return next(length for length in itertools.count(least) if 30**10 % length == 0)


def _along_both_axes(matrix: Floats, values: Floats) -> Floats:
    new, old = matrix.shape
    rest = values[0].size
    rows = matrix @ values.reshape(old, old * rest)
    return (matrix @ rows.reshape(new, old, rest)).reshape(new * new, *values.shape[1:])
