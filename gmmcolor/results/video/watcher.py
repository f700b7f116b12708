"""Find what moves, frame by frame."""

import math

import numpy as np
from PIL import Image

from gmmcolor.arrays import Bytes, Floats
from gmmcolor.models.motion.tracking import Tracker
from gmmcolor.models.motion.translation import working_image, working_scale
from gmmcolor.models.motion.wsl import Background, Cleaner

MODEL_PIXELS = 40_000  # larger frames are reduced by a whole factor, and their masks enlarged
NEW_SCENE = 0.85  # when this share of a frame is strange, it is the scene that has changed


class Watcher:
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


def reduced(pixels: Bytes) -> tuple[Bytes, Floats]:
    scale = _scale(pixels)
    small = pixels if scale == 1 else np.asarray(Image.fromarray(pixels).reduce(scale))
    return small, working_image(small)
