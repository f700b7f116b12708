from gmmcolor.files.table_writing import table_format
from gmmcolor.inputs.clip import Clip, ClipArgument
from gmmcolor.parameters import described
from gmmcolor.results.video.shots import Summary, summarize
from gmmcolor.runtime.run import Run, table_files
from gmmcolor.settings import DEFAULT_MAX_PIXELS, Listener, PathName, RunOptions, pick


@described
def summary(
    clip: ClipArgument,
    *,
    fps: float | None = None,
    output: PathName | None = None,
    format: str | None = None,
    null: bool = False,
    cache: bool = True,
    force: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    max_pixels: int = DEFAULT_MAX_PIXELS,
    listener: Listener | None = None,
) -> Summary:
    """Split a clip into shots, group those into scenes, and pick a key frame for each shot."""
    options, form = pick(RunOptions, locals()), table_format(format)
    with Run(options) as run:
        source = Clip(run, clip, fps)
        patterns = ["key_frames/*.png", "storyboard.png", *table_files(form, "frames", "shots")]
        folder = run.output(output, "video-summary", patterns)
        result = summarize(run, source, folder)
        if folder:
            run.write_tables(folder, form, frames=result.frames, shots=result.shots)
        return run.finish(result)
