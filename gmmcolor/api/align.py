from gmmcolor.errors import GmmcolorError
from gmmcolor.files.table_writing import table_format
from gmmcolor.inputs.arguments import Arguments, InputArgument
from gmmcolor.inputs.choices import ModelArgument, as_model
from gmmcolor.parameters import described
from gmmcolor.results.alignment import Alignment, align_images
from gmmcolor.runtime.pipeline import with_output_stems
from gmmcolor.runtime.run import Run, table_files
from gmmcolor.settings import DEFAULT_MAX_PIXELS, Listener, PathName, RunOptions, pick


@described
def align(
    model: ModelArgument,
    inputs: InputArgument,
    *,
    output: PathName | None = None,
    format: str | None = None,
    null: bool = False,
    cache: bool = True,
    force: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    max_pixels: int = DEFAULT_MAX_PIXELS,
    listener: Listener | None = None,
) -> Alignment:
    """Move each image onto its cluster, at full resolution, and average each cluster's images."""
    options, form = pick(RunOptions, locals()), table_format(format)
    model = as_model(model)
    if not model.kind.has_canvases:
        raise GmmcolorError("align needs a layout model; fit one with --features layout --shift 4")
    with Run(options) as run:
        given = Arguments(run, inputs)
        patterns = ["aligned/**/*.png", "stacks/*.png", *table_files(form, "assignments")]
        folder = run.output(output, "align", patterns)
        result = align_images(run, model, with_output_stems(given.images("align")), folder)
        if folder:
            run.write_tables(folder, form, assignments=result.assignments)
        return run.finish(result)
