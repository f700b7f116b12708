"""Let an image be decoded only if it is within the limit, and when there is memory for it."""

from PIL import Image

from gmmcolor.errors import ImageTooLarge, UnreadableImage
from gmmcolor.parallel import Budget, usable_memory

BYTES_PER_PIXEL = 12  # covers `--ignore border`, and labeling by surroundings, on 8-bit color
MOST_BYTES = 220_000_000 * BYTES_PER_PIXEL  # a phone's largest photo, or 18 ordinary ones
LARGE_PIXELS = 40_000_000

# The other half is left for the program, its results and the fit.
_IMAGES_IN_MEMORY = Budget(min(MOST_BYTES, usable_memory() // 2))


class Admission:
    """Decoders call it with the size in a file's header, before they read any more.

    The image holds its share of the process's memory until the `with` block ends.
    """

    def __init__(self, max_pixels: int) -> None:
        self._max_pixels = max_pixels
        self.bytes_needed = self._claimed = 0

    def __enter__(self) -> "Admission":
        return self

    def __exit__(self, *_: object) -> None:
        if self._claimed:
            _IMAGES_IN_MEMORY.release(self._claimed)

    def __call__(self, width: int, height: int, decoder_bytes: int = 0) -> None:
        """`decoder_bytes` is what a deep or hungry format needs for each pixel, besides."""
        pixels = width * height
        if width <= 0 or height <= 0:
            raise UnreadableImage("the image has no pixels")
        if pixels > self._max_pixels:
            raise ImageTooLarge(
                f"{width} x {height} is more than {self._max_pixels:,} pixels; see --max-pixels"
            )
        if pixels > LARGE_PIXELS:
            # Blocks this large go back to the system when freed; smaller ones would stay
            # with each thread that has ever held a large image.
            Image.core.set_block_size(64 << 20)  # type: ignore[attr-defined]
        if not self.bytes_needed:  # a decoder may check the size again, once it knows better
            self.bytes_needed = pixels * (BYTES_PER_PIXEL + decoder_bytes)
            self._claimed = _IMAGES_IN_MEMORY.claim(self.bytes_needed)
