"""All the inputs' features at once, for the jobs that need them twice: `fit` and `report`."""

from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Array
from gmmcolor.color.counts import Tally
from gmmcolor.em.points import Points
from gmmcolor.files.table import Table, join_columns
from gmmcolor.models.learning import color_points
from gmmcolor.models.model import Features, Model, to_points
from gmmcolor.models.shares import Vocabulary
from gmmcolor.settings import Recipe
from gmmcolor.workflows.batches import Batch, join_features
from gmmcolor.workflows.inputs import Inputs
from gmmcolor.workflows.pipeline import Images
from gmmcolor.workflows.rows import assignments, batch_rows, deliver
from gmmcolor.workflows.run import Run

KEPT_BYTES = 200 << 20  # of per-image color tables; past this, images are decoded again


@dataclass(frozen=True)
class Dataset:
    parts: list[Images | Batch]
    count: int  # of inputs
    features: Features | None = None  # one for each input
    colors: Array | None = None  # or, for pixels of images, the table of all their colors

    def points(self, recipe: Recipe, vocabulary: Vocabulary | None) -> Points | Array:
        """The data in a model's coordinates: distinct colors, or a row for each input."""
        if self.colors is not None:
            return color_points(self.colors, recipe.space)
        assert self.features is not None
        return to_points(recipe, vocabulary, self.features)

    def assign(self, run: Run, model: Model, data: Points | Array) -> Table:
        """Every input's row. `data` is what `points` gave for this model."""
        whole = self.parts[0]
        if isinstance(data, np.ndarray) and isinstance(whole, Batch):
            return batch_rows(model, whole, data)
        if self.colors is not None:
            model.label_colors(self.colors["key"])  # in one go, instead of image by image
        return deliver(run, assignments(run, model, self.parts))


def collect(run: Run, inputs: Inputs, recipe: Recipe) -> Dataset:
    if recipe.kind == "pixels" and not inputs.stored.has_tables:
        dataset = _collect_colors(run, inputs, recipe)
    else:
        pairs = [(batch.names, batch.features) for batch in inputs.batches(recipe)]
        if not pairs:
            raise run.nothing_read()
        whole = Batch(join_columns([n for n, _ in pairs]), join_features([f for _, f in pairs]))
        dataset = Dataset([whole], len(whole.names), features=whole.features)
    if not dataset.count:
        raise run.nothing_read()
    return dataset


def _collect_colors(run: Run, inputs: Inputs, recipe: Recipe) -> Dataset:
    parts: list[Images | Batch] = []
    tally, count, size = Tally(), 0, 0
    again = None  # the sources of the last part, if that is to be decoded again
    for batch in inputs.batches(recipe, merges=run.is_remote):
        count += len(batch.names)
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
    return Dataset(parts, count, colors=tally.total())
