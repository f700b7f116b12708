"""Every question that depends on the kind of features, in the order in which a fit asks them.

The answers given here suit a kind that makes one point of each image, and fits Gaussians to
them. Such a kind need only fill in `dtype`, `extract`, `axes` and `points`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints
from gmmcolor.color.names import marker_colors
from gmmcolor.color.spaces import BLACK_TO_WHITE
from gmmcolor.em.points import Observations
from gmmcolor.files.mixture_format import read_gaussian
from gmmcolor.files.model_file import StoredModel
from gmmcolor.files.table import Column
from gmmcolor.images.picture import Picture
from gmmcolor.models.assumptions import Assumptions, Goal
from gmmcolor.models.context import Context
from gmmcolor.models.density import Density, Fitter, Scores
from gmmcolor.models.gaussian.selection import MixtureChooser
from gmmcolor.settings import (
    COVARIANCES,
    ClusterCounts,
    ModelOptions,
    Recipe,
    changed_options,
    require,
    require_choice,
)

# One entry for each input: a row, a record, or, in an array of objects, a table of colors.
Features = Array
NamesAndColors = tuple[tuple[str, ...], tuple[str, ...]]

NO_MOVES = "--shift, --flip and --rotate need --features layout"


@dataclass(frozen=True, eq=False)
class Kind:
    recipe: Recipe

    description: ClassVar[str] = "Each image is a point"  # for the report
    things: ClassVar[str] = "images"  # what its inputs are called
    default_space: ClassVar[str] = "rgb"
    default_size: ClassVar[int] = 0
    default_focus: ClassVar[str] = ""
    # The options that it does not take, each with what to tell a user who gives it.
    refusals: ClassVar[Mapping[str, str]] = {
        "size": "--size needs --features layout",
        "focus": "--whole-frame needs --features shares",
        **dict.fromkeys(("shift", "flip", "rotate"), NO_MOVES),
        **dict.fromkeys(("angle", "zoom"), "--angle and --zoom need --features layout"),
        "rank": "--rank needs --features layout or a plain table: colors have too few dimensions",
        "noise": "--noise needs --features layout or --rank",
    }
    reads_images: ClassVar[bool] = True
    reads_tables: ClassVar[bool] = False  # of colors, if it reads images too
    is_cached: ClassVar[bool] = True  # its features are small beside their image
    prefers_array: ClassVar[bool] = False  # `extract` is quicker on a picture that is an array
    is_tabular: ClassVar[bool] = False  # its features fit in the cells of a table
    per_pixel: ClassVar[bool] = False  # each pixel is a point, and gets a label
    has_canvases: ClassVar[bool] = False  # each component is a picture
    finds_isolated: ClassVar[bool] = True  # distances between its points tell junk from photos
    min_sd: ClassVar[float] = 1 / 1000  # of the range from black to white
    assumptions: ClassVar[Assumptions] = Assumptions(Goal.CLUSTERS_OR_SLICES, choosing_size=1500)

    def __post_init__(self) -> None:
        self._refuse(changed_options(self.recipe))

    # From an image to its features, which depend on no other image.

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of what `extract` returns."""
        raise NotImplementedError

    def extract(self, picture: Picture) -> Array:
        raise NotImplementedError

    def stack(self, extracted: Sequence[Array]) -> Features:
        """The features of several images, or of none."""
        return np.array(extracted, self.dtype).reshape(len(extracted), len(self.axes))

    def check_features(self, features: Features) -> None:
        """Raise ValueError if these, from a file, cannot be this kind's."""
        if features.dtype != self.dtype or features.shape[1:] != self.stack([]).shape[1:]:
            raise ValueError(f"values of type {features.dtype} and shape {features.shape}")

    def feature_columns(self, features: Features) -> dict[str, Column]:
        return {"features": list(features)}

    # From features to points.

    def suited_to(self, options: ModelOptions) -> Self:
        """With whatever `points` needs to know of the model that will be fitted."""
        return self

    @property
    def axes(self) -> tuple[str, ...]:
        """The names of a point's coordinates."""
        raise NotImplementedError

    def points(self, features: Features) -> Array:
        """Rows (N, D) in the model's coordinates."""
        raise NotImplementedError

    # From points to a mixture.

    def settle(
        self, options: ModelOptions, counts: ClusterCounts
    ) -> tuple[ModelOptions, ClusterCounts]:
        """Refuse what makes no sense, before anything is read, and fill in the floor."""
        require_choice("--covariance", options.covariance or "full", COVARIANCES)
        self._refuse(changed_options(options))
        if options.min_sd is None:
            options = replace(options, min_sd=self.default_min_sd)
        return options, counts

    @property
    def default_min_sd(self) -> float | None:
        return self.min_sd * BLACK_TO_WHITE[self.recipe.space]

    def resolution(self, options: ModelOptions) -> float:
        """Points nearer than this are as good as the same."""
        return options.min_sd or 0

    def classifier_min_sd(self, features: Features) -> float | None:
        """A higher floor for `train`, if these examples call for one."""
        return None

    def fitter(
        self, data: Observations, options: ModelOptions, assumptions: Assumptions, context: Context
    ) -> Fitter:
        return MixtureChooser(data.points, options, assumptions, context)

    # From a mixture to what users see.

    def with_members(self, mixture: Density, features: Features, weights: Floats | None) -> Self:
        """With whatever `describe` needs to know of the inputs that the mixture was fitted to."""
        return self

    def advice(self, mixture: Density) -> str | None:
        """What to tell a user whom another kind would serve better."""
        return None

    def describe(self, mixture: Density, owners: Ints | None = None) -> NamesAndColors:
        """Each cluster's own name and hex color. `owners` gives each component's class."""
        count = len(mixture.weights) if owners is None else len(np.unique(owners))
        return tuple(f"cluster {index}" for index in range(count)), tuple(marker_colors(count))

    def cluster_columns(self, mixture: Density, owners: Ints | None) -> dict[str, Column]:
        """What it adds to the table of clusters."""
        return {}

    def assignment_columns(self, features: Features, scores: Scores) -> dict[str, Column]:
        """What it adds to the rows of `assign`."""
        return {}

    def point_colors(self, points: Floats) -> Floats | None:
        """sRGB (N, 3), for plots; or None, if points have no color of their own."""
        return None

    # The model file.

    def stored(self) -> dict[str, Any]:
        """The keys that hold what it learned."""
        return {}

    def restored(self, stored: StoredModel) -> Self:
        return self

    def read_mixture(self, stored: StoredModel) -> Density:
        return read_gaussian(stored, len(self.axes))

    def _refuse(self, given: set[str]) -> None:
        for option, reason in self.refusals.items():
            require(option not in given, reason)


def cluster_means(means: Floats, weights: Floats, owners: Ints | None) -> Floats:
    """A row for each cluster, from a row for each component."""
    if owners is None:
        return means
    members = (owners == np.unique(owners)[:, None]) * weights
    return members @ means / members.sum(axis=1, keepdims=True)
