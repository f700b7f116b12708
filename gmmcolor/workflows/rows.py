"""The rows of `assign`: what a model says about each input."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints
from gmmcolor.em.moments import best_rows
from gmmcolor.files.table import Column, Table, numbered_columns
from gmmcolor.files.table_writing import table_format, write_tables
from gmmcolor.images.finding import Source
from gmmcolor.images.picture import Picture
from gmmcolor.models.density import Scores
from gmmcolor.models.model import Model
from gmmcolor.workflows.batches import Batch, image_batches
from gmmcolor.workflows.pipeline import Images, Job, each_image
from gmmcolor.workflows.run import PathName, Run

OnRows = Callable[[Table], None]


def assignments(run: Run, model: Model, parts: Iterable[Images | Batch]) -> Iterator[Table]:
    for part in parts:
        if isinstance(part, Batch):
            yield batch_rows(model, part)
        elif model.recipe.kind == "pixels":  # only the shares need to leave the worker
            job = Job(partial(_color_shares, model), model.recipe)
            for results in each_image(run, part, job, "assigning"):
                names = [source.name for source, _ in results]
                yield _share_rows(model, names, [shares for _, shares in results])
        else:
            yield from (batch_rows(model, b) for b in image_batches(run, part, model.recipe))


def batch_rows(model: Model, batch: Batch, points: Array | None = None) -> Table:
    features = batch.features
    if model.recipe.kind == "pixels" and isinstance(features, list):
        return _share_rows(model, batch.names, [model.color_shares(table) for table in features])
    points = model.points(features) if points is None else points
    return scored_rows(model, batch, model.scores(points))


def scored_rows(model: Model, batch: Batch, scores: Scores) -> Table:
    features = batch.features
    by_component, log_densities = scores.posterior()
    probabilities = model.by_cluster(by_component)
    columns = {
        **_heading(model, batch.names, best_rows(probabilities)),
        "probability": probabilities.max(axis=0),
        "log_density": log_densities,
        "outlier": scores.outlier,
        **numbered_columns("p", probabilities),
    }
    if model.recipe.kind == "layout":
        assert isinstance(features, np.ndarray) and scores.poses is not None
        dx, dy = (scores.shifts * features["size"] / model.recipe.size).T
        columns |= {"dx": dx, "dy": dy, "flipped": scores.poses >= 4, "turns": scores.poses % 4}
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
            (on_rows or kept.append)(table)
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
    return model.color_shares(picture.count_colors())


def _share_rows(model: Model, names: Column, shares: list[Floats]) -> Table:
    by_cluster = np.array(shares).T
    heading = _heading(model, names, by_cluster.argmax(axis=0))
    return Table(heading | numbered_columns("share", by_cluster))


def _heading(model: Model, names: Column, clusters: Ints) -> dict[str, Column]:
    return {"path": names, "cluster": clusters, "name": np.array(model.names, object)[clusters]}
