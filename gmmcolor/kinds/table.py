"""Rows of plain numbers, whose columns may be in unlike units."""

from collections.abc import Mapping
from typing import ClassVar

from gmmcolor.arrays import Array
from gmmcolor.em.points import Observations
from gmmcolor.files.mixture_format import read_low_rank
from gmmcolor.files.model_file import StoredModel
from gmmcolor.kinds.base import Features, Kind
from gmmcolor.kinds.layout import NO_COVARIANCE, NO_SPACE
from gmmcolor.models.assumptions import Assumptions, Goal
from gmmcolor.models.context import Context
from gmmcolor.models.density import Density, Fitter
from gmmcolor.models.gaussian.selection import MixtureChooser
from gmmcolor.models.gaussian.wild_values import TableFitter
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.limits import allowed_counts
from gmmcolor.settings import ClusterCounts, ModelOptions, require


class PlainTable(Kind):
    description = "Each row is a point"
    things = "rows"
    refusals: ClassVar[Mapping[str, str]] = {
        "space": NO_SPACE,
        **{option: Kind.refusals[option] for option in ("size", "shift", "flip", "rotate")},
        **{option: Kind.refusals[option] for option in ("angle", "zoom")},
    }
    reads_images = False
    reads_tables = True
    finds_isolated = False  # its columns have no common unit to measure distances in
    assumptions = Assumptions(Goal.CLUSTERS, same_units=False, choosing_size=10_000)

    @property
    def axes(self) -> tuple[str, ...]:
        return self.recipe.columns

    def points(self, features: Features) -> Array:
        return features

    def settle(
        self, options: ModelOptions, counts: ClusterCounts
    ) -> tuple[ModelOptions, ClusterCounts]:
        options, counts = super().settle(options, counts)
        if not options.rank:
            require(options.noise is None, Kind.refusals["noise"])
            return options, counts
        require(options.covariance is None, NO_COVARIANCE)
        return options, allowed_counts(Geometry(len(self.axes)), options.rank, counts)

    @property
    def default_min_sd(self) -> None:
        """Each column gets its own, from its values."""

    def fitter(
        self, data: Observations, options: ModelOptions, assumptions: Assumptions, context: Context
    ) -> Fitter:
        if not options.rank:
            family = TableFitter if assumptions.goal is Goal.CLUSTERS else MixtureChooser
            return family(data.points, options, assumptions, context)
        from gmmcolor.models.layout.fitting import LayoutFitter

        return LayoutFitter(data.rows, data.weights, 0, options, assumptions.scale, context)

    def read_mixture(self, stored: StoredModel) -> Density:
        if "low_rank" in stored:
            return read_low_rank(stored, len(self.axes), side=0)
        return super().read_mixture(stored)
