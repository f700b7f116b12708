"""All the inputs' features at once, for the jobs that need them twice: `fit` and `report`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gmmcolor.arrays import Floats
from gmmcolor.color.counts import Tally
from gmmcolor.em.points import Observations
from gmmcolor.files.table import join_columns
from gmmcolor.inputs.reading import Inputs
from gmmcolor.kinds.base import Features, Kind
from gmmcolor.models.color_points import color_points
from gmmcolor.runtime.batches import Batch, join_features
from gmmcolor.runtime.pipeline import Images
from gmmcolor.runtime.run import Run
from gmmcolor.settings import require

KEPT_BYTES = 200 << 20  # of per-image color tables; past this, images are decoded again


@dataclass(frozen=True)
class Dataset:
    kind: Kind
    parts: list[Images | Batch]
    count: int  # of inputs
    features: Features  # one for each input; or, if `pooled`, the table of all their colors
    labels: list[str | None]  # each input's class, if it has one
    pooled: bool = False

    def observations(self, kind: Kind, weights: Floats | None = None) -> Observations:
        """The data in a model's coordinates: a row for each input, or for each distinct color."""
        if self.pooled:
            return Observations.of(color_points(self.features, kind.recipe.space))
        return Observations(kind.points(self.features), weights)

    def checked_weights(self, weights: ArrayLike | None) -> Floats | None:
        if weights is None:
            return None
        require(not self.pooled, "weights go with rows or per-image features, not with pixels")
        require(np.asarray(weights).dtype.kind in "fiub", "weights must be an array of numbers")
        values = np.asarray(weights, np.float64)
        require(values.shape == (self.count,), f"weights must have the shape ({self.count},)")
        usable = np.isfinite(values).all() and values.min() >= 0 and values.max() > 0
        require(usable, "weights must be finite, not negative, and not all zero")
        return values


def collect(run: Run, inputs: Inputs) -> Dataset:
    dataset = _collect_colors(run, inputs) if inputs.has_color_tables else _collect_rows(inputs)
    if dataset is None or not dataset.count:
        raise run.nothing_read()
    return dataset


def _collect_rows(inputs: Inputs) -> Dataset | None:
    names, parts, labels = [], [], list[str | None]()
    for batch in inputs.batches():  # not kept whole, since their sources take room
        names.append(batch.names)
        parts.append(batch.features)
        labels += batch.labels or [None] * len(batch.names)
    if not parts:
        return None
    whole = Batch(join_columns(names), join_features(parts), from_table=inputs.has_tables)
    return Dataset(inputs.kind, [whole], len(whole.names), whole.features, labels)


def _collect_colors(run: Run, inputs: Inputs) -> Dataset:
    parts: list[Images | Batch] = []
    tally, count, size = Tally(), 0, 0
    labels: list[str | None] = []
    again = None  # the sources of the last part, if that is to be decoded again
    for batch in inputs.batches(merges=run.is_remote):
        count += len(batch.names)
        labels += batch.labels or [None] * len(batch.names)
        for table in batch.features:
            tally.add(table)
            size += table.nbytes
        if batch.sources is None or (size <= KEPT_BYTES and not run.is_remote):
            parts.append(batch)
            again = None
        elif again is None:
            again = list(batch.sources)
            parts.append(Images([again]))
        else:
            again += batch.sources
    return Dataset(inputs.kind, parts, count, tally.total(), labels, pooled=True)
