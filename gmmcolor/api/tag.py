from gmmcolor.files.table import Table
from gmmcolor.inputs.arguments import InputArgument
from gmmcolor.inputs.choices import Backdrops, FeatureOptions
from gmmcolor.inputs.queries import NamedColors, color_list
from gmmcolor.inputs.reading import Inputs
from gmmcolor.parameters import described
from gmmcolor.results.rows import OnRows, deliver
from gmmcolor.results.subjects import tag_rows
from gmmcolor.runtime.run import Run
from gmmcolor.settings import DEFAULT_MAX_PIXELS, Listener, PathName, RunOptions, TableOptions, pick


@described
def tag(
    inputs: InputArgument,
    *,
    colors: NamedColors | None = None,
    ignore: Backdrops = None,
    fast: bool = False,
    whole_frame: bool = False,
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
    """Name the color of each image's subject: `path,name,share,runner_up,runner_up_share`."""
    arguments = dict(locals(), features="shares")
    with Run(pick(RunOptions, arguments)) as run:
        names = color_list(run, colors)
        given = Inputs(run, inputs, pick(FeatureOptions, arguments), TableOptions())
        tables = tag_rows(names, given.batches())
        return run.finish(deliver(run, tables, "tag", output, format, on_rows))
