"""A clip's frames and times. All but a short clip are read again for each pass."""

import os
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np

from gmmcolor.arrays import Bytes, Floats
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.staging import own_output
from gmmcolor.files.text import natural_order
from gmmcolor.images.archives import split_archive_path
from gmmcolor.images.frame import Frame
from gmmcolor.images.picture import Picture, flatten
from gmmcolor.images.reading import IMAGE_SUFFIXES
from gmmcolor.images.source import Source, read_ahead
from gmmcolor.images.video import DEFAULT_FPS, Timed, VideoFile
from gmmcolor.inputs.arguments import Arguments, Input
from gmmcolor.opencv import opencv_on_one_thread
from gmmcolor.parallel import ordered_map
from gmmcolor.runtime.pipeline import Images, each_image
from gmmcolor.runtime.run import Run
from gmmcolor.runtime.task import ImageTask
from gmmcolor.settings import require

ClipArgument = Input | Iterable[Input]
T = TypeVar("T")
Prepared = tuple[int, Frame, T]  # a frame's number, itself, and what was made of it

LEAST_SIDE = 16
PIXELS_AT_ONCE = 1_000_000  # in the frames that a thread takes together
FILES_AT_ONCE = 4
KEPT_BYTES = 80 << 20  # a clip that fits is decoded only once


