"""From a photo to its landmarks: search, then refine the best starts from coarse to fine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gmmcolor.arrays import Array
from gmmcolor.models.shapes.appearance import Appearance, MeanFrame, Resolution
from gmmcolor.models.shapes.poses import KnownPoses
from gmmcolor.models.shapes.procrustes import Shapes
from gmmcolor.models.shapes.profiles import Profiles
from gmmcolor.models.shapes.pyramid import Pyramid
from gmmcolor.models.shapes.search import APART, Search

# Tuned on fly wings, butterflies and cichlids. The coarse ones take in more of the surroundings.
RESOLUTIONS = (
    Resolution(24, 0.35, 3, 0.04),
    Resolution(48, 0.15, 4, 0.03),
    Resolution(96, 0.1, 3, 0.015),
    Resolution(256, 0.035, 4, 0.008),
)
STARTS = 10  # for each facing
SURVIVORS = (6, 4, 4, 1)  # after each resolution
SCORED = 2  # the resolution at which fits are compared
RIVAL_SHARE = 0.8  # a fit elsewhere that scores this share of the best is the other of a pair
CLEAR_ODDS = 4  # one of a pair is meant if this many times as many were marked like it


class ShapeFit(NamedTuple):
    shape: Array
    mirrored: bool
    score: float
    could_be_twin: bool = False  # its mirror image fits too, and may be the one that is meant


@dataclass(frozen=True)
class Placer:
    shapes: Shapes
    poses: KnownPoses
    appearances: tuple[Appearance, ...]
    profiles: tuple[Profiles, ...]

    @classmethod
    def of(cls, photos: Sequence[Pyramid], marked: Array) -> "Placer":
        shapes = Shapes.of(marked)
        return cls(
            shapes,
            KnownPoses.of([shapes.pose(shape) for shape in marked], photos),
            tuple(Appearance.of(MeanFrame(shapes, each), photos, marked) for each in RESOLUTIONS),
            tuple(Profiles.of(shapes, each.pixels, photos, marked) for each in RESOLUTIONS),
        )

    def place(self, photo: Pyramid, method: str = "aam", side: str | None = None) -> ShapeFit:
        facings = [False, True] if side or self.poses.mirrored.any() else [False]
        starts = zip(self._search.starts(photo, facings, STARTS), facings, strict=True)
        fits = [ShapeFit(shape, mirrored, 0) for own, mirrored in starts for shape in own]
        for level in range(SCORED + 1):
            fits = self._refined(photo, fits, method, level)
        fit = self._choose(photo, fits, side)
        for level in range(SCORED + 1, len(RESOLUTIONS)):
            fit = fit._replace(shape=self._refined(photo, [fit], method, level)[0].shape)
        return fit._replace(score=self.score(photo, fit.shape))

    def score(self, photo: Pyramid, shape: Array) -> float:
        return self.appearances[SCORED].likeness(photo, shape)

    def are_twins(self, shape: Array, other: Array) -> bool:
        """Whether they are mirror images that lie apart, as a pair of wings does."""
        pose, other_pose = self.shapes.pose(shape), self.shapes.pose(other)
        is_apart = abs(pose.center - other_pose.center) > pose.size / 2
        return is_apart and pose.mirrored != other_pose.mirrored

    @cached_property
    def _search(self) -> Search:
        return Search(self.appearances[0], self.poses.size_range, self.poses.angles_to_try)

    def _refined(
        self, photo: Pyramid, fits: list[ShapeFit], method: str, level: int
    ) -> list[ShapeFit]:
        """The best few that end up different, best first."""
        refiner = (self.profiles if method == "asm" else self.appearances)[level]
        refined = []
        for start, mirrored, *_ in fits:
            shape = refiner.refine(photo, start, mirrored)
            refined.append(
                ShapeFit(shape, mirrored, self.appearances[level].likeness(photo, shape))
            )
        kept: list[ShapeFit] = []
        for fit in sorted(refined, key=lambda fit: -fit.score):
            near = APART / 4 * self.shapes.pose(fit.shape).size
            if all(abs(fit.shape - other.shape).mean() > near for other in kept):
                kept.append(fit)
        return kept[: SURVIVORS[level]]

    def _choose(self, photo: Pyramid, fits: list[ShapeFit], side: str | None) -> ShapeFit:
        """The best fit or its mirror image: the one on `side`, or the one that lies as marked."""
        best = fits[0]
        for other in fits:
            if not self.are_twins(best.shape, other.shape):
                continue
            if side:
                left, right = sorted([best, other], key=lambda fit: fit.shape.real.mean())
                return left if side == "left" else right
            if other.score >= RIVAL_SHARE * best.score:
                return self._as_marked(photo, best, other)
        return best

    def _as_marked(self, photo: Pyramid, first: ShapeFit, second: ShapeFit) -> ShapeFit:
        def familiarity(fit: ShapeFit) -> float:
            return self.poses.familiarity(self.shapes.pose(fit.shape), photo)

        rare, usual = sorted([second, first], key=familiarity)
        return usual._replace(could_be_twin=familiarity(usual) < CLEAR_ODDS * familiarity(rare))
