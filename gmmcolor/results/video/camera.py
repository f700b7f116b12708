"""A clip's shots and scenes, and where each frame sits in its scene."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from gmmcolor.arrays import Bytes, Ints
from gmmcolor.files.table import Column, Table
from gmmcolor.images.frame import Frame, Size
from gmmcolor.inputs.clip import Clip
from gmmcolor.models.motion.cuts import SIDE
from gmmcolor.models.motion.path import from_median
from gmmcolor.models.motion.scenes import find_scenes
from gmmcolor.models.motion.shake import POINTS, flow
from gmmcolor.models.motion.tracking import Tracker
from gmmcolor.models.similarity import Similarity
from gmmcolor.runtime.run import Run

TRACKED_PIXELS = 140_000  # larger frames are halved until they are under this
LEAST_TRACKED_SIDE = 16
KEPT_BYTES = 40 << 20  # of small gray frames; a longer clip is read again to track it
STILL_WITHIN = 0.02  # pixels of those frames


class Camera:
    """Finds the scenes at once, and each frame's motion as `track` goes through the shots.

    Frames of one view share a reference. A scene that returns keeps its view, if it is
    recognized. Motions are in units of a pixel's height.
    """

    def __init__(self, run: Run, clip: Clip) -> None:
        self._clip, thumbnails = clip, []
        self._grays: list[Bytes] = []
        for _, _, (thumbnail, gray) in clip.frames("reading", _small_copies, keep=True):
            thumbnails.append(thumbnail)
            if len(thumbnails) * gray.size <= KEPT_BYTES:
                self._grays.append(gray)
        self.scenes = find_scenes(np.array(thumbnails), run.context)
        count = len(thumbnails)
        self.motions = Similarity.identities(count)
        self.views = np.zeros(count, np.intp)
        self.flows = np.zeros((count, POINTS), np.complex64)  # from the frame before
        self.needs_frames = len(self._grays) < count

    def track(self, with_flows: bool = False) -> Iterator[Ints]:
        """The frames of each shot, once their motions are known."""
        grays = iter(self._grays)
        if self.needs_frames:
            self._grays.clear()
            grays = (gray for _, _, gray in self._clip.frames("tracking", _tracked_gray))
        trackers: dict[int, tuple[Tracker, int]] = {}
        for shot, span in enumerate(self.scenes.spans):
            scene, first = self.scenes.clusters[span[0]], next(grays)
            if scene not in trackers or not trackers[scene][0].recognizes(first):
                trackers[scene] = Tracker(first, STILL_WITHIN, forgets=True), shot
            tracker, self.views[span] = trackers[scene]
            last_gray, last_motion = first, Similarity()
            for index, gray in zip(span, chain([first], grays), strict=False):
                motion = tracker.follow(gray)
                self.motions[index] = at_full_size(motion, gray, self._clip)
                if with_flows and index > span[0]:
                    self.flows[index] = flow(last_gray, gray, motion @ last_motion.inverse)
                last_gray, last_motion = gray, motion
            yield span

    def track_all(self) -> None:
        for _ in self.track():
            pass

    def table(self) -> Table:
        more: dict[str, Column] = {"shot": self.scenes.shots, "cluster": self.scenes.clusters}
        return frame_table(self._clip, self.motions, self.views, more)


def frame_table(
    clip: Clip, motions: Similarity, views: Iterable[int], more: dict[str, Column]
) -> Table:
    """frames.csv. Each motion is measured from the median of its view."""
    centered, owners = Similarity.identities(len(clip.numbers)), np.array(views)
    order = np.argsort(owners, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
        centered[own] = from_median(motions[own])
    return Table(
        {
            "frame": np.array(clip.numbers),
            "dx": (centered.shift.real / clip.pixel_aspect).round(3) + 0.0,  # no -0.0
            "dy": centered.shift.imag.round(3) + 0.0,
            **more,
            "angle": centered.angle.round(4) + 0.0,
            "scale": centered.scale.round(6),
            "time": clip.times.round(6),
        }
    )


def reduced_size(frame: Frame, reduction: float) -> Size:
    """With square pixels, in which a roll is a rotation."""
    height, width = frame.shape
    across, down = (round(n / reduction) for n in (width * frame.pixel_aspect, height))
    return max(across, LEAST_TRACKED_SIDE), max(down, LEAST_TRACKED_SIDE)


def at_full_size(motion: Similarity, small: Bytes, clip: Clip) -> Similarity:
    height, width = clip.shape
    return motion.enlarged(width * clip.pixel_aspect / small.shape[1], height / small.shape[0])


def _tracked_gray(frame: Frame) -> Bytes:
    reduction = 1
    while np.prod(frame.shape) * frame.pixel_aspect > TRACKED_PIXELS * reduction**2:
        reduction *= 2
    return frame.gray(reduced_size(frame, reduction))


def _small_copies(frame: Frame) -> tuple[Bytes, Bytes]:
    return frame.rgb((SIDE, SIDE)), _tracked_gray(frame)
