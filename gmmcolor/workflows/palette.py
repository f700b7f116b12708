from functools import partial
from typing import Any, Unpack

from gmmcolor.color.names import unique_color_names
from gmmcolor.color.spaces import to_hex
from gmmcolor.files.table import Table
from gmmcolor.images.finding import Source
from gmmcolor.images.picture import Picture
from gmmcolor.models.palette import main_palette
from gmmcolor.settings import (
    PALETTE_FORMATS,
    Recipe,
    RunOptions,
    cluster_counts,
    require,
    require_whole,
)
from gmmcolor.workflows.choices import backdrops
from gmmcolor.workflows.inputs import InputArgument, Inputs
from gmmcolor.workflows.pipeline import Job, each_image
from gmmcolor.workflows.rows import OnRows, deliver
from gmmcolor.workflows.run import PathName, Run

COLUMNS = ("path", "rank", "color", "name", "share")


def palette(
    inputs: InputArgument,
    k: int = 5,
    *,
    space: str | None = None,
    ignore: str | list[str] | None = None,
    seed: int | None = None,
    output: PathName | None = None,
    format: str | None = None,
    on_rows: OnRows | None = None,
    **options: Unpack[RunOptions],
) -> Table:
    """Each image's own K main colors and their shares of its pixels, largest first."""
    counts = cluster_counts(k).values
    require(len(counts) == 1, "palette takes one number for -k")
    require_whole("--seed", seed or 0, 0)
    recipe = Recipe("pixels", space or "oklab", backdrops({"ignore": ignore}))
    job = Job(partial(_rows, counts[0], recipe.space, seed or 0), recipe)
    with Run(options) as run:
        batches = each_image(run, Inputs(run, inputs).images("palette"), job, "reading")
        tables = (Table.of_rows(COLUMNS, [r for _, rows in b for r in rows]) for b in batches)
        return run.finish(deliver(run, tables, "palette", output, format, on_rows, PALETTE_FORMATS))


def _rows(k: int, space: str, seed: int, source: Source, picture: Picture) -> list[tuple[Any, ...]]:
    colors, shares = main_palette(picture.count_colors(), k, space, seed)
    entries = zip(map(to_hex, colors), unique_color_names(colors), shares.tolist(), strict=True)
    return [(source.name, rank, *entry) for rank, entry in enumerate(entries, 1)]
