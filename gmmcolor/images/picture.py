"""A decoded image, and the ways to get its true colors out of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array, Bytes, Floats, Ints, slices
from gmmcolor.color import counts
from gmmcolor.errors import UnreadableImage
from gmmcolor.images.transforms import apply_profile, color_converter, convert_colors

STRIP_PIXELS = 1 << 20  # work goes by strips, so that a large image is never copied whole
COPIED_PIXELS = 1 << 16  # out of Pillow at once, so that its three copies stay in the cache
SORTED_PIXELS = 1 << 24  # at once, for a table of colors; merging tables costs more than sorting
CONVERTED_SIDE = 400  # pixels, at least, that a profile is applied to for a thumbnail
ROWS_IN_16_BITS = 257
SHIFT_PIXELS = 1 << 17
MID_GRAY = (128, 128, 128)

_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def strip_rows(width: int, height: int, pixels: int = STRIP_PIXELS) -> list[slice]:
    return slices(height, max(pixels // width, 1))


def turn_upright(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_TO_UPRIGHT[orientation]) if orientation in _TO_UPRIGHT else image


@dataclass(frozen=True)
class Picture:
    """Pixels as stored (L, RGB or RGBA), and what is still to be done to show them.

    Both steps wait, because most jobs need no orientation and convert only distinct colors.
    """

    samples: Image.Image | Bytes  # an array is RGB (H, W, 3), or RGBA with no profile
    profile: bytes | None = None  # ICC; None is sRGB
    orientation: int = 1  # as in EXIF
    notes: tuple[str, ...] = ()
    deep_mean: Floats | None = None  # taken before a deeper file was rounded to 8 bits
    unreduced: tuple[int, int] | None = None  # the stored size, if it was decoded smaller

    @cached_property
    def stored(self) -> Image.Image:
        return (
            Image.fromarray(self.samples) if isinstance(self.samples, np.ndarray) else self.samples
        )

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the samples."""
        if isinstance(self.samples, np.ndarray):
            return self.samples.shape[1], self.samples.shape[0]
        return self.samples.size

    @property
    def has_alpha(self) -> bool:
        if isinstance(self.samples, np.ndarray):
            return self.samples.shape[2] == 4
        return self.samples.mode == "RGBA"

    @property
    def full_size(self) -> tuple[int, int]:
        """The file's upright width and height."""
        width, height = self.unreduced or self.size
        return (height, width) if self.orientation in (5, 6, 7, 8) else (width, height)

    def mean_color(self) -> Floats:
        """Mean sRGB (3,) from 0 to 1, with pixels weighted by alpha."""
        if self.deep_mean is not None:
            return self.deep_mean
        if isinstance(self.samples, np.ndarray) and not self.has_alpha:
            mean = _channel_sums(self.samples) / (85 * self.samples.size)  # 255 for each pixel
            if self.profile:
                return (mean + _profile_shift(self.samples, self.profile)).clip(0, 1)
            return mean
        if self.profile or self.has_alpha:
            return _weighted_mean(rgba.view(counts.PIXEL) for _, rgba in self.srgb_strips())
        histogram = np.array(self.stored.histogram(), np.int64).reshape(-1, 256)
        mean = histogram @ np.arange(256) / (255 * self.stored.width * self.stored.height)
        return mean if len(mean) == 3 else mean.repeat(3)

    def count_colors(self, coarse: bool = False) -> Array:
        """The table of distinct sRGB colors; if `coarse`, at 16 levels a channel."""
        parts = (self._packed(rows) for rows in strip_rows(*self.size, SORTED_PIXELS))
        table = counts.merge(counts.count_pixels(part.ravel()) for part in parts)
        if not len(table):
            raise UnreadableImage("every pixel is transparent")
        if self.profile:
            table = counts.tabulate(self._shown(table["key"]) & counts.KEY_MASK, table["weight"])
        return counts.coarsen(table) if coarse else table

    def srgb_strips(self) -> Iterator[tuple[slice, Bytes]]:
        """Rows of the stored image, and their sRGB colors and alpha (rows, width, 4)."""
        for rows in strip_rows(*self.size):
            pixels = self._packed(rows).ravel()
            if self.profile:
                pixels = self._shown(pixels & counts.KEY_MASK) & (pixels | counts.KEY_MASK)
            yield rows, pixels.view(np.uint8).reshape(-1, self.size[0], 4)

    def _packed(self, rows: slice) -> Ints:
        """A copy of these rows' pixels (rows, width), with the profile not applied."""
        shape = (rows.stop - rows.start, self.size[0])
        if isinstance(self.samples, np.ndarray):
            if self.has_alpha:
                return self.samples[rows].view(counts.PIXEL)[..., 0].copy()
            return counts.pack(self.samples[rows].reshape(-1, 3), counts.OPAQUE).reshape(shape)
        pixels = np.empty(shape, counts.PIXEL)
        image = self.samples
        for part in strip_rows(shape[1], shape[0], COPIED_PIXELS):
            strip = image.crop((0, rows.start + part.start, shape[1], rows.start + part.stop))
            raw = strip.convert("RGBA").tobytes()
            pixels[part] = np.frombuffer(raw, counts.PIXEL).reshape(-1, shape[1])
        return pixels

    def _shown(self, keys: Ints) -> Ints:
        assert self.profile
        if self.size[0] * self.size[1] < STRIP_PIXELS:  # too small to earn a table
            return convert_colors(self.profile, keys)
        return color_converter(self.profile)(keys)

    def srgb(self) -> Image.Image:
        """The image in sRGB (RGB or RGBA), still turned as stored."""
        if not self.profile:
            return self.stored.convert("RGB") if self.stored.mode == "L" else self.stored
        image = Image.new("RGBA" if self.has_alpha else "RGB", self.size, None)
        for rows, rgba in self.srgb_strips():
            image.paste(Image.fromarray(rgba), (0, rows.start))
        return image

    def upright(self) -> Image.Image:
        """The image as it should be seen: upright sRGB, in mode RGB or RGBA."""
        return turn_upright(self.srgb(), self.orientation)

    def resized(self, width: int, height: int) -> Image.Image:
        """`upright()` at another size, without turning the full image."""
        size = (height, width) if self.orientation in (5, 6, 7, 8) else (width, height)
        factor = min(self.size) // max(CONVERTED_SIDE, 3 * max(size))
        if self.profile and factor > 1:  # close neighbors are alike, and may be averaged first
            image = replace(self, samples=self.stored.reduce(factor)).srgb()
            box = (0, 0, self.size[0] / factor, self.size[1] / factor)
        else:
            image, box = self.srgb(), None
        small = image.resize(size, Image.Resampling.BILINEAR, box, reducing_gap=3)
        return turn_upright(small, self.orientation)


