"""The rows of `assign`: what a model says about each input."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints, slices
from gmmcolor.em.moments import best_rows
from gmmcolor.em.points import Observations
from gmmcolor.files.table import Column, Table, numbered_columns
from gmmcolor.files.table_writing import table_format, write_tables
from gmmcolor.images.picture import Picture
from gmmcolor.images.source import Source
from gmmcolor.inputs.dataset import Dataset
from gmmcolor.model import Model
from gmmcolor.models.density import Scores
from gmmcolor.results.labeling import looks_at_whole_images, picture_shares
from gmmcolor.runtime.batches import Batch, image_batches
from gmmcolor.runtime.pipeline import Images, each_image
from gmmcolor.runtime.run import Run
from gmmcolor.runtime.task import ImageTask
from gmmcolor.settings import PathName

KEYS_AT_ONCE = 1 << 18

OnRows = Callable[[Table], None]


def assignments(run: Run, model: Model, parts: Iterable[Images | Batch]) -> Iterator[Table]:
    for part in parts:
        if isinstance(part, Batch) and part.sources and looks_at_whole_images(model):
            part = Images.of(part.sources)  # a table of colors will not do
        if isinstance(part, Batch):
            yield batch_rows(model, part)
        elif model.kind.per_pixel:  # only the shares need to leave the worker
            task = ImageTask(partial(_color_shares, model), model.recipe, is_portable=True)
            for results in each_image(run, part, task, "assigning"):
                names = [source.name for source, _ in results]
                yield _share_rows(model, names, [shares for _, shares in results])
        else:
            yield from (batch_rows(model, b) for b in image_batches(run, part, model.kind))


def dataset_rows(run: Run, model: Model, dataset: Dataset, data: Observations) -> Table:
    """Every input's row. `data` is the dataset in this model's coordinates."""
    whole = dataset.parts[0]
    if not dataset.pooled and isinstance(whole, Batch):
        return batch_rows(model, whole, data.rows)
    keys = dataset.features["key"]  # labeled once for all, instead of image by image
    for _ in run.map(model.label_colors, [keys[part] for part in slices(len(keys), KEYS_AT_ONCE)]):
        pass
    return deliver(run, assignments(run, model, dataset.parts))


def batch_rows(model: Model, batch: Batch, points: Array | None = None) -> Table:
    features = batch.features
    if model.kind.per_pixel and not batch.from_table:
        return _share_rows(model, batch.names, [model.color_shares(table) for table in features])
    points = model.kind.points(features) if points is None else points
    return scored_rows(model, batch, model.scores(points))


def scored_rows(model: Model, batch: Batch, scores: Scores) -> Table:
    by_component, log_densities = scores.posterior()
    probabilities = model.by_cluster(by_component)
    if model.boundaries:
        probabilities = model.probabilities(model.kind.points(batch.features))
    columns = {
        **_heading(model, batch.names, best_rows(probabilities)),
        "probability": probabilities.max(axis=0),
        "log_density": log_densities,
        "outlier": scores.outlier,
        **numbered_columns("p", probabilities),
        **model.kind.assignment_columns(batch.features, scores),
    }
    if scores.factors is not None:
        columns |= numbered_columns("z", scores.factors.T)
    return Table(columns)


def deliver(
    run: Run,
    tables: Iterable[Table],
    command: str = "",
    output: PathName | None = None,
    form: str | None = None,
    on_rows: OnRows | None = None,
    more_forms: tuple[str, ...] = (),
) -> Table:
    """All the rows; or, if `on_rows` takes them as they come, none."""
    kept: list[Table] = []

    def passing() -> Iterator[Table]:
        table = None
        for table in tables:
            if on_rows:
                on_rows(table)
            else:
                kept.append(table)
            yield table
        if table is None:
            raise run.nothing_read()

    if output is None:
        for _ in passing():
            pass
    else:
        form = table_format(form, output, more_forms)
        write_tables(run.output_file(output, command), passing(), form)
    return Table.concatenate(kept)


def _color_shares(model: Model, source: Source, picture: Picture) -> Floats:
    return picture_shares(model, picture)


def _share_rows(model: Model, names: Column, shares: list[Floats]) -> Table:
    by_cluster = np.array(shares).T
    heading = _heading(model, names, by_cluster.argmax(axis=0))
    return Table(heading | numbered_columns("share", by_cluster))


def _heading(model: Model, names: Column, clusters: Ints) -> dict[str, Column]:
    return {"path": names, "cluster": clusters, "name": np.array(model.names, object)[clusters]}
