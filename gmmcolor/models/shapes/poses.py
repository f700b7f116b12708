"""How the marked specimens lie in their photos, which says where to look in others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Bools, Floats
from gmmcolor.models.shapes.geometry import Pose, angle_between
from gmmcolor.models.shapes.pyramid import Pyramid

ANGLES = 2 * np.pi * np.arange(24) / 24  # those that may be tried
ANGLE_SLACK = math.radians(25)
ANY_ANGLE_FROM = 0.6  # of the circle: specimens that cover this much were not lined up at all
SIZE_SLACK = 1.35
# How far two poses may differ and still be alike: in log size, angle, and share of the width.
BANDWIDTHS = np.array([0.25, math.radians(25), 0.15])
UNSEEN = 0.05  # the familiarity of a pose that no marked specimen has


@dataclass(frozen=True)
class KnownPoses:
    sizes: Floats  # (N,) spans, as shares of the photo's diagonal
    angles: Floats
    across: Floats  # the centers' x, as shares of the photo's width
    mirrored: Bools

    @classmethod
    def of(cls, poses: Sequence[Pose], photos: Sequence[Pyramid]) -> "KnownPoses":
        sizes, angles, across = np.array(list(map(_measures, poses, photos))).T
        return cls(sizes, angles, across, np.array([pose.mirrored for pose in poses]))

    @property
    def size_range(self) -> tuple[float, float]:
        return float(self.sizes.min()) / SIZE_SLACK, float(self.sizes.max()) * SIZE_SLACK

    @property
    def angles_to_try(self) -> Floats:
        """For a specimen that is not mirrored. A mirrored one turns the other way."""
        own = np.where(self.mirrored, -self.angles, self.angles)
        near = angle_between(ANGLES[:, None], own).min(axis=1) <= ANGLE_SLACK
        return ANGLES if near.mean() > ANY_ANGLE_FROM else ANGLES[near]

    def familiarity(self, pose: Pose, photo: Pyramid) -> float:
        """A kernel density: about how many marked specimens lie like this."""
        size, angle, across = _measures(pose, photo)
        apart = [np.log(self.sizes / size), angle_between(self.angles, angle), self.across - across]
        squares = ((np.array(apart).T / BANDWIDTHS) ** 2).sum(axis=1)
        return float(np.exp(-squares / 2) @ (self.mirrored == pose.mirrored)) + UNSEEN


def _measures(pose: Pose, photo: Pyramid) -> tuple[float, float, float]:
    return pose.size / photo.diagonal, float(np.angle(pose.factor)), pose.center.real / photo.width
