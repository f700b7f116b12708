"""An image's thumbnail, which may be shifted, mirrored, turned or enlarged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array, Ints
from gmmcolor.color.spaces import to_srgb
from gmmcolor.em.points import Observations, Points
from gmmcolor.files.mixture_format import read_angle, read_low_rank
from gmmcolor.files.model_file import StoredModel
from gmmcolor.files.table import Column
from gmmcolor.images.picture import Picture, flatten
from gmmcolor.kinds.base import Features, Kind, NamesAndColors, cluster_means
from gmmcolor.kinds.colors import named_colors
from gmmcolor.models.assumptions import Assumptions
from gmmcolor.models.context import Context
from gmmcolor.models.density import Density, Fitter, Scores
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.limits import allowed_counts
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.settings import ClusterCounts, ModelOptions, require

MAX_SIZE = 256
CLASSIFIER_FLOOR = 0.55  # of the standard deviation of all pixel values; tuned on USPS digits
NO_COVARIANCE = "--covariance does not go with layout or --rank; their shape is set by --noise"
NO_SPACE = "--space needs colors: it does not go with layout features or a plain table"


@dataclass(frozen=True, eq=False)
class Layout(Kind):
    # A thumbnail is squashed, and would not turn as its image does. Its middle square does.
    takes_squares: bool = False

    description = "Each image counts as its thumbnail"
    default_size = 32
    refusals: ClassVar[Mapping[str, str]] = {
        "space": NO_SPACE,
        "ignore": "--ignore does not go with layout, which needs every position",
        "covariance": NO_COVARIANCE,
    }
    is_cached = False
    has_canvases = True
    finds_isolated = False
    min_sd = 1 / 100  # for pixels that never change

    def __post_init__(self) -> None:
        super().__post_init__()
        require(2 <= self.recipe.size <= MAX_SIZE, f"--size must be from 2 to {MAX_SIZE}")

    @property
    def dtype(self) -> np.dtype[Any]:
        side = self.recipe.size
        return np.dtype([("size", "<u4", 2), ("pixels", "u1", (side, side, 3))])

    def extract(self, picture: Picture) -> Array:
        thumbnail = flatten(picture.resized(self.recipe.size, self.recipe.size))
        return np.array([(picture.full_size, np.asarray(thumbnail))], self.dtype)

    def stack(self, extracted: Sequence[Array]) -> Features:
        return np.concatenate([np.empty(0, self.dtype), *extracted])

    def feature_columns(self, features: Features) -> dict[str, Column]:
        return {"features": list(features["pixels"])}

    @property
    def axes(self) -> tuple[str, ...]:
        return ()  # thousands of values are left to the model file

    def points(self, features: Features) -> Array:
        """They stay bytes, an eighth of the memory."""
        pixels = features["pixels"]
        if self.takes_squares:
            pixels = pixels.copy()
            for own, size in zip(pixels, features["size"], strict=True):
                own[:] = _middle_square(own, size)
        return pixels.reshape(len(features), -1)

    def suited_to(self, options: ModelOptions) -> Self:
        return replace(self, takes_squares=options.angle > 0)

    def restored(self, stored: StoredModel) -> Self:
        return replace(self, takes_squares=read_angle(stored) > 0)

    def settle(
        self, options: ModelOptions, counts: ClusterCounts
    ) -> tuple[ModelOptions, ClusterCounts]:
        side = self.recipe.size
        require(
            options.shift <= side // 2,
            f"--shift can be at most half of --size ({side // 2}), or images barely overlap",
        )
        geometry = Geometry.of(3 * side**2, side, options)
        return super().settle(options, allowed_counts(geometry, options.rank, counts))

    def classifier_min_sd(self, features: Features) -> float:
        """From the images' own contrast.

        With a lower one, classes compete on how sure they are of a blank margin, not on shape.
        """
        counts = sum(np.bincount(own.ravel(), minlength=256) for own in features["pixels"])
        levels = Points(np.arange(256)[None] / 255, np.asarray(counts, np.float64))
        return round(CLASSIFIER_FLOOR * float(levels.sd[0]), 3)

    def fitter(
        self, data: Observations, options: ModelOptions, assumptions: Assumptions, context: Context
    ) -> Fitter:
        from gmmcolor.models.layout.fitting import LayoutFitter

        return LayoutFitter(data.rows, data.weights, self.recipe.size, options, None, context)

    def describe(self, mixture: Density, owners: Ints | None = None) -> NamesAndColors:
        assert isinstance(mixture, LayoutMixture)
        colors = mixture.geometry.crop(mixture.means).mean(axis=(1, 2))
        return named_colors(to_srgb(cluster_means(colors, mixture.weights, owners), "rgb"))

    def assignment_columns(self, features: Features, scores: Scores) -> dict[str, Column]:
        assert scores.poses is not None
        sizes = features["size"]
        if self.takes_squares:
            sizes = sizes.min(axis=1, keepdims=True)
        dx, dy = (scores.shifts * sizes / self.recipe.size).T
        columns = {"dx": dx, "dy": dy, "flipped": scores.poses >= 4, "turns": scores.poses % 4}
        if scores.motions is not None:
            columns |= {"angle": scores.motions.angle + 0.0, "scale": scores.motions.scale}
        return columns

    def read_mixture(self, stored: StoredModel) -> Density:
        return read_low_rank(stored, 3 * self.recipe.size**2, self.recipe.size)


def _middle_square(thumbnail: Array, size: Array) -> Array:
    """From the thumbnail of an image with this width and height."""
    side = len(thumbnail)
    left, top = side * (1 - size.min() / size) / 2
    box = (left, top, side - left, side - top)
    return np.asarray(
        Image.fromarray(thumbnail).resize((side, side), Image.Resampling.BICUBIC, box)
    )
