"""Find what moves, frame by frame."""

import math

from PIL import Image

from gmmcolor.arrays import Bytes
from gmmcolor.images.frame import Frame, resized
from gmmcolor.inputs.clip import Clip
from gmmcolor.models.motion.registration import Effort
from gmmcolor.models.motion.tracking import Tracker
from gmmcolor.models.motion.wsl import Background, Cleaner
from gmmcolor.models.similarity import Similarity
from gmmcolor.opencv import cv2
from gmmcolor.results.video.camera import at_full_size, reduced_size

MODEL_PIXELS = 40_000  # larger frames are reduced by a whole factor, and their masks enlarged
NEW_SCENE = 0.85  # when this share of a frame is strange, it is the scene that has changed
STILL_WITHIN = 0.12  # pixels of the reduced frame
EFFORT = Effort(100, 0.4, STILL_WITHIN)  # masks are no better for a finer match


class Watcher:
    """Follows the camera, and feeds each steadied frame to the background model."""

    def __init__(self, clip: Clip, keeps_picture: bool) -> None:
        self.motions: list[Similarity] = []
        self.scenes: list[int] = []  # for each frame, the frame at which its scene began
        self._clip, self._keeps_picture = clip, keeps_picture
        self._age = 0  # frames since the scene began

    def votes(self, frame: Frame, small: Bytes, gray: Bytes) -> Bytes:
        """At the reduced size."""
        reduction = _reduction(frame)
        if not self._age:
            self._tracker = Tracker(gray, STILL_WITHIN, effort=EFFORT)
            self._model = Background(*gray.shape)
            self._cleaner, self._full_size = Cleaner(), self._model
            if self._keeps_picture and reduction > 1:
                self._full_size = Background(*reduced_size(frame, 1)[::-1])
        motion = self._tracker.follow(gray)
        self.scenes.append(len(self.motions) - self._age)
        self.motions.append(at_full_size(motion, gray, self._clip))
        votes = self._cleaner.votes(self._model.update(small, motion))
        if self._full_size is not self._model and self._age % reduction == 0:
            self._full_size.update(frame.rgb(reduced_size(frame, 1)), self.motions[-1])
        is_new = cv2.countNonZero(votes & 128) > NEW_SCENE * votes.size
        self._age = 0 if is_new else self._age + 1
        return votes

    def mask(self, votes: Bytes) -> Bytes:
        height, width = self._clip.shape
        return cv2.compare(resized(votes, (width, height)), 127, cv2.CMP_GT)

    def picture(self) -> Image.Image:
        height, width = self._clip.shape
        return Image.fromarray(resized(self._full_size.picture(), (width, height)))


def _reduction(frame: Frame) -> int:
    return math.ceil(math.sqrt(math.prod(frame.shape) / MODEL_PIXELS))


def reduced(frame: Frame) -> tuple[Bytes, Bytes]:
    """In color, and in gray."""
    size = reduced_size(frame, _reduction(frame))
    small = frame.rgb(size)
    return small, Frame((small,)).gray(size)
