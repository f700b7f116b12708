import os
from functools import partial

from gmmcolor.files.table import Table
from gmmcolor.inputs.arguments import Arguments, Input, InputArgument
from gmmcolor.inputs.choices import Backdrops, Color, FeatureOptions
from gmmcolor.inputs.queries import color_scorer, example_scorer
from gmmcolor.inputs.reading import Inputs
from gmmcolor.parameters import described
from gmmcolor.parameters.browsing import DEFAULT_FOUND
from gmmcolor.results.rows import deliver
from gmmcolor.results.subjects import best_matches
from gmmcolor.runtime.run import Run
from gmmcolor.settings import (
    DEFAULT_MAX_PIXELS,
    Listener,
    PathName,
    RunOptions,
    TableOptions,
    pick,
    require,
    require_whole,
)


@described
def find(
    inputs: InputArgument,
    *,
    color: Color | None = None,
    like: Input | None = None,
    n: int = DEFAULT_FOUND,
    ignore: Backdrops = None,
    fast: bool = False,
    whole_frame: bool = False,
    output: PathName | None = None,
    format: str | None = None,
    scheduler: str | None = None,
    null: bool = False,
    cache: bool = True,
    force: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    max_pixels: int = DEFAULT_MAX_PIXELS,
    listener: Listener | None = None,
) -> Table:
    """The images that best match a color or an example: `path,score`, best first."""
    arguments = dict(locals(), features="shares")
    require((color is None) != (like is None), "give either --color or --like")
    require_whole("-n", n, 1)
    with Run(pick(RunOptions, arguments)) as run:
        given = Inputs(run, inputs, pick(FeatureOptions, arguments), TableOptions())
        scorer = (
            color_scorer(color or "") if like is None else example_scorer(run, like, given.kind)
        )
        is_example = partial(_is_example, like, given.arguments)
        tables = best_matches(scorer, given.batches(), n, is_example)
        return run.finish(deliver(run, tables, "find", output, format))


def _is_example(like: Input | None, inputs: Arguments, name: str) -> bool:
    """It may come again in memory, in a feature file, or as a hard link."""
    if isinstance(like, str | os.PathLike):
        return os.path.isfile(name) and os.path.exists(like) and os.path.samefile(name, like)
    return inputs.origin(name) is like
