"""From points to a fitted mixture: pick the model family, its defaults, and K."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from gmmcolor.arrays import Array, Floats, slices
from gmmcolor.color.counts import OPAQUE, unpack
from gmmcolor.color.spaces import BLACK_TO_WHITE, from_srgb
from gmmcolor.em.points import BLOCK, Points, merge_points
from gmmcolor.models.assumptions import Assumptions, Goal
from gmmcolor.models.context import Context
from gmmcolor.models.density import Density, Fitted
from gmmcolor.models.gaussian.selection import MixtureChooser
from gmmcolor.models.isolation import Isolation
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.limits import allowed_counts
from gmmcolor.settings import (
    COVARIANCES,
    ClusterCounts,
    ModelOptions,
    Recipe,
    require,
    require_choice,
)

FLOORS = {"pixels": 2 / 255, "layout": 1 / 100, "mean": 1 / 1000}  # of black to white
SHARES_FLOOR = 1 / 1000
PHOTOS = Assumptions(Goal.CLUSTERS_OR_SLICES, choosing_size=1500)
ASSUMPTIONS = {
    "mean": PHOTOS,
    "shares": PHOTOS,
    "layout": PHOTOS,
    # Neighboring pixels repeat each other. Counted one by one, they would always pay for another
    # component; counted as this many, a color must change the picture to earn its place.
    "pixels": Assumptions(effective_size=600),
    "table": Assumptions(Goal.CLUSTERS, same_units=False, choosing_size=10_000),
}


def is_low_rank(recipe: Recipe, options: ModelOptions) -> bool:
    return recipe.kind == "layout" or options.rank > 0


def settle_options(recipe: Recipe, options: ModelOptions) -> ModelOptions:
    """Refuse settings that make no sense together, and fill in the floor."""
    require_choice("--covariance", options.covariance or "full", COVARIANCES)
    moves = options.shift or options.flip or options.rotate
    require(
        recipe.kind == "layout" or not moves, "--shift, --flip and --rotate need --features layout"
    )
    require(
        recipe.kind in ("layout", "table") or not options.rank,
        "--rank needs --features layout or a plain table: colors have too few dimensions",
    )
    if is_low_rank(recipe, options):
        require(
            options.covariance is None,
            "--covariance does not go with layout or --rank; their shape is set by --noise",
        )
    else:
        require(options.noise is None, "--noise needs --features layout or --rank")
    require(
        options.shift <= recipe.size // 2,
        f"--shift can be at most half of --size ({recipe.size // 2}), or images barely overlap",
    )
    if options.min_sd is not None or recipe.kind == "table":
        return options
    if recipe.kind == "shares":
        return replace(options, min_sd=SHARES_FLOOR)
    return replace(options, min_sd=FLOORS[recipe.kind] * BLACK_TO_WHITE[recipe.space])


def settle_counts(recipe: Recipe, options: ModelOptions, counts: ClusterCounts) -> ClusterCounts:
    """Refuse a low-rank model that is too large, before anything is read."""
    if not is_low_rank(recipe, options):
        return counts
    dimensions = 3 * recipe.size**2 or len(recipe.columns)
    geometry = Geometry(dimensions, recipe.size, options.shift, options.flip, options.rotate)
    return allowed_counts(geometry, options.rank, counts)


def color_points(table: Array, space: str) -> Points:
    """A table of distinct colors is merged and ordered already."""
    keys, columns = table["key"], np.empty((3, len(table)))
    for block in slices(len(table), BLOCK):
        columns[:, block] = from_srgb(unpack(keys[block]), space).T
    return Points(columns, table["weight"] / OPAQUE)


class Fitter(Protocol):
    """Fits mixtures of one family to one set of points."""

    distinct: int  # points

    def fit(self, counts: ClusterCounts) -> Fitted: ...
    def refit(self, start: Any) -> Fitted: ...


def make_fitter(
    recipe: Recipe,
    options: ModelOptions,
    data: Points | Array,
    assumptions: Assumptions,
    context: Context,
    weights: Floats | None = None,
) -> Fitter:
    """A fitter for ready points, or for rows (N, D) in any order."""
    if isinstance(data, Points):
        return MixtureChooser(data, options, assumptions, context)
    if is_low_rank(recipe, options):
        from gmmcolor.models.layout.fitting import LayoutFitter

        return LayoutFitter(data, weights, recipe.size, options, assumptions.scale, context)
    return MixtureChooser(merge_points(data, weights), options, assumptions, context)


def learn_isolation(
    recipe: Recipe, options: ModelOptions, data: Points | Array, weights: Floats | None = None
) -> Isolation | None:
    """For a point per photo. A table's columns have no common unit to measure distances in."""
    if recipe.kind not in ("mean", "shares") or isinstance(data, Points):
        return None
    return Isolation.of(merge_points(data, weights), options.min_sd or 0)


def fit_from(fitter: Fitter, start: Density, present: Array, equal_weights: bool) -> Fitted:
    """Refit the components that are `present` in the new data; carry the others over unchanged."""
    kept, absent = np.flatnonzero(present), np.flatnonzero(~present)
    mixture, summary = fitter.refit(start.select(kept))
    if not len(absent):
        return mixture, summary
    share = len(absent) / (2 * summary.n + len(absent))  # half a point each
    share = len(absent) / len(present) if equal_weights else share
    whole = type(mixture).join([mixture, start.select(absent)], [1 - share, share])
    return whole.select(np.argsort(np.concatenate([kept, absent]))), summary
