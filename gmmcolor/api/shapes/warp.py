from gmmcolor.files.landmarks.marks import Marks
from gmmcolor.files.table_writing import table_format
from gmmcolor.inputs.arguments import Arguments, InputArgument
from gmmcolor.inputs.landmarks import LandmarkArgument, marked_images
from gmmcolor.inputs.shape_model import ShapeModelArgument, as_shape_model
from gmmcolor.models.shapes.warping import Canvas
from gmmcolor.parameters import described
from gmmcolor.parameters.shapes import LARGEST_WARPED_SIZE, WARPED_SIZE
from gmmcolor.results.shapes.specimens import Locator, note_doubts
from gmmcolor.results.shapes.warping import WarpImage, Warping, check_way_up, warping
from gmmcolor.runtime.pipeline import each_image, with_output_stems
from gmmcolor.runtime.run import Run, table_files
from gmmcolor.runtime.task import ImageTask
from gmmcolor.settings import (
    DEFAULT_MAX_PIXELS,
    Listener,
    PathName,
    RunOptions,
    pick,
    require,
    require_whole,
)


@described
def warp(
    model: ShapeModelArgument,
    inputs: InputArgument,
    *,
    landmarks: LandmarkArgument | None = None,
    y_axis: str | None = None,
    method: str = "aam",
    side: str | None = None,
    size: int = WARPED_SIZE,
    output: PathName | None = None,
    format: str | None = None,
    null: bool = False,
    cache: bool = True,
    force: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    max_pixels: int = DEFAULT_MAX_PIXELS,
    listener: Listener | None = None,
) -> Warping:
    """Lay each specimen on the mean shape, by given landmarks or else by those that it places."""
    options, form = pick(RunOptions, locals()), table_format(format)
    require_whole("--size", size, 16)
    require(size <= LARGEST_WARPED_SIZE, f"--size is at most {LARGEST_WARPED_SIZE}")
    if landmarks is None:
        require(y_axis is None, "--y-axis needs --landmarks")
    else:
        require(method == "aam" and not side, "with --landmarks, leave out --method and --side")
    with Run(options) as run:
        model = as_shape_model(model, run)
        locate, given = Locator(model, method, side), Arguments(run, inputs)
        patterns = ["warped/**/*.png", *table_files(form, "shapes", "mean_shape")]
        folder = run.output(output, "shapes-warp", patterns)
        images = with_output_stems(given.images("shapes warp"))
        marks: dict[str, Marks] = {}
        if landmarks is not None:
            images, marks = marked_images(run, images, landmarks, y_axis, model)
        canvas = Canvas(model.placer.shapes.mean, size)
        task = ImageTask(WarpImage(locate, marks, canvas, folder), batch_files=1)
        done = [own for batch in each_image(run, images, task, "warping") for _, own in batch]
        if not done:
            raise run.nothing_read()
        if marks:
            check_way_up(marks, done)
        note_doubts(run, [each.specimen for each in done])
        result = warping(model, canvas, done)
        if folder:
            run.write_tables(folder, form, shapes=result.shapes, mean_shape=result.mean_shape)
        return run.finish(result)