class Clip:
    """A video file, a folder or archive of frames in natural order, or a sequence of images."""

    def __init__(self, run: Run, given: ClipArgument, fps: float | None = None) -> None:
        require(fps is None or 0.01 <= fps <= 1000, "--fps must be from 0.01 to 1000")
        run.cleanup.enter_context(opencv_on_one_thread())
        self._run = run
        self._video: VideoFile | None = None
        self._sources: list[Source] = []
        self.numbers: list[int] = []  # of the readable frames, once a pass is over
        self.name = os.fspath(given) if isinstance(given, str | os.PathLike) else "the clip"
        is_path = isinstance(given, str | os.PathLike)
        if is_path and os.path.isdir(self.name):
            self._sources = _frames_in(run, self.name)
        elif is_path and split_archive_path(self.name):
            self._sources = sorted(_sources(run, given), key=lambda own: natural_order(own.name))
        elif is_path and os.path.exists(self.name):
            run.finder.protect(self.name)
            self._video = VideoFile(self.name, run.max_pixels, run.jobs)
        else:
            self._sources = _sources(run, given)
        self._keeps_times = self._video is not None and fps is None
        self._period = 1 / Fraction(fps or DEFAULT_FPS).limit_denominator(1001)
        self._own_times: dict[int, int] = {}
        self._kept: list[Frame] = []

    def time_of(self, number: int) -> int:
        """In ticks, for a frame that has been read."""
        return self._own_times[number] if self._keeps_times else number

    @property
    def times(self) -> Floats:
        """In seconds."""
        return np.array([self.time_of(number) for number in self.numbers]) * float(self.tick)

    @property
    def fps(self) -> Fraction:
        """The mean rate."""
        first, last = self.numbers[0], self.numbers[-1]
        rate = (last - first) / (self.tick * (self.time_of(last) - self.time_of(first)))
        return rate.limit_denominator(1001) or rate

    @property
    def tick(self) -> Fraction:
        """The unit of its clock, in seconds."""
        return self._video.tick if self._video and self._keeps_times else self._period

    def sound(self) -> VideoFile | None:
        """The file whose sound goes with these times, if there is one."""
        if not (self._video and self._video.has_sound):
            return None
        if not self._keeps_times:
            self._run.note("--fps changes the clip's speed, so its sound is left out")
            return None
        return self._video

    def frames(
        self, task: str, prepare: Callable[[Frame], T], keep: bool = False
    ) -> Iterator[Prepared[T]]:
        """One pass over the readable frames. `prepare` runs on threads. `keep` tells of another."""
        if self._kept:
            for number, frame in zip(self.numbers, self._kept, strict=True):
                self._run.listener.progress(task, number, self.numbers[-1] + 1)
                yield number, frame, prepare(frame)
            return
        numbers: list[int] = []
        kept = []
        read = self._video_frames if self._video else self._image_frames
        for number, frame, prepared in read(task, prepare):
            if not numbers:
                self.shape, self.pixel_aspect = frame.shape, frame.pixel_aspect
            self._check_size(number, frame)
            numbers.append(number)
            if self.numbers and self.numbers[len(numbers) - 1 : len(numbers)] != [number]:
                raise GmmcolorError(f"{self.name} changed while it was being read")
            kept.append(frame)
            if not keep or len(numbers) * frame.nbytes > KEPT_BYTES:
                kept.clear()
            yield number, frame, prepared
        if len(numbers) < 2:
            found = "only one readable frame" if numbers else "no readable frames"
            raise GmmcolorError(f"{self.name} has {found}; a clip needs at least two")
        if self.numbers not in ([], numbers):
            raise GmmcolorError(f"{self.name} changed while it was being read")
        self.numbers, self._kept = numbers, kept

    def _check_size(self, number: int, frame: Frame) -> None:
        name = self._sources[number].name if self._sources else self.name
        own, first = (f"{width} x {height}" for height, width in (frame.shape, self.shape))
        if own != first:
            raise GmmcolorError(
                f"frames differ in size: frame {number} ({name}) is {own}, the first is {first}"
            )
        if min(self.shape) < LEAST_SIDE:
            raise GmmcolorError(f"{name}: frames of {own} are under {LEAST_SIDE} pixels a side")

    def _image_frames(self, task: str, prepare: Callable[[Frame], T]) -> Iterator[Prepared[T]]:
        def work(source: Source, picture: Picture) -> Prepared[T]:
            frame = Frame((_pixels(picture),))
            return int(source.relative), frame, prepare(frame)

        wanted = self.numbers or range(len(self._sources))
        sources = [self._sources[n]._replace(relative=str(n)) for n in wanted]
        job = ImageTask(work, batch_files=FILES_AT_ONCE, prefers_array=True)
        for batch in each_image(self._run, Images.of(sources), job, task):
            yield from (frame for _, frame in batch)

    def _video_frames(self, task: str, prepare: Callable[[Frame], T]) -> Iterator[Prepared[T]]:
        def work(batch: list[tuple[int, Timed | None]]) -> list[Any]:
            return [(n, timed, timed and prepare(timed[1])) for n, timed in batch]

        assert self._video is not None
        run, decoded = self._run, enumerate(self._video.frames())
        at_once = min(PIXELS_AT_ONCE // max(self._video.pixels, 1) + 1, 8)
        batches = iter(lambda: list(islice(decoded, at_once)), [])
        for batch in ordered_map(run.threads, work, batches, run.jobs + 1):
            for number, timed, prepared in batch:
                run.listener.progress(task, number, self._video.count)
                if timed is not None:
                    self._own_times[number] = timed[0]
                    yield number, timed[1], prepared
                elif not self.numbers:
                    run.skip(self.name, f"frame {number} is damaged")


def _pixels(picture: Picture) -> Bytes:
    if isinstance(picture.samples, np.ndarray) and not picture.profile and picture.orientation == 1:
        return picture.samples.copy()
    return np.asarray(flatten(picture.upright()))


def _sources(run: Run, given: ClipArgument) -> list[Source]:
    """A compressed tar is quick only in its own order, so its frames are unpacked to disk."""
    sources: list[Source] = []
    unpacked = None
    for source in chain.from_iterable(Arguments(run, given).images("video").groups):
        member = read_ahead(source.origin)
        if isinstance(member, tuple) and member.data is not None and not source.problem:
            unpacked = unpacked or run.cleanup.enter_context(TemporaryDirectory())
            file = Path(unpacked, str(len(sources)))
            file.write_bytes(member.data)
            source = source._replace(origin=str(file))
        sources.append(source)
    return sources


def _frames_in(run: Run, folder: str) -> list[Source]:
    entries = os.listdir(folder)
    names = {n for n in entries if n[0] != "." and n.lower().endswith(IMAGE_SUFFIXES)}
    names -= set(own_output(folder, entries))
    paths = [os.path.join(folder, name) for name in sorted(names, key=natural_order)]
    if not paths:
        raise GmmcolorError(f"no frames found in {folder}; name the folder that holds them")
    for path in filter(os.path.isfile, paths):
        run.finder.protect(path)
    return [
        Source(path, path, "", problem=None if os.path.isfile(path) else "not a regular file")
        for path in paths
    ]
