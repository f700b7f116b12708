"""A fitted model as tables and notes."""

from dataclasses import astuple, fields

import numpy as np

from gmmcolor.color.spaces import CHANNELS, to_hex
from gmmcolor.files.table import Column, Table
from gmmcolor.models.density import Candidate
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.model import Model
from gmmcolor.models.naming import main_colors
from gmmcolor.settings import DEFAULT_PRIOR, ClusterCounts
from gmmcolor.workflows.run import Run


def axis_names(model: Model) -> tuple[str, ...]:
    if model.vocabulary:
        return tuple(f"pc{index + 1}" for index in range(len(model.vocabulary.axes)))
    return model.recipe.columns or CHANNELS[model.recipe.space]


def cluster_table(model: Model, assignments: Table | None = None) -> Table:
    """`count` is how many of the inputs each cluster wins."""
    columns: dict[str, Column] = {
        "cluster": np.arange(len(model.names)),
        "name": list(model.names),
        "color": list(model.colors),
        "weight": model.weights,
    }
    if assignments is not None:
        columns["count"] = np.bincount(assignments["cluster"], minlength=len(model.names))
    if model.vocabulary:
        blends = main_colors(model.recipe, model.vocabulary, model.mixture, model.classes)
        columns["main_colors"] = [" ".join(to_hex(rgb) for rgb, _ in blend) for blend in blends]
    return Table(columns)


def component_table(model: Model) -> Table:
    """Thumbnails' thousands of parameters are left to the model file."""
    columns = dict(cluster_table(model).columns)
    last = {name: columns.pop(name) for name in ["main_colors"] if name in columns}
    mixture, axes = model.mixture, axis_names(model)
    if model.recipe.kind != "layout":
        columns |= {f"mean_{axis}": mixture.means[:, index] for index, axis in enumerate(axes)}
    if isinstance(mixture, Mixture):
        for row, column in zip(*np.triu_indices(len(axes)), strict=True):
            columns[f"cov_{axes[row]}_{axes[column]}"] = mixture.covariances[:, row, column]
    return Table(columns | last)


def selection_table(model: Model) -> Table | None:
    rows = list(map(astuple, model.fit.selection))
    return Table.of_rows((field.name for field in fields(Candidate)), rows) if rows else None


def note_fit(
    run: Run, model: Model, counts: ClusterCounts | None = None, distinct: int = 0
) -> None:
    """Tell what a user should know about how the fit went."""
    summary, k = model.fit, len(model.names)
    if not summary.converged:
        run.note(f"EM had not converged after {summary.iterations} iterations; raise --max-iter")
    if summary.prior < run.options.get("prior", DEFAULT_PRIOR):
        run.note(f"used --prior {summary.prior:g}, since the default would leave a cluster empty")
    if counts is None:
        return
    least, most = counts.values[0], counts.values[-1]
    if k < least:
        things = "points" if model.recipe.kind == "table" else "colors"
        why = "the others would have been empty"
        if distinct == k:
            why = f"there are only {distinct} distinct {things}"
        run.note(f"returning fewer clusters than asked for, {k} instead of {least}: {why}")
    if len(summary.selection) > 1:
        run.note(_choice(model))
        if k == most < distinct or k == least > 1:
            side = "more" if k == most else "fewer"
            run.note(f"K = {k} is at the end of the range tried; {side} may fit better (see -k)")


def _choice(model: Model) -> str:
    chosen = next(candidate for candidate in model.fit.selection if candidate.chosen)
    others = [candidate for candidate in model.fit.selection if not candidate.chosen]
    rival = min(others, key=lambda candidate: candidate.criterion)
    text = f"chose K = {len(model.names)}"
    if model.recipe.kind == "table" and chosen.covariance:
        text += f" with {chosen.covariance} covariance"
    gap = rival.criterion - chosen.criterion
    if gap < 0:
        return f"{text}; K = {rival.k} has a lower BIC, but cuts a cluster into pieces"
    return f"{text}; the runner-up is K = {rival.k}, with a BIC {gap:,.1f} higher"
