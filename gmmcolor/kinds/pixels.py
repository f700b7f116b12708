"""Every pixel. An image's features are its distinct colors; `points` takes rows of sRGB."""

from collections.abc import Mapping
from typing import ClassVar

from gmmcolor.arrays import Array
from gmmcolor.images.picture import Picture
from gmmcolor.kinds.base import Kind
from gmmcolor.kinds.colors import ColorPoints, ColorTables
from gmmcolor.models.assumptions import Assumptions


class Pixels(ColorPoints, ColorTables):
    description = "Every pixel counts"
    refusals: ClassVar[Mapping[str, str]] = {
        "fast": "--fast is for per-image features; --features pixels uses every pixel",
        **Kind.refusals,
    }
    is_cached = False
    per_pixel = True
    finds_isolated = False
    min_sd = 2 / 255  # a clipped backdrop would otherwise collapse to a spike
    # Neighboring pixels repeat each other. Counted one by one, they would always pay for another
    # component; counted as this many, a color must change the picture to earn its place.
    assumptions = Assumptions(effective_size=600)

    def extract(self, picture: Picture) -> Array:
        return picture.count_colors()
