"""A fitted model as tables."""

from dataclasses import astuple, fields

import numpy as np

from gmmcolor.files.table import Column, Table
from gmmcolor.model import Model
from gmmcolor.models.density import Candidate
from gmmcolor.models.gaussian.mixture import Mixture


def cluster_table(model: Model, assignments: Table | None = None) -> Table:
    """Of the inputs, `count` is how many a cluster wins, and `share` its mean share of pixels."""
    columns: dict[str, Column] = {
        "cluster": np.arange(len(model.names)),
        "name": list(model.names),
        "color": list(model.colors),
        "weight": model.weights,
    }
    if assignments is not None:
        columns["count"] = np.bincount(assignments["cluster"], minlength=len(model.names))
        if "share_0" in assignments.columns:
            columns["share"] = np.array(
                [assignments[f"share_{k}"].mean() for k in columns["cluster"]]
            )
    return Table(columns | model.kind.cluster_columns(model.mixture, model.classes))


def component_table(model: Model) -> Table:
    mixture, axes = model.mixture, model.kind.axes
    last = model.kind.cluster_columns(mixture, model.classes)
    columns = {name: own for name, own in cluster_table(model).columns.items() if name not in last}
    columns |= {f"mean_{axis}": mixture.means[:, index] for index, axis in enumerate(axes)}
    if isinstance(mixture, Mixture):
        for row, column in zip(*np.triu_indices(len(axes)), strict=True):
            columns[f"cov_{axes[row]}_{axes[column]}"] = mixture.covariances[:, row, column]
    return Table(columns | last)


def selection_table(model: Model) -> Table | None:
    rows = list(map(astuple, model.fit.selection))
    return Table.of_rows((field.name for field in fields(Candidate)), rows) if rows else None
