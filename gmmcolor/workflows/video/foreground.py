import math
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
from PIL import Image

from gmmcolor.arrays import Bytes, Floats
from gmmcolor.files.table import Result, Table
from gmmcolor.files.table_writing import table_format
from gmmcolor.models.motion.tracking import Tracker
from gmmcolor.models.motion.translation import working_image, working_scale
from gmmcolor.models.motion.wsl import Background, Cleaner
from gmmcolor.settings import RunOptions, require
from gmmcolor.workflows.run import PathName, Run, table_files
from gmmcolor.workflows.video.camera import shift_table
from gmmcolor.workflows.video.clip import Clip, ClipArgument
from gmmcolor.workflows.video.saving import save_frames

MODEL_PIXELS = 40_000  # larger frames are reduced by a whole factor, and their masks enlarged
NEW_SCENE = 0.85  # when this share of a frame is strange, it is the scene that has changed
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")


@dataclass(eq=False)
class Foreground(Result):
    frames: Table
    masks: list[Bytes]  # 255 where something moves; empty if they were written to `output`
    background: Image.Image | None


def foreground(
    clip: ClipArgument,
    *,
    output: PathName | None = None,
    background: PathName | bool | None = None,
    format: str | None = None,
    **options: Unpack[RunOptions],
) -> Foreground:
    """Mark what moves in each frame, learning the background as the clip goes.

    `background` is a file for the learned picture, or True only to return it.
    """
    form = table_format(format)
    with Run(options) as run:
        source, file = Clip(run, clip), None
        folder = run.output(
            output, "video-foreground", ["masks/*.png", *table_files(form, "frames")]
        )
        if not isinstance(background, bool | None):
            known = Path(background).suffix.lower() in PICTURE_SUFFIXES
            require(known, f"--background takes a file ending in {', '.join(PICTURE_SUFFIXES)}")
            file = run.output_file(background, "video-background")
        watcher = _Watcher(keeps_picture=bool(background))
        frames = source.frames("watching", _reduced)
        found = ((number, watcher.mask(pixels, *small)) for number, pixels, small in frames)
        masks = save_frames(run, folder, "masks", found)
        scenes = [np.array(shifts) - np.median(shifts, axis=0) for shifts in watcher.shifts]
        table = shift_table(source, np.concatenate(scenes))
        picture = watcher.picture() if background else None
        if picture and file:
            picture.save(file)
        if folder:
            run.write_tables(folder, form, frames=table)
        return run.finish(Foreground(table, masks, picture))


class _Watcher:
    """Follows the camera, and feeds each steadied frame to the background model."""

    def __init__(self, keeps_picture: bool) -> None:
        self.shifts: list[list[Floats]] = []  # for each scene
        self._keeps_picture = keeps_picture
        self._age = 0  # frames since the scene began

    def mask(self, pixels: Bytes, small: Bytes, gray: Floats) -> Bytes:
        height, width = pixels.shape[:2]
        scale = _scale(pixels)
        if not self._age:
            self.shifts.append([])
            self._tracker, self._model = Tracker(gray), Background(*small.shape[:2])
            self._cleaner = Cleaner()
            wants_own = self._keeps_picture and scale > 1
            self._full_size = Background(height, width) if wants_own else self._model
        shift = self._tracker.follow(gray) * working_scale(*small.shape[:2])
        self.shifts[-1].append(shift * scale)
        votes = self._cleaner.votes(self._model.update(small, shift))
        if self._full_size is not self._model and self._age % scale == 0:
            self._full_size.update(pixels, shift * scale)
        self._age = 0 if (votes > 0.5).mean() > NEW_SCENE else self._age + 1
        if scale > 1:
            box = (0, 0, width / scale, height / scale)
            large = Image.fromarray(votes).resize((width, height), Image.Resampling.BILINEAR, box)
            votes = np.asarray(large)
        return (votes > 0.5) * np.uint8(255)

    def picture(self) -> Image.Image:
        return Image.fromarray(self._full_size.picture())


def _scale(pixels: Bytes) -> int:
    return math.ceil(math.sqrt(pixels.shape[0] * pixels.shape[1] / MODEL_PIXELS))


def _reduced(pixels: Bytes) -> tuple[Bytes, Floats]:
    scale = _scale(pixels)
    small = pixels if scale == 1 else np.asarray(Image.fromarray(pixels).reduce(scale))
    return small, working_image(small)
