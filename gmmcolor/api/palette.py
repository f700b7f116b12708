from functools import partial

from gmmcolor.files.table import Table
from gmmcolor.inputs.arguments import Arguments, InputArgument
from gmmcolor.inputs.choices import Backdrops, backdrops
from gmmcolor.parameters import described
from gmmcolor.results.palettes import COLUMNS, palette_rows
from gmmcolor.results.rows import OnRows, deliver
from gmmcolor.runtime.pipeline import each_image
from gmmcolor.runtime.run import Run
from gmmcolor.runtime.task import ImageTask
from gmmcolor.settings import (
    DEFAULT_MAX_PIXELS,
    PALETTE_FORMATS,
    Listener,
    PathName,
    Recipe,
    RunOptions,
    cluster_counts,
    pick,
    require,
    require_whole,
)


@described
def palette(
    inputs: InputArgument,
    k: int | None = None,
    *,
    space: str = "oklab",
    ignore: Backdrops = None,
    seed: int = 0,
    output: PathName | None = None,
    format: str | None = None,
    on_rows: OnRows | None = None,
    scheduler: str | None = None,
    null: bool = False,
    cache: bool = True,
    force: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    max_pixels: int = DEFAULT_MAX_PIXELS,
    listener: Listener | None = None,
) -> Table:
    """Each image's distinct colors, or exactly K, and their shares of its pixels, largest first."""
    options = pick(RunOptions, locals())
    if k is not None:
        counts = cluster_counts(k).values
        require(len(counts) == 1, "palette takes one number for -k")
        k = counts[0]
    require_whole("--seed", seed, 0)
    recipe = Recipe("pixels", space, backdrops(ignore))
    task = ImageTask(partial(palette_rows, k, space, seed), recipe, is_portable=True)
    with Run(options) as run:
        batches = each_image(run, Arguments(run, inputs).images("palette"), task, "reading")
        rows = ([row for _, own in batch for row in own] for batch in batches)
        tables = (Table.of_rows(COLUMNS, own) for own in rows)
        return run.finish(deliver(run, tables, "palette", output, format, on_rows, PALETTE_FORMATS))
