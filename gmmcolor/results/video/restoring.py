"""`stabilize` and `denoise`: a new version of every frame."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Bytes
from gmmcolor.files.table import Result, Table
from gmmcolor.files.table_writing import table_format
from gmmcolor.images.video import require_video_output, write_video
from gmmcolor.inputs.clip import Clip, ClipArgument
from gmmcolor.models.motion.denoising import denoise_frames
from gmmcolor.models.motion.resampling import translate
from gmmcolor.models.motion.tracking import intended_path
from gmmcolor.parallel import ordered_map
from gmmcolor.results.video.camera import Camera
from gmmcolor.results.video.saving import Frames, save_frames
from gmmcolor.runtime.run import Run, table_files
from gmmcolor.settings import PathName, RunOptions, require

CHUNK_FRAMES = 64  # averaged together at most
CHUNK_BYTES = 200 << 20
LEAST_CHUNK_FRAMES = 8
CHUNK_TRAVEL = 0.5  # of the frame; a faster pan ends the chunk early


@dataclass(eq=False)
class Restored(Result):
    frames: Table
    images: list[Bytes]  # empty if they were written to `output`


def restore(
    command: str,
    make_frames: Callable[[Run, Clip, Camera], Frames],
    given: ClipArgument,
    output: PathName | None,
    video: bool,
    fps: float | None,
    form: str | None,
    options: RunOptions,
) -> Restored:
    form = table_format(form)
    named_mp4 = str(output).lower().endswith(".mp4")
    require(not named_mp4, "-o takes a folder; with --video, the clip is video.mp4 inside it")
    if video:
        require(output is not None, "video=True needs output=")
        require_video_output()
    with Run(options) as run:
        clip = Clip(run, given, fps)
        patterns = ["video.mp4" if video else "frames/*.png", *table_files(form, "frames")]
        folder = run.output(output, f"video-{command}", patterns)
        camera, images = Camera(run, clip), []
        frames = make_frames(run, clip, camera)
        if folder and video:
            write_video(folder.path("video.mp4"), frames, clip.fps, clip.pixel_aspect)
        else:
            images = save_frames(run, folder, "frames", frames)
        result = Restored(camera.table(), images)
        if folder:
            run.write_tables(folder, form, frames=result.frames)
        return run.finish(result)


def stabilized(run: Run, clip: Clip, camera: Camera) -> Frames:
    for _ in camera.track():
        pass
    shots = (camera.shifts[span] for span in camera.scenes.spans)
    paths = [intended_path(shifts, clip.shape[::-1], float(clip.fps)) for shifts in shots]
    corrections = dict(zip(clip.numbers, np.concatenate(paths) - camera.shifts, strict=True))

    def corrected(frame: tuple[int, Bytes, None]) -> tuple[int, Bytes]:
        return frame[0], translate(frame[1], corrections[frame[0]])

    return ordered_map(run.threads, corrected, clip.frames("writing", lambda _: None), 2 * run.jobs)


def denoised(run: Run, clip: Clip, camera: Camera) -> Frames:
    for chunk in _chunks(camera, camera.track(), clip.shape):
        for view in np.unique(camera.views[list(chunk)]):
            own = [index for index in chunk if camera.views[index] == view]
            cleaned = denoise_frames([chunk[i] for i in own], camera.shifts[own], run.map)
            chunk.update(zip(own, cleaned, strict=True))
        yield from ((clip.numbers[index], pixels) for index, pixels in chunk.items())


def _chunks(
    camera: Camera, frames: Iterable[tuple[int, Bytes]], shape: tuple[int, ...]
) -> Iterator[dict[int, Bytes]]:
    """Runs of frames that fit in memory: whole shots, or equal parts of a long one."""
    most = int(np.clip(CHUNK_BYTES // (3 * shape[0] * shape[1]), LEAST_CHUNK_FRAMES, CHUNK_FRAMES))
    spans = camera.scenes.spans
    parts = (part for span in spans for part in np.array_split(span, -(-len(span) // most)))
    lengths = {part[0]: len(part) for part in parts}
    chunk: dict[int, Bytes] = {}
    starts: dict[int, int] = {}  # each view's first frame in the chunk
    for index, pixels in frames:
        travel = camera.shifts[index] - camera.shifts[starts.get(camera.views[index], index)]
        too_far = (np.abs(travel) > CHUNK_TRAVEL * np.array(shape[::-1])).any()
        if too_far or len(chunk) + lengths.get(index, 0) > most:
            yield chunk
            chunk, starts = {}, {}
        chunk[index] = pixels
        starts.setdefault(camera.views[index], index)
    yield chunk
