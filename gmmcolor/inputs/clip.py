"""A clip is read again for each pass, so full-size frames are never all held."""

import os
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from gmmcolor.arrays import Bytes
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.staging import own_output
from gmmcolor.files.text import natural_order
from gmmcolor.images.picture import Picture, flatten
from gmmcolor.images.reading import IMAGE_SUFFIXES
from gmmcolor.images.source import Source
from gmmcolor.images.video import VideoFile
from gmmcolor.inputs.arguments import Arguments, Input
from gmmcolor.parallel import ordered_map
from gmmcolor.runtime.pipeline import Images, each_image
from gmmcolor.runtime.run import Run
from gmmcolor.runtime.task import ImageTask
from gmmcolor.settings import require

ClipArgument = Input | Iterable[Input]
T = TypeVar("T")
Prepared = tuple[int, Bytes, T]  # a frame's number, its pixels, and what was made of them

DEFAULT_FPS = 25
LEAST_SIDE = 16
FRAMES_AT_ONCE = 4


class Clip:
    """A video file, a folder of frames in natural order, or a sequence of images."""

    def __init__(self, run: Run, given: ClipArgument, fps: float | None = None) -> None:
        require(fps is None or 0.01 <= fps <= 1000, "--fps must be from 0.01 to 1000")
        self._run = run
        self._video: VideoFile | None = None
        self._sources: list[Source] = []
        self.numbers: list[int] = []  # of the readable frames, once a pass is over
        self.name = os.fspath(given) if isinstance(given, str | os.PathLike) else "the clip"
        if not isinstance(given, str | os.PathLike) or not os.path.exists(given):
            groups = Arguments(run, given).images("video").groups
            self._sources = [source for group in groups for source in group]
        elif os.path.isdir(given):
            self._sources = _frames_in(self.name)
            for source in self._sources:
                if not source.problem:
                    run.finder.protect(source.name)
        else:
            run.finder.protect(self.name)
            self._video = VideoFile(self.name, run.max_pixels, run.jobs)
        self.pixel_aspect = self._video.pixel_aspect if self._video else None
        own_fps = self._video.fps if self._video else None
        self.fps = Fraction(fps or own_fps or DEFAULT_FPS).limit_denominator(1001)

    def frames(self, task: str, prepare: Callable[[Bytes], T]) -> Iterator[Prepared[T]]:
        """One pass over the readable frames. `prepare` runs on threads."""
        numbers: list[int] = []
        read = self._video_frames if self._video else self._image_frames
        for number, pixels, prepared in read(task, prepare):
            if not numbers:
                self.shape = pixels.shape[:2]
            self._check_size(number, pixels)
            numbers.append(number)
            if self.numbers and self.numbers[len(numbers) - 1 : len(numbers)] != [number]:
                raise GmmcolorError(f"{self.name} changed while it was being read")
            yield number, pixels, prepared
        if len(numbers) < 2:
            found = "only one readable frame" if numbers else "no readable frames"
            raise GmmcolorError(f"{self.name} has {found}; a clip needs at least two")
        if self.numbers not in ([], numbers):
            raise GmmcolorError(f"{self.name} changed while it was being read")
        self.numbers = numbers

    def _check_size(self, number: int, pixels: Bytes) -> None:
        name = self._sources[number].name if self._sources else self.name
        own, first = (f"{width} x {height}" for height, width in (pixels.shape[:2], self.shape))
        if own != first:
            raise GmmcolorError(
                f"frames differ in size: frame {number} ({name}) is {own}, the first is {first}"
            )
        if min(self.shape) < LEAST_SIDE:
            raise GmmcolorError(f"{name}: frames of {own} are under {LEAST_SIDE} pixels a side")

    def _image_frames(self, task: str, prepare: Callable[[Bytes], T]) -> Iterator[Prepared[T]]:
        def work(source: Source, picture: Picture) -> Prepared[T]:
            pixels = np.asarray(flatten(picture.upright()))
            return int(source.relative), pixels, prepare(pixels)

        wanted = self.numbers or range(len(self._sources))
        sources = [self._sources[n]._replace(relative=str(n)) for n in wanted]
        job = ImageTask(work, batch_files=FRAMES_AT_ONCE)
        for batch in each_image(self._run, Images.of(sources), job, task):
            yield from (frame for _, frame in batch)

    def _video_frames(self, task: str, prepare: Callable[[Bytes], T]) -> Iterator[Prepared[T]]:
        def work(batch: list[tuple[int, Bytes | None]]) -> list[Any]:
            return [(n, rgb, None if rgb is None else prepare(rgb)) for n, rgb in batch]

        assert self._video is not None
        run, decoded = self._run, enumerate(self._video.frames())
        batches = iter(lambda: list(islice(decoded, FRAMES_AT_ONCE)), [])
        for batch in ordered_map(run.threads, work, batches, run.jobs + 1):
            for number, pixels, prepared in batch:
                run.listener.progress(task, number, self._video.count)
                if pixels is not None:
                    yield number, pixels, prepared
                elif not self.numbers:
                    run.skip(self.name, f"frame {number} is damaged")


def _frames_in(folder: str) -> list[Source]:
    entries = os.listdir(folder)
    names = {n for n in entries if n[0] != "." and n.lower().endswith(IMAGE_SUFFIXES)}
    names -= set(own_output(folder, entries))
    paths = [os.path.join(folder, name) for name in sorted(names, key=natural_order)]
    if not paths:
        raise GmmcolorError(f"no frames found in {folder}; name the folder that holds them")
    return [
        Source(path, path, "", problem=None if os.path.isfile(path) else "not a regular file")
        for path in paths
    ]
