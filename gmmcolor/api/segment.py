import os

from gmmcolor.errors import GmmcolorError
from gmmcolor.files.table_writing import table_format
from gmmcolor.inputs.arguments import Arguments, InputArgument
from gmmcolor.inputs.choices import ModelArgument, as_model
from gmmcolor.parameters import described
from gmmcolor.results.segmentation import Segmentation, Segmenter, class_numbers, joined
from gmmcolor.runtime.pipeline import ImageTask, each_image, with_output_stems
from gmmcolor.runtime.run import Run, table_files
from gmmcolor.settings import (
    DEFAULT_MAX_PIXELS,
    Listener,
    Names,
    PathName,
    RunOptions,
    pick,
    require,
    require_whole,
)


@described
def segment(
    model: ModelArgument,
    inputs: InputArgument,
    *,
    smooth: bool = False,
    min_area: int = 0,
    exclude: Names = None,
    objects: Names = None,
    overlays: bool = False,
    output: PathName | None = None,
    format: str | None = None,
    null: bool = False,
    cache: bool = True,
    force: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    max_pixels: int = DEFAULT_MAX_PIXELS,
    listener: Listener | None = None,
) -> Segmentation:
    """Label every pixel; measure each class's area, and the `objects` of the named classes."""
    options, form = pick(RunOptions, locals()), table_format(format)
    name = model if isinstance(model, str | os.PathLike) else "this model"
    model = as_model(model)
    if not model.kind.per_pixel:
        raise GmmcolorError(
            f"{name} is a per-image or table model ({model.recipe.kind} features) and cannot "
            "label pixels; fit or train one with --features pixels"
        )
    require_whole("--min-area", min_area, 0)
    require(output is not None or not overlays, "overlays=True needs output=")
    excluded = class_numbers(model, exclude, "--exclude")
    measured = class_numbers(model, objects, "--objects")
    require(len(excluded) < len(model.names), "--exclude leaves no class to measure")
    with Run(options) as run:
        given = Arguments(run, inputs)
        patterns = ["labels/**/*.png", *table_files(form, "areas", "objects")]
        if overlays:
            patterns.append("overlays/**/*.jpg")
        folder = run.output(output, "segment", patterns)
        images = with_output_stems(given.images("segment"))
        work = Segmenter(model, smooth, min_area, excluded, measured, overlays, folder)
        task = ImageTask(work, model.recipe, accepts_blank=True)
        done = [own for batch in each_image(run, images, task, "labeling") for _, own in batch]
        if not done:
            raise run.nothing_read()
        result = joined(done)
        if measured:
            for row in result.areas:
                if row["objects"] == 0:
                    run.note_file(row["path"], f"no {row['name']} found")
        if folder:
            run.write_tables(folder, form, areas=result.areas, objects=result.objects)
        return run.finish(result)
