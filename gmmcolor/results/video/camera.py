"""A clip's shots and scenes, and where each frame sits in its scene."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from gmmcolor.arrays import Bytes, Floats
from gmmcolor.files.table import Table
from gmmcolor.inputs.clip import Clip
from gmmcolor.models.motion.scenes import SIDE, find_scenes
from gmmcolor.models.motion.tracking import Tracker
from gmmcolor.models.motion.translation import working_image, working_scale
from gmmcolor.runtime.run import Run


class Camera:
    """Finds the scenes at once. Shifts are filled in as `track` goes through the frames.

    Frames of one view share a reference. A scene that returns keeps its view, if it is
    recognized.
    """

    def __init__(self, run: Run, clip: Clip) -> None:
        self._clip = clip
        thumbnails = np.array([small for _, _, small in clip.frames("reading", _thumbnail)])
        self.scenes = find_scenes(thumbnails, run.context)
        self.shifts: Floats = np.zeros((len(thumbnails), 2))
        self.views = np.zeros(len(thumbnails), np.intp)

    def track(self) -> Iterator[tuple[int, Bytes]]:
        """Each frame's place among the readable ones, and its pixels."""
        shots, clusters = self.scenes.shots, self.scenes.clusters
        trackers: dict[int, tuple[Tracker, int]] = {}
        for index, (_, pixels, gray) in enumerate(self._clip.frames("tracking", working_image)):
            known = trackers.get(clusters[index])
            returning = index > 0 and shots[index] != shots[index - 1]
            if known is None or (returning and not known[0].recognizes(gray)):
                known = trackers[clusters[index]] = Tracker(gray), shots[index]
            self.shifts[index] = known[0].follow(gray) * working_scale(*pixels.shape[:2])
            self.views[index] = known[1]
            yield index, pixels

    def table(self) -> Table:
        centered = self.shifts.copy()
        for view in np.unique(self.views):
            centered[self.views == view] -= np.median(self.shifts[self.views == view], axis=0)
        table = shift_table(self._clip, centered)
        table.columns |= {"shot": self.scenes.shots, "cluster": self.scenes.clusters}
        return table


def shift_table(clip: Clip, shifts: Floats) -> Table:
    dx, dy = shifts.round(3).T + 0.0  # no -0.0
    return Table({"frame": np.array(clip.numbers), "dx": dx, "dy": dy})


def _thumbnail(pixels: Bytes) -> Bytes:
    image = Image.fromarray(pixels)
    return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR, reducing_gap=2))
