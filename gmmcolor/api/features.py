import os

from gmmcolor.files.table import Table
from gmmcolor.inputs.arguments import InputArgument
from gmmcolor.inputs.choices import Backdrops, FeatureOptions
from gmmcolor.inputs.reading import Inputs
from gmmcolor.inputs.shards import Split, parse_shard
from gmmcolor.parameters import described
from gmmcolor.results.features import feature_table, save_features
from gmmcolor.results.rows import OnRows, deliver
from gmmcolor.runtime.run import Run
from gmmcolor.settings import (
    DEFAULT_MAX_PIXELS,
    Listener,
    Names,
    PathName,
    RunOptions,
    TableOptions,
    pick,
    require,
)


@described
def features(
    inputs: InputArgument,
    *,
    shard: str | tuple[int, int] | None = None,
    features: str | None = None,
    ignore: Backdrops = None,
    white_balance: str | None = None,
    fast: bool = False,
    whole_frame: bool = False,
    size: int | None = None,
    output: PathName | None = None,
    format: str | None = None,
    on_rows: OnRows | None = None,
    columns: Names = None,
    label: str | None = None,
    scale: float | None = None,
    decimal: str | None = None,
    scheduler: str | None = None,
    null: bool = False,
    cache: bool = True,
    force: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    max_pixels: int = DEFAULT_MAX_PIXELS,
    listener: Listener | None = None,
) -> Table:
    """Extract features only.

    Mean colors are the columns `path,r,g,b`. Other kinds are `path,features`, and can be
    written only to a `.npz` file. With `label`, the classes are kept too.
    `shard` may also be `(I, N)`.
    """
    arguments = dict(locals())
    split = None if shard is None else Split(parse_shard(shard))
    with Run(pick(RunOptions, arguments)) as run:
        given = Inputs(run, inputs, pick(FeatureOptions, arguments), pick(TableOptions, arguments))
        kind = given.kind
        require(kind.reads_images, "a plain table is its own features; give it to fit")
        require(
            not (split and given.arguments.stored),
            "--shard splits images, not tables or feature files",
        )
        batches = given.shard_batches(split) if split else given.batches()
        if output is None or not os.fspath(output).lower().endswith(".npz"):
            require(
                kind.is_tabular or not (output or on_rows),
                f"{kind.recipe.kind} features are not a table; write them with -o FILE.npz",
            )
            tables = (feature_table(batch, kind, labeled=bool(label)) for batch in batches)
            return run.finish(deliver(run, tables, "features", output, format, on_rows))

        require(format is None, "--format does not apply to a .npz file")
        require(
            not (given.has_tables and kind.per_pixel),
            "a table of pixels has no images to store; give it to fit",
        )
        file = run.output_file(output, "features")
        if not (kept := list(batches)):
            raise run.nothing_read()
        whole = save_features(file, kept, kind, split, run.skipped)
        return run.finish(feature_table(whole, kind, labeled=bool(label)))
