"""How each family of mixtures, and the record of a fit, are kept in a model file."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.files.model_file import LARGEST_NUMBER, StoredModel, Vector, check
from gmmcolor.models.density import Density, FitSummary
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.isolation import Isolation
from gmmcolor.models.layout.geometry import MOVES, Geometry
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.settings import MAX_COLUMNS, MAX_COMPONENTS, MAX_K, MAX_ZOOM

_STORED_NAMES = {"sketch_trace": "rehearsal"}


class _Moves(msgspec.Struct):
    shift: int = 0
    flip: bool = False
    rotate: bool = False
    angle: float = 0.0
    zoom: float = 1.0


def mixture_sections(mixture: Density) -> dict[str, Any]:
    if isinstance(mixture, Mixture):
        return gaussian_sections(mixture)
    assert isinstance(mixture, LayoutMixture)
    moves = {name: getattr(mixture.geometry, name) for name in MOVES}
    if not mixture.geometry.warps:
        del moves["angle"], moves["zoom"]
    low_rank = {
        **moves,
        "factors": mixture.factors,
        "variances": mixture.variances,
        "outlier_below": mixture.outlier_below,
    }
    return {"weights": mixture.weights, "means": mixture.means, "low_rank": low_rank}


def gaussian_sections(mixture: Mixture) -> dict[str, Any]:
    return {"weights": mixture.weights, "means": mixture.means, "covariances": mixture.covariances}


def read_gaussian(stored: StoredModel, dimensions: int) -> Mixture:
    check(1 <= dimensions <= MAX_COLUMNS, f"it needs 1 to {MAX_COLUMNS} dimensions")
    weights = _read_weights(stored)
    means = stored.array("means", len(weights), dimensions)
    covariances = stored.array("covariances", len(weights), dimensions, dimensions)
    variances = covariances.diagonal(axis1=1, axis2=2)
    check(variances.min() > 1 / LARGEST_NUMBER, "a covariance is not positive definite")
    correlations = covariances / np.sqrt(variances[:, :, None] * variances[:, None, :])
    check(np.allclose(correlations, correlations.mT), "a covariance is not symmetric")
    check(np.linalg.eigvalsh(correlations).min() > 1e-15, "a covariance is not positive definite")
    return Mixture(weights, means, covariances)


def read_low_rank(stored: StoredModel, dimensions: int, side: int) -> LayoutMixture:
    """`side` is that of a thumbnail, or 0 for a table's rows."""
    moves, own = stored.get("low_rank", _Moves), stored.part("low_rank")
    check(0 <= moves.shift <= side // 2, "shift is out of range")
    check(0 <= moves.angle <= 180 and 1 <= moves.zoom <= MAX_ZOOM, "angle or zoom is out of range")
    geometry = Geometry.of(dimensions, side, moves)
    turns = moves.flip or moves.rotate or geometry.warps
    check(side or not turns, "a table cannot flip, rotate or zoom")
    weights = _read_weights(stored)
    count, length = len(weights), geometry.canvas_length
    rank = max(map(len, own.get("factors", list[list[msgspec.Raw]])), default=0)
    check(rank <= MAX_K, f"its rank is over {MAX_K}")
    means, variances = stored.array("means", count, length), own.array("variances", count, length)
    check(variances.min() > 1 / LARGEST_NUMBER, "variances must be positive")
    factors = own.array("factors", count, rank, length) if rank else np.empty((count, 0, length))
    outlier_below = own.array("outlier_below", count)
    mixture = LayoutMixture(weights, means, factors, variances, outlier_below, geometry)
    if not geometry.warps:
        return mixture
    from gmmcolor.models.layout.warped import WarpedMixture

    return WarpedMixture.like(mixture)


def read_angle(stored: StoredModel) -> float:
    return stored.get("low_rank", _Moves).angle


def read_isolation(stored: StoredModel, dimensions: int) -> Isolation:
    count = len(stored.get("counts", Vector))
    check(count <= MAX_COMPONENTS, f"isolation has more than {MAX_COMPONENTS} cells")
    centers, counts = stored.array("centers", count, dimensions), stored.array("counts", count)
    return Isolation(
        centers, counts, float(stored.array("neighbors")), float(stored.array("radius"))
    )


def summary_section(summary: FitSummary) -> dict[str, Any]:
    return {_STORED_NAMES.get(name, name): value for name, value in vars(summary).items()}


def read_summary(stored: StoredModel) -> FitSummary:
    summary, own = stored.get("fit", FitSummary), stored.part("fit")
    if "rehearsal" in own:
        summary = replace(summary, sketch_trace=tuple(own.get("rehearsal", Vector)))
    if stored.version > 1:
        return summary
    # Format 1 chose K by the lowest BIC, and so did not say which it chose.
    best = min(summary.selection, key=lambda candidate: candidate.bic, default=None)
    selection = (replace(c, chosen=c is best, criterion=c.bic) for c in summary.selection)
    return replace(summary, selection=tuple(selection))


def _read_weights(stored: StoredModel) -> Floats:
    count = len(stored.get("weights", Vector))
    check(1 <= count <= MAX_COMPONENTS, f"it needs 1 to {MAX_COMPONENTS} components")
    weights = stored.array("weights", count)
    check(weights.min() > 0 and abs(weights.sum() - 1) < 1e-3, "weights must be > 0, sum 1")
    return weights
