from gmmcolor.files.table_writing import table_format
from gmmcolor.inputs.arguments import Arguments, InputArgument
from gmmcolor.inputs.landmarks import LandmarkArgument, complete_marks, find_marks, usual_landmarks
from gmmcolor.parameters import described
from gmmcolor.results.shapes.learning import ReadExample, ShapeTraining, learn
from gmmcolor.runtime.pipeline import Images, each_image
from gmmcolor.runtime.run import Run, table_files
from gmmcolor.runtime.task import ImageTask
from gmmcolor.settings import DEFAULT_MAX_PIXELS, Listener, PathName, RunOptions, pick


@described
def train(
    inputs: InputArgument,
    landmarks: LandmarkArgument,
    *,
    y_axis: str | None = None,
    output: PathName | None = None,
    format: str | None = None,
    null: bool = False,
    cache: bool = True,
    force: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    max_pixels: int = DEFAULT_MAX_PIXELS,
    listener: Listener | None = None,
) -> ShapeTraining:
    """Learn a shape and its look from the photos that have marks, and test on held-out ones."""
    options, form = pick(RunOptions, locals()), table_format(format)
    with Run(options) as run:
        given = Arguments(run, inputs)
        patterns = ["model.json", "modes.png", *table_files(form, "held_out")]
        folder = run.output(output, "shapes-train", patterns)
        sources = [source for group in given.images("shapes train").groups for source in group]
        if not sources:
            raise run.nothing_read()
        found = find_marks(run, landmarks, y_axis, sources)
        if len(found) < len(sources):
            run.note(f"{len(found):,} of the {len(sources):,} photos have marks")
        count, names = usual_landmarks(list(found.values()))
        marks = complete_marks(run, found, count, names)
        images = Images.of([source for source in sources if source.name in marks])
        batches = each_image(run, images, ImageTask(ReadExample(marks)), "reading")
        result = learn(run, [example for batch in batches for _, example in batch], names, folder)
        if folder:
            run.write_tables(folder, form, held_out=result.held_out)
        return run.finish(result)
