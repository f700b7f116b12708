"""`stabilize` and `denoise`: a new version of every frame."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from gmmcolor.arrays import Bytes, Ints
from gmmcolor.files.table import Result, Table
from gmmcolor.files.table_writing import table_format
from gmmcolor.images.frame import Frame
from gmmcolor.images.video import load_av
from gmmcolor.images.video_writing import write_video
from gmmcolor.inputs.clip import Clip, ClipArgument, Prepared
from gmmcolor.models.motion.denoising import Average
from gmmcolor.models.motion.path import corrections
from gmmcolor.models.motion.shake import steadies
from gmmcolor.models.motion.warping import pull
from gmmcolor.models.similarity import Similarity
from gmmcolor.parallel import ordered_map, usable_cpus
from gmmcolor.results.video.camera import Camera
from gmmcolor.results.video.saving import save_frames
from gmmcolor.runtime.run import Run, table_files
from gmmcolor.settings import PathName, RunOptions, require

T = TypeVar("T")
Finish = Callable[[Frame], T]  # makes a new frame ready to be saved

CHUNK_FRAMES = 64  # averaged together at most
CHUNK_BYTES = 160 << 20
LEAST_CHUNK_FRAMES = 8
CHUNK_TRAVEL = 0.6  # of the frame's shorter side; a faster pan ends the chunk early


@dataclass(eq=False)
class Restored(Result):
    frames: Table
    images: list[Bytes]  # empty if they were written to `output`


def restore(
    command: str,
    make_frames: Callable[[Run, Clip, Camera, Finish[Any]], Iterator[tuple[int, Any]]],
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
        load_av("--video")
    with Run(options) as run:
        clip = Clip(run, given, fps)
        patterns = ["video.mp4" if video else "frames/*.png", *table_files(form, "frames")]
        folder = run.output(output, f"video-{command}", patterns)
        camera, images = Camera(run, clip), []
        if folder and video:
            frames = make_frames(run, clip, camera, Frame.for_encoding)
            timed = ((clip.time_of(number), frame) for number, frame in frames)
            cpus = usable_cpus()  # not --jobs, which must not change the bytes
            write_video(folder.path("video.mp4"), timed, clip.fps, clip.tick, cpus, clip.sound())
        else:
            frames = make_frames(run, clip, camera, Frame.rgb)
            images = save_frames(run, folder, "frames", frames)
        result = Restored(camera.table(), images)
        if folder:
            run.write_tables(folder, form, frames=result.frames)
        return run.finish(result)


def stabilized(run: Run, clip: Clip, camera: Camera, finish: Finish[T]) -> Iterator[tuple[int, T]]:
    def steady(span: Ints) -> list[Similarity]:
        moves = corrections(camera.motions[span], clip.shape, float(clip.fps))
        shape = (clip.shape[0], round(clip.shape[1] * clip.pixel_aspect))
        if not steadies(moves, camera.flows[span[1:]], shape):
            return [Similarity()] * len(span)
        return [moves[index] for index in range(len(span))]

    def correct(item: tuple[Prepared[None], Similarity]) -> tuple[int, T]:
        (number, frame, _), move = item
        # Chroma has little detail to lose.
        return number, finish(
            frame.changed(lambda plane, pitch: pull(plane, move, None, pitch, pitch[1] == 1))
        )

    moves = _tracked_ahead(run, camera, steady, with_flows=True)
    frames = zip(clip.frames("writing", lambda _: None), moves, strict=True)
    return ordered_map(run.threads, correct, frames, 2 * run.jobs)


def denoised(run: Run, clip: Clip, camera: Camera, finish: Finish[T]) -> Iterator[tuple[int, T]]:
    def clean(item: tuple[int, Frame, Average]) -> tuple[int, T]:
        index, frame, average = item
        planes = average.restore(frame.planes, camera.motions[index])
        return clip.numbers[index], finish(replace(frame, planes=planes))

    def with_averages() -> Iterator[tuple[int, Frame, Average]]:
        read = zip(clip.frames("writing", lambda _: None), tracked, strict=True)
        frames = (frame for (_, frame, _), _ in read)
        for chunk in _chunks(camera, frames):
            averages = {}
            for view in np.unique(camera.views[list(chunk)]):
                own = [index for index in chunk if camera.views[index] == view]
                planes, pitches = [chunk[index].planes for index in own], chunk[own[0]].pitches
                averages[view] = Average(planes, pitches, camera.motions[own], run.map)
            del planes
            for index in list(chunk):
                yield index, chunk.pop(index), averages[camera.views[index]]

    tracked = _tracked_ahead(run, camera, list)
    return ordered_map(run.threads, clean, with_averages(), 2 * run.jobs)


def _tracked_ahead(
    run: Run, camera: Camera, work: Callable[[Ints], list[T]], with_flows: bool = False
) -> Iterator[T]:
    """An item for each frame, from its shot. Later shots are tracked while earlier ones are
    written, unless that takes a pass of its own."""
    shots = camera.track(with_flows)
    if camera.needs_frames:
        shots = iter(list(shots))
    return chain.from_iterable(ordered_map(run.threads, work, shots, len(camera.scenes.spans)))


def _chunks(camera: Camera, frames: Iterator[Frame]) -> Iterator[dict[int, Frame]]:
    """Runs of frames that fit in memory: whole shots, or equal parts of a long one."""
    first = next(frames)
    fitting = CHUNK_BYTES // first.nbytes
    most, spans = int(np.clip(fitting, LEAST_CHUNK_FRAMES, CHUNK_FRAMES)), camera.scenes.spans
    parts = (part for span in spans for part in np.array_split(span, -(-len(span) // most)))
    lengths = {part[0]: len(part) for part in parts}
    chunk: dict[int, Frame] = {}
    starts: dict[int, int] = {}  # each view's first frame in the chunk
    for index, frame in enumerate(chain([first], frames)):
        start = camera.motions[starts.get(camera.views[index], index)]
        travel = (camera.motions[index] @ start.inverse).travel(frame.shape)
        if travel > CHUNK_TRAVEL * min(frame.shape) or len(chunk) + lengths.get(index, 0) > most:
            yield chunk
            chunk, starts = {}, {}
        chunk[index] = frame
        starts.setdefault(camera.views[index], index)
    yield chunk
