"""Find clusters: afresh, or from a model whose clusters they carry on."""

from dataclasses import replace
from typing import Any

import numpy as np

from gmmcolor.arrays import Bools, Floats
from gmmcolor.em.points import Observations
from gmmcolor.errors import GmmcolorError
from gmmcolor.inputs.dataset import Dataset
from gmmcolor.kinds.base import Kind
from gmmcolor.model import Model
from gmmcolor.models.density import Candidate, Density, FitSummary, Fitted, Fitter
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.isolation import Isolation
from gmmcolor.models.layout.geometry import MOVES
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.models.segmentation.boundaries import fair_boundaries
from gmmcolor.models.segmentation.rims import whole_things
from gmmcolor.runtime.run import Run
from gmmcolor.settings import ClusterCounts, ModelOptions, changed_options, require
from gmmcolor.training.notes import note_choice, note_fit, note_wild_rows


def find_clusters(
    run: Run, dataset: Dataset, options: ModelOptions, counts: ClusterCounts, weights: Floats | None
) -> tuple[Model, Observations]:
    """The model, and the data in its coordinates."""
    kind, least = dataset.kind, counts.values[0]
    if not kind.per_pixel and least > dataset.count:
        raise GmmcolorError(f"cannot make {least} clusters from {dataset.count} {kind.things}")
    kind = kind.suited_to(options)
    data = dataset.observations(kind, weights)
    fitter = kind.fitter(data, options, kind.assumptions, run.context)
    mixture, summary = fitter.fit(counts)
    found = len(mixture.weights)
    if dataset.pooled and counts.is_auto:
        mixture, summary = _without_rims(fitter, mixture, summary)
    kind = kind.with_members(mixture, dataset.features, weights)
    isolation = learn_isolation(kind, data, options)
    model = Model(kind, mixture, *kind.describe(mixture), summary, isolation=isolation)
    model = _with_fair_boundaries(model, dataset, data, options)
    note_fit(run, model, options)
    if len(model.names) < found:
        run.note(f"chose K = {len(model.names)}; more would only set apart rims, or uneven light")
    else:
        note_choice(run, model, counts, fitter.distinct)
    note_wild_rows(run, model, dataset.count if weights is None else weights.sum())
    if advice := kind.advice(mixture):
        run.note(advice)
    return model, data


def carry_on(
    run: Run, dataset: Dataset, options: ModelOptions, start: Model, weights: Floats | None
) -> tuple[Model, Observations]:
    """Likewise, keeping the numbers and names of `start`."""
    kind = start.kind
    data = dataset.observations(kind, weights)
    fitter = kind.fitter(data, options, kind.assumptions, run.context)
    present = np.bincount(start.mixture.predict(data.rows), data.weights, len(start.names)) > 0
    for name in np.array(start.names)[~present]:
        run.note(f"nothing here belongs to {name}; it keeps its place, unchanged")
    mixture, summary = _refit(fitter, start.mixture, present, options.equal_weights)
    kind = kind.with_members(mixture, dataset.features, weights)
    _, colors = kind.describe(mixture)
    # The images of a cluster that was carried over unchanged would all look isolated.
    isolation = learn_isolation(kind, data, options) if present.all() else None
    model = replace(
        start, kind=kind, mixture=mixture, colors=colors, fit=summary, isolation=isolation
    )
    model = replace(_with_fair_boundaries(model, dataset, data, options), names=start.names)
    note_fit(run, model, options)
    return model, data


def inherit(start: Model, options: ModelOptions, counts: ClusterCounts) -> ModelOptions:
    """With the options that a starting model fixes."""
    count, mixture = len(start.names), start.mixture
    require(not start.is_classifier, "--init takes a model from fit, not a classifier")
    require(
        counts.is_auto or list(counts.values) == [count],
        f"--init keeps the model's K of {count}; leave out -k",
    )
    fixed: dict[str, Any] = {"rank": 0}
    if isinstance(mixture, LayoutMixture):
        fixed = {name: getattr(mixture.geometry, name) for name in MOVES}
        fixed["rank"] = mixture.factors.shape[1]
    for name, value in fixed.items():
        given = name in changed_options(options) and getattr(options, name) != value
        require(not given, f"--init fixes --{name}; leave it out")
    return replace(options, covariance=options.covariance or start.fit.covariance, **fixed)


def learn_isolation(kind: Kind, data: Observations, options: ModelOptions) -> Isolation | None:
    return Isolation.of(data.points, kind.resolution(options)) if kind.finds_isolated else None


def _without_rims(fitter: Fitter, mixture: Density, summary: FitSummary) -> Fitted:
    assert isinstance(mixture, Mixture)
    start = whole_things(mixture)
    k = len(start.weights)
    if k == len(mixture.weights):
        return mixture, summary
    mixture, own = fitter.refit(start)
    mixture = mixture.select(np.argsort(-mixture.weights, kind="stable"))
    selection = [replace(tried, chosen=False) for tried in summary.selection if tried.k != k]
    criterion = next((tried.criterion for tried in summary.selection if tried.k == k), own.bic)
    selection.append(
        Candidate(k, own.mean_log_likelihood, own.bic, True, own.covariance, criterion)
    )
    own = replace(own, selection=tuple(sorted(selection, key=lambda tried: tried.k)))
    return _without_rims(fitter, mixture, own)  # another cluster may have taken over the rims


def _with_fair_boundaries(
    model: Model, dataset: Dataset, data: Observations, options: ModelOptions
) -> Model:
    """Only the pixels of whole images hold the blends along edges."""
    if not dataset.pooled:
        return replace(model, boundaries=None)
    assert isinstance(model.mixture, Mixture)
    boundaries = fair_boundaries(model.mixture, data.points, options.min_sd or 0)
    if boundaries is None:
        return replace(model, boundaries=None)
    names, colors = model.kind.describe(boundaries)  # of the pixels that each cluster will get
    return replace(model, boundaries=boundaries, names=names, colors=colors)


def _refit(fitter: Fitter, start: Density, present: Bools, equal_weights: bool) -> Fitted:
    """Refit the components that are `present` in the new data; carry the others over unchanged."""
    kept, absent = np.flatnonzero(present), np.flatnonzero(~present)
    mixture, summary = fitter.refit(start.select(kept))
    if not len(absent):
        return mixture, summary
    if equal_weights:
        share = len(absent) / len(present)
    else:
        share = len(absent) / (2 * summary.n + len(absent))  # half a point each
    whole = type(mixture).join([mixture, start.select(absent)], [1 - share, share])
    return whole.select(np.argsort(np.concatenate([kept, absent]))), summary
