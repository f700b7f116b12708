from gmmcolor.inputs.clip import ClipArgument
from gmmcolor.parameters import described
from gmmcolor.results.video.restoring import Restored, restore, stabilized
from gmmcolor.settings import DEFAULT_MAX_PIXELS, Listener, PathName, RunOptions, pick


@described
def stabilize(
    clip: ClipArgument,
    *,
    video: bool = False,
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
) -> Restored:
    """Take the shake, roll and zoom out of each shot, and keep deliberate moves."""
    options = pick(RunOptions, locals())
    return restore("stabilize", stabilized, clip, output, video, fps, format, options)
