import os
from collections.abc import Iterator
from typing import Unpack

import numpy as np

from gmmcolor.files.feature_file import Header, write_features
from gmmcolor.files.table import Table, as_list
from gmmcolor.images.features import feature_dtype
from gmmcolor.images.finding import Source
from gmmcolor.settings import FeatureOptions, Recipe, require
from gmmcolor.workflows.batches import Batch, image_batches, join_features
from gmmcolor.workflows.choices import choose_recipe
from gmmcolor.workflows.inputs import InputArgument, Inputs
from gmmcolor.workflows.pipeline import Images
from gmmcolor.workflows.rows import OnRows, deliver
from gmmcolor.workflows.run import PathName, Run
from gmmcolor.workflows.shards import Shard, holds, parse_shard


def features(
    inputs: InputArgument,
    *,
    shard: str | tuple[int, int] | None = None,
    output: PathName | None = None,
    format: str | None = None,
    on_rows: OnRows | None = None,
    **options: Unpack[FeatureOptions],
) -> Table:
    """Extract features only.

    Mean colors are the columns `path,r,g,b`. Other kinds are `path,features`, and can be
    written only to a `.npz` file. `shard` is `"I/N"` or `(I, N)`.
    """
    part = None if shard is None else parse_shard(shard)
    with Run(options, FeatureOptions) as run:
        given = Inputs(run, inputs)
        recipe = choose_recipe(run.options, given).extraction
        require(recipe.kind != "table", "a plain table is its own features; give it to fit")
        require(not (part and given.stored), "--shard splits images, not tables or feature files")
        batches = _batches(run, given, recipe, part)
        if output is None or not os.fspath(output).lower().endswith(".npz"):
            require(
                recipe.kind == "mean" or not (output or on_rows),
                f"{recipe.kind} features are not a table; write them with -o FILE.npz",
            )
            tables = (_table(batch, recipe) for batch in batches)
            return run.finish(deliver(run, tables, "features", output, format, on_rows))

        require(format is None, "--format does not apply to a .npz file")
        require(
            not (given.stored.has_tables and recipe.kind == "pixels"),
            "a table of pixels has no images to store; give it to fit",
        )
        file = run.output_file(output, "features")
        if not (kept := list(batches)):
            raise run.nothing_read()
        whole = Batch(
            [str(name) for batch in kept for name in as_list(batch.names)],
            join_features([batch.features for batch in kept]),
            [label for batch in kept for label in batch.labels or [None] * len(batch.names)],
        )
        header = Header(recipe, part)
        write_features(file, header, as_list(whole.names), list(whole.labels or ()), whole.features)
        return run.finish(_table(whole, recipe))


def _batches(run: Run, inputs: Inputs, recipe: Recipe, shard: Shard | None) -> Iterator[Batch]:
    if shard is None:
        yield from inputs.batches(recipe)
        return
    groups, found = inputs.images("--shard").groups, 0

    def own(group: list[Source]) -> list[Source]:
        nonlocal found
        found += len(group)
        return [source for source in group if holds(shard, source.name)]

    batch = None
    for batch in image_batches(run, Images(map(own, groups)), recipe):
        yield batch
    if batch is None and found and not run.skipped:  # a shard may well be empty
        empty = np.empty((0, 3) if recipe.kind == "mean" else 0, feature_dtype(recipe))
        yield Batch([], empty if recipe.kind in ("mean", "layout") else [])


def _table(batch: Batch, recipe: Recipe) -> Table:
    values = batch.features
    if isinstance(values, list):
        return Table({"path": batch.names, "features": values})
    if recipe.kind == "layout":
        return Table({"path": batch.names, "features": list(values["pixels"])})
    return Table({"path": batch.names, **dict(zip("rgb", values.T, strict=True))})