def _channel_sums(rgb: Bytes) -> Floats:
    """Exact. Whole rows are added first, in 16 bits, which is several times as fast."""
    sums = np.zeros(3)
    for top in range(0, len(rgb), ROWS_IN_16_BITS):
        sums += np.ones(rgb.shape[1]) @ np.add.reduce(
            rgb[top : top + ROWS_IN_16_BITS], 0, np.uint16
        )
    return sums


def _weighted_mean(strips: Iterator[Ints]) -> Floats:
    """Of packed pixels, by their alpha. Exact."""
    sums, total = np.zeros(3, np.int64), 0
    for pixels in strips:
        for part in slices(pixels.size, COPIED_PIXELS):  # so that sums fit 32 bits
            own = pixels.ravel()[part]
            alpha = own >> 24
            if weight := int(alpha.sum(dtype=np.uint32)):
                total += weight
                sums += [np.einsum("i,i", own >> shift & 0xFF, alpha) for shift in (0, 8, 16)]
    if not total:
        raise UnreadableImage("every pixel is transparent")
    return sums / (255 * total)


def _profile_shift(rgb: Bytes, profile: bytes) -> Floats:
    """How far a profile moves the mean color, from one pixel of each short run of a large image.

    A profile moves colors little, so this is within about a fiftieth of a level.
    """
    pixels = rgb.reshape(-1, 3)
    run = len(pixels) // SHIFT_PIXELS
    if run > 1:
        starts = np.linspace(0, len(pixels) - run, SHIFT_PIXELS).astype(np.intp)
        pixels = pixels.take(
            starts + np.random.default_rng(0).integers(run, size=SHIFT_PIXELS), axis=0
        )
    shown = apply_profile(pixels[None], profile, "rgb")
    return (_channel_sums(shown) - _channel_sums(pixels[None])) / (85 * pixels.size)


def flatten(image: Image.Image) -> Image.Image:
    """An RGB image, with any transparency laid on mid-gray."""
    if image.mode != "RGBA":
        return image
    if not image.getbbox():
        raise UnreadableImage("every pixel is transparent")
    flat = Image.new("RGB", image.size, MID_GRAY)
    flat.paste(image, mask=image)
    return flat
