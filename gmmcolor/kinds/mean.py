"""An image's mean color."""

from typing import Any

import numpy as np

from gmmcolor.arrays import Array
from gmmcolor.color.names import are_grayish
from gmmcolor.files.table import Column
from gmmcolor.images.picture import Picture
from gmmcolor.kinds.base import Features
from gmmcolor.kinds.colors import ColorPoints
from gmmcolor.models.density import Density

NEARLY_ALL = 0.7  # of the images


class Mean(ColorPoints):
    description = "Each image counts as its mean color"
    prefers_array = True
    is_tabular = True

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("<f8")

    def extract(self, picture: Picture) -> Array:
        return picture.mean_color()

    def check_features(self, features: Features) -> None:
        super().check_features(features)
        if not ((features >= 0) & (features <= 1)).all():
            raise ValueError("mean colors that are not sRGB")

    def advice(self, mixture: Density) -> str | None:
        if len(mixture.weights) == 1:
            return None
        if mixture.weights[are_grayish(self.point_colors(mixture.means))].sum() < NEARLY_ALL:
            return None
        return (
            "these clusters are nearly all grayish, as the means of whole photos tend to be; "
            "--features shares groups photos by the colors of their subjects"
        )

    def feature_columns(self, features: Features) -> dict[str, Column]:
        return dict(zip("rgb", features.T, strict=True))
