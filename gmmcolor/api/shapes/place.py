from gmmcolor.files.table_writing import table_format
from gmmcolor.inputs.arguments import Arguments, InputArgument
from gmmcolor.inputs.shape_model import ShapeModelArgument, as_shape_model
from gmmcolor.parameters import described
from gmmcolor.results.shapes.placing import PlaceImage, Placement, placement, write_tps
from gmmcolor.results.shapes.specimens import Locator, note_doubts
from gmmcolor.runtime.pipeline import each_image, with_output_stems
from gmmcolor.runtime.run import Run, table_files
from gmmcolor.runtime.task import ImageTask
from gmmcolor.settings import DEFAULT_MAX_PIXELS, Listener, PathName, RunOptions, pick, require


@described
def place(
    model: ShapeModelArgument,
    inputs: InputArgument,
    *,
    method: str = "aam",
    side: str | None = None,
    tps: bool = False,
    overlays: bool = True,
    output: PathName | None = None,
    format: str | None = None,
    null: bool = False,
    cache: bool = True,
    force: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    max_pixels: int = DEFAULT_MAX_PIXELS,
    listener: Listener | None = None,
) -> Placement:
    """Find the specimen in each photo, place its landmarks, and flag the doubtful fits."""
    options, form = pick(RunOptions, locals()), table_format(format)
    require(output is not None or not tps, "tps=True needs output=")
    with Run(options) as run:
        locate = Locator(as_shape_model(model, run), method, side)
        given = Arguments(run, inputs)
        patterns = table_files(form, "landmarks", "fits")
        if tps:
            patterns.append("landmarks.tps")
        if overlays:
            patterns.append("overlays/**/*.jpg")
        folder = run.output(output, "shapes-place", patterns)
        images = with_output_stems(given.images("shapes place"))
        task = ImageTask(PlaceImage(locate, folder if overlays else None), batch_files=1)
        specimens = [own for batch in each_image(run, images, task, "placing") for _, own in batch]
        if not specimens:
            raise run.nothing_read()
        note_doubts(run, specimens)
        result = placement(locate.model, specimens)
        if folder:
            run.write_tables(folder, form, landmarks=result.landmarks, fits=result.fits)
            if tps:
                write_tps(folder, specimens)
        return run.finish(result)
